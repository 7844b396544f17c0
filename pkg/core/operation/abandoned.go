package operation

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/core/queue"
	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/platform/dynamo"
)

// freeAbandoned frees the slots that no unfinished task holds, and returns them.
func (e *Engine) freeAbandoned(
	ctx context.Context, slots []queue.Slot, free func(context.Context, queue.Slot) error,
) ([]queue.Slot, error) {
	freed := make([]queue.Slot, len(slots))
	var checks errgroup.Group
	checks.SetLimit(sweepParallelism)
	for i, slot := range slots {
		checks.Go(func() error {
			if slot.Leased(e.now()) {
				return nil
			}
			_, abandoned, err := e.HolderOf(ctx, slot)
			if !abandoned {
				return err
			}
			if err := free(ctx, slot); err != nil {
				return err
			}
			freed[i] = slot
			return nil
		})
	}
	err := checks.Wait()
	return slices.DeleteFunc(freed, func(slot queue.Slot) bool { return slot == "" }), err
}

// freeInLine is freeAbandoned for slots of the view, which forgets those that it frees.
func (e *Engine) freeInLine(ctx context.Context, view *queue.View, slots []queue.Slot) ([]queue.Slot, error) {
	freed, err := e.freeAbandoned(ctx, slots, func(ctx context.Context, slot queue.Slot) error {
		return e.queue.Remove(ctx, view, slot)
	})
	for _, slot := range freed {
		view.Forget(slot)
	}
	return freed, err
}

// HolderOf returns the unfinished task that holds the slot. Without one, either its task may still be
// on its way, or the slot is abandoned, and then no task will ever hold it.
func (e *Engine) HolderOf(ctx context.Context, slot queue.Slot) (task *Record, abandoned bool, err error) {
	for {
		leased := slot.Leased(e.now()) // asked before the read
		r, err := e.Get(ctx, slot.Task())
		switch {
		case err != nil:
			return nil, false, err
		case r != nil && r.State.Terminal():
			return nil, true, nil
		case r != nil && r.Slot == slot:
			return r, false, nil
		case leased:
			return nil, false, nil
		}
		if fenced, err := e.fence(ctx, slot); fenced || err != nil {
			return nil, fenced, err
		}
	}
}

// fence makes a write fail that would still queue the slot's task: nothing would find a task that is
// not in the line. It reports false if that write, or another, has come first.
func (e *Engine) fence(ctx context.Context, slot queue.Slot) (fenced bool, err error) {
	id := slot.Task()
	r, err := e.read(ctx, home(id)) // not load, which hides a reservation that has run out
	switch {
	case err != nil:
		return false, err
	case r == nil && !keyed(id):
		return e.blockRecord(ctx, id)
	case r == nil || r.ID != id: // the write follows a reservation, which is gone
		return true, nil
	case r.State == Reserved:
		return false, e.remove(ctx, *r)
	case r.State == AwaitingApproval && r.Slot != slot:
		unchanged := *r
		result, err := e.save(ctx, &unchanged, *r)
		return result.stored, err
	default:
		return r.Slot != slot, nil
	}
}

// attrFence marks an item that stands in the place of a record which was never stored.
const attrFence = "fence"

func (e *Engine) blockRecord(ctx context.Context, id string) (blocked bool, err error) {
	attrs := dynamo.Attrs{
		dynamo.AttrVersion: recordFormat, attrFence: true, attrRevision: dynamo.NewMark(),
		dynamo.AttrTTL: e.now().Add(timing.FenceKept).Unix(),
	}
	vacant := dynamo.Or(dynamo.Absent(attrRevision), dynamo.Present(attrFence))
	swap, err := e.table.Swap(ctx, home(id), attrs, attrRevision, vacant)
	return swap.Stored, err
}
