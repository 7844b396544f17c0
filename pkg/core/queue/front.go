package queue

import (
	"context"
	"time"

	"github.com/weir/weir/pkg/platform/dynamo"
)

// Most tasks find the queue empty. Such a task is the front: the write that counts it also stores its
// entry, in the tally, and the write that counts it out also ends its seat.

const (
	// attrFront is the tenant and the slot of the first task since the queue was cleared. It is that
	// task's entry for as long as the tally has its promise.
	attrFront          = "front"
	attrFrontNotBefore = "front_w"
	// attrCleared is the last ticket before the queue was last found empty.
	attrCleared = "cleared"
)

// Front returns the entry that the tally itself holds, if there is one.
func (t Tally) Front() (entry Entry, held bool) {
	stored := t.item.String(attrFront)
	if stored == "" {
		return Entry{}, false
	}
	slot := Slot(stored[ownerWidth:])
	if !t.promised(slot) {
		return Entry{}, false
	}
	return Entry{
		Slot:      slot,
		Ticket:    t.item.Int(attrCleared) + 1,
		Owner:     slot.Owner(),
		Tenant:    stored[:ownerWidth],
		NotBefore: t.item.Time(attrFrontNotBefore),
		Front:     true,
	}, true
}

func (t Tally) isFront(slot Slot) bool {
	front, held := t.Front()
	return held && front.Slot == slot
}

// Cleared reports whether the queue has been empty since that ticket was handed out. Its task has then
// ended, and its seat counts for nothing.
func (t Tally) Cleared(ticket int64) bool { return ticket > 0 && ticket <= t.item.Int(attrCleared) }

// clearing adds to a recount that has found no task. It applies only while no slot has been taken since.
func (t Tally) clearing(change dynamo.Change) dynamo.Change {
	if t.item[attrFront] == nil {
		return change
	}
	tickets := t.item.Int(attrTickets)
	change.Set[attrCleared] = tickets
	change.Remove = append(change.Remove, attrFront, attrFrontNotBefore)
	formerFront := Slot(t.item.String(attrFront)[ownerWidth:])
	if bucket := bucketOf(formerFront.Owner()); t.count(bucket) == 0 { // and so the recount leaves it alone
		change.Remove = append(change.Remove, servedPrefix+bucket)
	}
	change.If = dynamo.And(change.If, dynamo.Equal(attrTickets, tickets))
	return change
}

func (q *Queue) postponeFront(ctx context.Context, slot Slot, notBefore time.Time) error {
	change := dynamo.Change{Set: dynamo.Attrs{attrFrontNotBefore: notBefore}, If: dynamo.Present(promiseOf(slot))}
	_, err := q.table.Update(ctx, tallyKey, change)
	return unlessCondition(err)
}
