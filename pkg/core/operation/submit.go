package operation

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/wire/apierror"
)

// Enlist puts a task's slot into the queue's line, where it must be before the task is stored. Submit
// does that too, but here it can share a round trip with the charge.
func (res *Reservation) Enlist(ctx context.Context) error {
	if !res.slotted || res.enlisted || res.record.Approval {
		return nil
	}
	err := res.engine.queue.Enlist(ctx, res.record.lineEntry())
	res.enlisted = err == nil
	return err
}

// Submit stores the task and queues it. Without an error it will run, or await approval. With an
// apierror.Unavailable it never will. An apierror.Uncertain names a task that may or may not exist.
func (res *Reservation) Submit(ctx context.Context) (*Status, error) {
	e := res.engine
	task := res.record.submitted()
	err := res.keepRequest(ctx, &task)
	if err == nil && res.leaseOver() {
		err = errLeaseOver
	}
	if err != nil {
		res.Release(ctx)
		return nil, apierror.StorageDown(err)
	}

	var pruning sync.WaitGroup
	defer pruning.Wait()
	pruning.Go(func() { res.prune(ctx) })
	err = res.store(ctx, &task)
	if err == nil && task.State == Queued {
		err = e.wakeFor(ctx, &task)
	}
	if err != nil {
		return res.withdrawTask(ctx, task, err)
	}
	return e.statusIn(&task, res.tally), nil
}

func (res *Reservation) keepRequest(ctx context.Context, task *Record) error {
	e := res.engine
	var writes errgroup.Group
	writes.Go(func() error { return res.Enlist(ctx) })
	writes.Go(func() (err error) {
		task.Sent, err = e.keep(ctx, res.draft.Request, res.draft.Request.Body, task.PartsExpire)
		return err
	})
	if task.Approval {
		writes.Go(func() (err error) {
			task.Shown, err = e.keep(ctx, nil, res.draft.Arguments, task.PartsExpire)
			return err
		})
	}
	return writes.Wait()
}

// withdrawTask follows a record or message that may or may not have been written. The task is
// refused only once it is stored as cancelled, which also fences a write that is still on its way.
func (res *Reservation) withdrawTask(ctx context.Context, task Record, cause error) (*Status, error) {
	e := res.engine
	ctx, cancel := detach(ctx, timing.CleanUp)
	defer cancel()
	cancelled := task.ended(withdrawal("It could not be queued, and never ran."), e.now())
	current := &cancelled
	result, err := e.save(ctx, &cancelled, res.record, task)
	if err == nil && !result.stored {
		current, err = e.successor(ctx, &task, result.other)
	}
	switch {
	case errors.Is(err, errGone):
	case err != nil:
		res.withdrawLater(cancelled)
		return nil, unconfirmedTask(task.ID, errors.Join(cause, err))
	case current.State != Cancelled || current.Attempts > 0: // a worker or a repeat was quicker
		return e.Status(current), nil
	}
	e.chores.Try(ctx, e.releasing(&task, task.State))
	return nil, apierror.StorageDown(cause)
}

// withdrawLater cancels the task only if it was never stored: a poll may have said that it will run.
func (res *Reservation) withdrawLater(cancelled Record) {
	e := res.engine
	e.chores.Keep(func(ctx context.Context) error {
		result, err := e.save(ctx, &cancelled, res.record)
		if result.stored {
			e.chores.Try(ctx, e.releasing(&cancelled, res.record.submitted().State))
		}
		return err
	})
}

func unconfirmedTask(id string, cause error) error {
	message := fmt.Sprintf("Storage failed while task %s was being queued, so it may or may not run. "+
		"Poll that task before you submit it again: if it is cancelled, or still unknown after %.0f seconds, "+
		"it did not run and never will.", id, timing.SlotLease.Seconds())
	return &apierror.Error{Kind: apierror.Uncertain, Message: message, TaskID: id, RetryAfter: 1, Cause: cause}
}
