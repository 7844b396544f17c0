package operation

import (
	"context"
	"time"

	"github.com/weir/weir/pkg/core/queue"
	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/wire/apierror"
)

// Approve queues a task that awaits approval. With apierror.QueueFull it goes on waiting, and with
// apierror.Conflict it came too late.
func (e *Engine) Approve(ctx context.Context, waiting *Record, by string) (*Record, error) {
	if waiting.State != AwaitingApproval {
		return waiting, tooLate(waiting, "approved")
	}
	taken := e.now()
	if taken.UnixMicro() == waiting.Slot.Taken().UnixMicro() {
		taken = taken.Add(time.Microsecond) // the slot of its wait must not pass for this one
	}
	slot := queue.NewSlot(waiting.ID, waiting.Caller.queueOwner(), taken)
	placeless := waiting.approved(by, slot, queue.Place{})
	place, _, err := e.takeQueueSlot(ctx, placeless.lineEntry())
	if apierror.Is(err, apierror.QueueFull) {
		return waiting, &apierror.Error{
			Kind: apierror.QueueFull, RetryAfter: fullRetryAfter,
			Message: "The task queue is full. The task is still waiting; approve it again in a moment.",
		}
	}
	queued := waiting.approved(by, slot, place)
	if err == nil {
		err = e.queue.Enlist(ctx, queued.lineEntry())
	}
	if err != nil {
		return nil, err // the sweeper frees a slot that was taken after all
	}
	result, err := e.apply(ctx, waiting, func(r Record) (Record, bool) {
		now := e.now()
		inTime := now.Before(r.Deadline) && now.Before(slot.Taken().Add(timing.OwnLease))
		return r.approved(by, slot, place), r.State == AwaitingApproval && inTime
	})
	if err != nil {
		return nil, unconfirmedApproval(err)
	}
	task := result.Record
	if !result.applied {
		// Two approvals in one instant name the same slot.
		if task.Slot != slot || task.State.Terminal() {
			e.cleanUp(ctx, e.releasing(&queued, Queued))
		}
		return task, tooLate(task, "approved")
	}
	if err := e.wakeFor(ctx, task); err != nil {
		stands := e.takeBackApproval(ctx, task, *waiting)
		if !stands {
			return nil, unconfirmedApproval(err)
		}
	}
	e.cleanUp(ctx, e.releasing(waiting, AwaitingApproval))
	return task, nil
}

func unconfirmedApproval(cause error) error {
	return &apierror.Error{
		Kind: apierror.Unavailable, RetryAfter: 1, Cause: cause,
		Message: "Storage failed, so the approval may not have been recorded. " +
			"Open the task again, and approve it if it is still waiting.",
	}
}

// takeBackApproval follows a message that SQS did not confirm, so that the approver can try
// again. It reports whether the approval certainly stands all the same; the sweeper then wakes a worker.
func (e *Engine) takeBackApproval(ctx context.Context, approved *Record, waiting Record) (stands bool) {
	ctx, cancel := detach(ctx, timing.CleanUp)
	defer cancel()
	result, err := e.save(ctx, &waiting, *approved)
	if err != nil {
		return false
	}
	if result.stored {
		e.chores.Try(ctx, e.releasing(approved, Queued))
		return false
	}
	return result.other != nil && result.other.ID == approved.ID && result.other.Slot == approved.Slot
}
