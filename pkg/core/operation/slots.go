package operation

import (
	"cmp"
	"context"
	"fmt"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/core/queue"
	"github.com/weir/weir/pkg/platform/chores"
	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/wire/apierror"
)

const (
	fullRetryAfter = 10
	// maxWaiting bounds one caller's tasks that await approval.
	maxWaiting = 10
)

// queueOwner is the user, also for a task of format 1, whose account may be a key.
func (c Caller) queueOwner() string {
	if c.UserID != "" {
		c.Account = identity.Account(c.UserID)
	}
	return c.owner()
}

// lineEntry is the task as the queue's line has it.
func (r *Record) lineEntry() queue.Entry {
	owner := r.Caller.queueOwner()
	var tenant string
	if r.Caller.Tenant != "" {
		tenant = dynamo.Join(r.Caller.Site, "tenant", r.Caller.Tenant)
	}
	return queue.Entry{
		Slot: r.Slot, Ticket: r.Place.Ticket, Front: r.Place.Front, Site: r.Caller.Site, Asked: r.Created,
		Owner: queue.Name(owner), Tenant: queue.Name(cmp.Or(tenant, owner)),
	}
}

// releasing frees the slot that the task held in that state.
func (e *Engine) releasing(r *Record, state State) chores.Chore {
	if state == AwaitingApproval {
		return func(ctx context.Context) error { return e.queue.Waiting(r.Caller.owner()).Release(ctx, r.Slot) }
	}
	return func(ctx context.Context) error {
		e.noRoom.Purge()
		if wasQueued := r.State.Terminal() && r.Cause != Withdrawn; wasQueued && r.Place.Ticket > 0 {
			return e.queue.ReleaseCounted(ctx, r.Slot)
		}
		return e.queue.Release(ctx, r.Slot)
	}
}

func (e *Engine) takeWaitingSlot(ctx context.Context, r *Record) error {
	waiting := e.queue.Waiting(r.Caller.owner())
	for {
		taken, full, err := waiting.Take(ctx, r.Slot, maxWaiting)
		if taken || err != nil {
			return err
		}
		// No sweep knows of every caller's set, so it is swept when it is full.
		freed, err := e.freeAbandoned(ctx, full, waiting.Release)
		if err != nil {
			return err
		}
		if len(full)-len(freed) >= maxWaiting {
			return queueFull("You have %d tasks waiting for approval, which is the most one caller may have. "+
				"Have them answered, or cancel some", maxWaiting)
		}
	}
}

func queueFull(cause string, bound int) error {
	const advice = ". This call was not accepted and will not run; submit it again in %d seconds."
	return &apierror.Error{
		Kind: apierror.QueueFull, RetryAfter: fullRetryAfter, Message: fmt.Sprintf(cause+advice, bound, fullRetryAfter),
	}
}
