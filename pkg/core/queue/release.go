package queue

import (
	"cmp"
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/platform/dynamo"
)

// Release takes the slot out of the line and the counts. It is safe to repeat.
func (q *Queue) Release(ctx context.Context, slot Slot) error {
	var removal errgroup.Group
	removal.Go(func() error { return q.table.Delete(ctx, entryKey(slot), nil) })
	err := q.uncount(ctx, slot, false)
	if removeErr := removal.Wait(); removeErr != nil || !errors.Is(err, dynamo.ErrCondition) {
		return cmp.Or(removeErr, err)
	}
	// Without its promise, nothing says whether the slot is still counted.
	return q.recountTogether(ctx)
}

// ReleaseCounted is Release for a slot that was enlisted within its lease, and so is counted for as long
// as it is in the line. It reads the line only if another process is in its way.
func (q *Queue) ReleaseCounted(ctx context.Context, slot Slot) error {
	tally, err := q.Tally(ctx)
	if err != nil {
		return err
	}
	if tally.isFront(slot) {
		return unlessCondition(q.uncount(ctx, slot, true))
	}
	if tally.promised(slot) {
		return q.Release(ctx, slot)
	}
	err = q.table.Delete(ctx, entryKey(slot), dynamo.Present(dynamo.AttrPK))
	if err == nil {
		// The entry went after the tally was read, so any recount that has missed it has raised the epoch.
		change := dynamo.Change{Add: dynamo.Attrs{attrEpoch: 1, attrDepth: -1}, If: tally.sameEpoch()}
		tally.lower(&change, bucketOf(slot.Owner()), 1)
		_, err = q.table.Update(ctx, tallyKey, change)
	}
	if errors.Is(err, dynamo.ErrCondition) {
		return q.recountTogether(ctx)
	}
	return err
}

// Remove takes a slot of the view out of the line. It may stay counted until the next Recount.
func (q *Queue) Remove(ctx context.Context, view *View, slot Slot) error {
	if view.Tally.isFront(slot) {
		return unlessCondition(q.uncount(ctx, slot, true))
	}
	return q.table.Delete(ctx, entryKey(slot), nil)
}

// Retire is Release for one who has a view, and will recount. The last slot also clears the queue.
func (q *Queue) Retire(ctx context.Context, view *View, slot Slot) error {
	front := view.Tally.isFront(slot)
	if !front {
		if err := q.Remove(ctx, view, slot); err != nil {
			return err
		}
	}
	view.Forget(slot)
	if front || len(view.Line) == 0 && !view.Tally.promised(slot) {
		if done, err := q.Recount(ctx, view); done || err != nil {
			return err
		}
	}
	if !view.Tally.promised(slot) {
		return nil
	}
	return unlessCondition(q.uncount(ctx, slot, front)) // a recount would wait out the promise's lease
}

// OnlyInLine reports whether retiring the slot will change neither the tally nor the board.
func (v *View) OnlyInLine(slot Slot) bool { return len(v.Line) > 1 && !v.Tally.promised(slot) }

// uncount lowers the counts by a slot, if the tally still has its promise. Any but the front is usually
// the last of its bucket, and lets no other move up.
func (q *Queue) uncount(ctx context.Context, slot Slot, front bool) error {
	promise := promiseOf(slot)
	bucket := bucketOf(slot.Owner())
	counts := dynamo.Attrs{attrEpoch: 1, attrDepth: -1, bucket: -1}
	if front {
		counts[servedPrefix+bucket] = 1
	}
	change := dynamo.Change{Add: counts, Remove: []string{promise}, If: dynamo.Present(promise)}
	_, err := q.table.Update(ctx, tallyKey, change)
	return err
}
