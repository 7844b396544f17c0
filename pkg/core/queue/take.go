package queue

import (
	"context"
	"errors"

	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/policy"
)

// ErrNoRoom means that the tally has no room for a slot. Only a View can tell whether the queue is full.
var ErrNoRoom = errors.New("the tally has no room")

// Place is where a task joined the queue.
type Place struct {
	// Ticket is above that of every slot that was taken before this one was asked for, whatever the
	// instances' clocks say.
	Ticket int64 `json:"n"`
	// Ordinal is how many of its bucket's tasks have to have left for it to be the next.
	Ordinal int `json:"k,omitempty"`
	// Front says that it found the queue empty, and so needs no item in the line.
	Front bool `json:"f,omitempty"`
}

// Allowance says how much of an owner's bucket is other owners'. It holds until a count is next lowered.
type Allowance struct {
	others int
	epoch  dynamo.Condition
}

// Take counts the entry's slot, in one small write, if the queue and its owner's share have room. The
// slot must then be enlisted within its lease, or released.
func (q *Queue) Take(ctx context.Context, entry Entry, bounds policy.Queue, allowance Allowance) (Place, Tally, error) {
	slot := entry.Slot
	bucket := bucketOf(slot.Owner())
	promise := promiseOf(slot)
	share := below(bucket, bounds.PerCaller)
	if allowance.others > 0 {
		share = dynamo.Or(share, dynamo.And(allowance.epoch, below(bucket, bounds.PerCaller+allowance.others)))
	}
	kept := q.keptPromises(promise)
	item, err := q.table.Update(ctx, tallyKey, dynamo.Change{
		Set:     dynamo.Attrs{dynamo.AttrVersion: formatVersion, promise: string(slot[:timeWidth+ownerWidth])},
		Default: dynamo.Attrs{attrFront: entry.Tenant + string(slot)},
		Add:     dynamo.Attrs{attrTickets: 1, attrDepth: 1, bucket: 1},
		Remove:  kept,
		If:      dynamo.And(dynamo.Absent(promise), below(attrDepth, bounds.Capacity), share),
	})
	if errors.Is(err, dynamo.ErrCondition) {
		item, err = q.table.Blocking(ctx, tallyKey, err)
		if err == nil && item[promise] == nil { // else this very write was resent
			err = ErrNoRoom
		}
	}
	if err != nil {
		return Place{}, Tally{}, err // a recount clears the kept promises
	}
	tally := Tally{item}
	if front, _ := tally.Front(); front.Slot == slot {
		return Place{Ticket: front.Ticket, Front: true}, tally, nil
	}
	ordinal := tally.count(servedPrefix+bucket) + tally.count(bucket) - 1
	return Place{Ticket: item.Int(attrTickets), Ordinal: ordinal}, tally, nil
}

func below(attr string, n int) dynamo.Condition {
	return dynamo.Or(dynamo.Absent(attr), dynamo.AtMost(attr, n-1))
}

// keptPromises hands over the promises whose entries this instance has written, to be dropped from
// the tally by a write that is made anyway.
func (q *Queue) keptPromises(except string) (kept []string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for promise := range sorted(q.enlisted) {
		if promise != except {
			kept = append(kept, promise)
		}
	}
	q.enlisted = nil
	return kept
}

func (q *Queue) noteEnlisted(slot Slot) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.enlisted == nil {
		q.enlisted = map[string]bool{}
	}
	if len(q.enlisted) < maxDropped {
		q.enlisted[promiseOf(slot)] = true
	}
}
