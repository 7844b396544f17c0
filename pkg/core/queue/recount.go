package queue

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/weir/weir/pkg/platform/dynamo"
)

const (
	// maxDropped bounds the promises that one write drops, since an expression has at most 4 KB.
	maxDropped = 32
	// maxChanged bounds the buckets that one write changes, for the same reason.
	maxChanged = 96
	// Whoever wins against a recount has lowered the counts too, so it need not insist.
	recountTries = 3
	// promptStart is too short a delay to change when a caller is told to poll.
	promptStart = time.Second
)

// holders returns the owner of each slot that the tally should count, and the promises that it no
// longer needs. A ticket that was handed out after the tally was read has counted itself.
func (v *View) holders() (owners, spent []string) {
	promises := v.Tally.promises()
	for _, entry := range v.Line {
		promised := false
		if len(promises) > 0 {
			promise := promiseOf(entry.Slot)
			_, promised = promises[promise]
			delete(promises, promise)
			if promised && !entry.Front && len(spent) < maxDropped {
				spent = append(spent, promise)
			}
		}
		if promised || entry.Ticket <= v.Tally.item.Int(attrTickets) {
			owners = append(owners, entry.Owner)
		}
	}
	if front, held := v.Tally.Front(); held && promises[promiseOf(front.Slot)] != "" { // it has been forgotten
		delete(promises, promiseOf(front.Slot))
		spent = append(spent, promiseOf(front.Slot))
	}
	for promise, slot := range sorted(promises) {
		if slot.Leased(v.began) || len(spent) >= maxDropped {
			owners = append(owners, slot.Owner())
		} else {
			spent = append(spent, promise)
		}
	}
	return owners, spent
}

// correction is what makes the view's tally true. It adds differences, and so keeps what has been
// taken since.
func (v *View) correction() dynamo.Change {
	owners, spent := v.holders()
	change := dynamo.Change{Set: dynamo.Attrs{}, Add: dynamo.Attrs{}, Remove: spent, If: v.Tally.sameEpoch()}
	surplus := v.Tally.buckets()
	for _, owner := range owners {
		surplus[bucketOf(owner)]--
	}
	lowered, changed := 0, 0
	for bucket, extra := range sorted(surplus) {
		if extra == 0 || changed == maxChanged {
			continue
		}
		changed++
		lowered += extra
		v.Tally.lower(&change, bucket, extra)
	}
	if changed > 0 {
		change.Add[attrDepth] = -lowered
	}
	if len(owners) == 0 {
		v.noteBusy(&change, time.Time{})
		return v.Tally.clearing(change)
	}
	v.noteBusy(&change, v.Board.busySince())
	return change
}

// noteBusy adds to a change since when all workers are busy, unless the tally tells that already.
func (v *View) noteBusy(change *dynamo.Change, since time.Time) {
	noted := v.Tally.item.Time(attrBusy)
	implied := len(v.Board.Seats) == 1 && since.Sub(v.Tally.frontStarted()).Abs() < promptStart
	switch {
	case since.Truncate(time.Millisecond).Equal(noted), noted.IsZero() && implied:
	case since.IsZero():
		change.Remove = append(change.Remove, attrBusy)
	default:
		change.Set[attrBusy] = since
	}
}

func changesNothing(change dynamo.Change) bool {
	return len(change.Set)+len(change.Add)+len(change.Remove) == 0
}

// Recount makes the tally agree with the view's line and board. It does nothing, and reports so, if a
// count has been lowered since the view was read, or if an empty queue is no longer so.
func (q *Queue) Recount(ctx context.Context, view *View) (done bool, err error) {
	change := view.correction()
	if changesNothing(change) {
		return true, nil
	}
	change.Set[dynamo.AttrVersion] = formatVersion
	change.Add[attrEpoch] = 1
	item, err := q.table.Update(ctx, tallyKey, change)
	if errors.Is(err, dynamo.ErrCondition) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if item.Int(attrTickets) == view.Tally.item.Int(attrTickets) { // else the line may lack a slot of it
		view.Tally = Tally{item}
	}
	return true, nil
}

// LookAndRecount reads the whole queue, and puts its counts right.
func (q *Queue) LookAndRecount(ctx context.Context) (view *View, err error) {
	for range recountTries {
		view, err = q.Look(ctx)
		if err != nil {
			return nil, err
		}
		if done, err := q.Recount(ctx, view); done || err != nil {
			return view, err
		}
	}
	return view, nil
}

// recountTogether returns after a recount that began after the call. Many releases at once share one,
// since each reads the whole line.
func (q *Queue) recountTogether(ctx context.Context) error {
	earlier := q.recountsBegun.Load()
	q.recounting <- struct{}{}
	defer func() { <-q.recounting }()
	if q.lastRecount > earlier {
		return nil
	}
	this := q.recountsBegun.Add(1)
	if _, err := q.LookAndRecount(ctx); err != nil {
		return err
	}
	q.lastRecount = this
	return nil
}

// sorted ranges over a map in the order of its keys, so that the same view gives the same write.
func sorted[V any](m map[string]V) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		for _, key := range slices.Sorted(maps.Keys(m)) {
			if !yield(key, m[key]) {
				return
			}
		}
	}
}
