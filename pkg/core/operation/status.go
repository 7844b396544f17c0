package operation

import (
	"context"
	"math"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/core/queue"
)

// In seconds.
const (
	approvalPollAfter   = 5
	pausedPollAfter     = 30
	maxQueuedPollAfter  = 60
	maxRunningPollAfter = 10
)

// Status is an operation as its caller is told of it.
type Status struct {
	*Record
	PollAfter int // seconds; zero once it is terminal
}

// Watch returns the status of an operation, or nil when there is none. It takes one round trip.
func (e *Engine) Watch(ctx context.Context, id string) (*Status, error) {
	var r *Record
	var tally queue.Tally
	var reads errgroup.Group
	reads.Go(func() (err error) {
		r, err = e.Get(ctx, id)
		return err
	})
	reads.Go(func() (err error) {
		tally, err = e.queue.Tally(ctx)
		return err
	})
	if err := reads.Wait(); err != nil || r == nil {
		return nil, err
	}
	return e.statusIn(r, tally), nil
}

// Status returns the status of a record without asking for its place in the queue.
func (e *Engine) Status(r *Record) *Status { return e.statusIn(r, queue.Tally{}) }

func (e *Engine) statusIn(r *Record, tally queue.Tally) *Status {
	status := &Status{Record: r}
	switch r.State {
	case AwaitingApproval:
		status.PollAfter = approvalPollAfter
	case Queued:
		status.PollAfter = min(e.expectedWait(r, tally), maxQueuedPollAfter)
	case Running:
		status.PollAfter = min(1+int(e.now().Sub(r.Started)/(10*time.Second)), maxRunningPollAfter)
	}
	return status
}

// expectedWait is the seconds after which a queued task is worth asking for again. One second for each
// task ahead keeps a caller with a full share of the queue within the default status budget.
func (e *Engine) expectedWait(r *Record, tally queue.Tally) int {
	wait := 1 + tally.Ahead(r.Slot, r.Place, e.policy.Queue.Workers)
	if since := tally.BusySince(r.Slot, e.policy.Queue.Workers); !since.IsZero() {
		wait += max(int(e.now().Sub(since).Seconds()/2), 0) // what has run long tends to run longer
	}
	if tally.Paused() {
		wait = max(wait, pausedPollAfter)
	}
	if r.RetryAt.After(e.now()) {
		wait = max(wait, 1+int(math.Ceil(r.RetryAt.Sub(e.now()).Seconds())))
	}
	return wait
}
