package operation

import (
	"context"
	"errors"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/core/queue"
	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/telemetry/activity"
	"github.com/weir/weir/pkg/wire/apierror"
)

// AdoptFormer moves the tasks that instances of format 1 have queued into today's line, where they go
// before their users' other tasks. It is safe to repeat.
func (e *Engine) AdoptFormer(ctx context.Context) error {
	slots, err := e.queue.FormerSlots().Slots(ctx)
	if err != nil {
		return err
	}
	return e.adopt(ctx, slots)
}

// formerTasks are the signs of tasks of format 1.
type formerTasks struct {
	slots  []queue.Slot // that are not adopted yet
	queued []string     // which the line may lack
}

func (f formerTasks) none() bool { return len(f.slots) == 0 && len(f.queued) == 0 }

// findFormerTasks takes one round trip. With an error, it returns what it did find.
func (e *Engine) findFormerTasks(ctx context.Context) (found formerTasks, err error) {
	var reads errgroup.Group
	reads.Go(func() (err error) {
		found.slots, err = e.queue.FormerSlots().Slots(ctx)
		return err
	})
	sites := slices.Sorted(maps.Keys(e.policy.Sites))
	listed := make([][]activity.Entry, len(sites))
	for i, site := range sites {
		reads.Go(func() (err error) {
			listed[i], err = e.activity.Until(ctx, site, string(Queued), e.now().Add(-timing.SlotLease))
			return err
		})
	}
	err = reads.Wait()
	for _, entry := range slices.Concat(listed...) {
		found.queued = append(found.queued, entry.ID)
	}
	return found, err
}

func (e *Engine) adopt(ctx context.Context, slots []queue.Slot) error {
	if len(slots) == 0 {
		return nil
	}
	former := e.queue.FormerSlots()
	var adoptions errgroup.Group
	adoptions.SetLimit(sweepParallelism)
	for _, slot := range slots {
		adoptions.Go(func() error {
			task, abandoned, err := e.HolderOf(ctx, slot)
			if task != nil {
				err = e.queue.Enlist(ctx, task.lineEntry())
			}
			if err != nil || task == nil && !abandoned {
				return unlessUnreadable(err)
			}
			return former.Release(ctx, slot)
		})
	}
	err := adoptions.Wait()
	_, recountErr := e.queue.LookAndRecount(ctx)
	return errors.Join(err, recountErr)
}

// Reenlist puts a queued task of format 1 into the line, if the view lacks it. That release can leave
// one without a slot.
func (e *Engine) Reenlist(ctx context.Context, view *queue.View, id string) error {
	if view.Has(id) {
		return nil
	}
	task, err := e.current(ctx, id)
	if task == nil || task.State != Queued || !task.Former() {
		return unlessUnreadable(err)
	}
	entry := task.lineEntry()
	if err := e.queue.Enlist(ctx, entry); err != nil {
		return err
	}
	view.Add(entry)
	return nil
}

// unlessUnreadable keeps one record of another release from holding up all other tasks.
func unlessUnreadable(err error) error {
	if apierror.Is(err, apierror.Unreadable) {
		return nil
	}
	return err
}
