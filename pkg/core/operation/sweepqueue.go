package operation

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/weir/weir/pkg/core/queue"
	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/telemetry/metrics"
)

// sweepQueue puts the queue right, unless one round of reads shows that it is idle.
func (e *Engine) sweepQueue(ctx context.Context, ready func() error) error {
	var view *queue.View
	var former formerTasks
	var viewErr, formerErr error
	var reads sync.WaitGroup
	reads.Go(func() { view, viewErr = e.queue.Peek(ctx) })
	reads.Go(func() { former, formerErr = e.findFormerTasks(ctx) })
	reads.Wait()
	if err := ready(); err != nil {
		return err
	}
	if viewErr == nil && view.Idle() && former.none() {
		e.reportSwept(ctx, view)
		return formerErr
	}
	return errors.Join(formerErr, e.mendQueue(ctx, former))
}

// mendQueue makes the line, the counts and the seats agree with the records, and wakes a worker if a
// task could start. A step that fails does not keep the others from theirs.
func (e *Engine) mendQueue(ctx context.Context, former formerTasks) error {
	adoptErr := e.adopt(ctx, former.slots)
	view, err := e.queue.Look(ctx)
	if err != nil {
		return errors.Join(adoptErr, err)
	}
	errs := []error{adoptErr, e.sweepSeats(ctx, &view.Board)}
	_, err = e.freeInLine(ctx, view, view.Slots(everyone))
	errs = append(errs, err)
	for _, id := range former.queued {
		errs = append(errs, e.Reenlist(ctx, view, id))
	}
	counted, err := e.queue.Recount(ctx, view)
	if err == nil && !counted {
		_, err = e.queue.LookAndRecount(ctx)
	}
	errs = append(errs, err)
	if next, _ := view.Next(e.now()); next != nil && view.Open(e.policy.Queue.Workers) {
		errs = append(errs, e.Wake(ctx))
	}
	e.reportSwept(ctx, view)
	return errors.Join(errs...)
}

func (e *Engine) reportSwept(ctx context.Context, view *queue.View) {
	var oldest time.Duration
	for _, entry := range view.Line {
		oldest = max(oldest, e.now().Sub(entry.Slot.Taken()))
	}
	e.log.LogAttrs(ctx, slog.LevelInfo, "swept", metrics.Attrs(e.now(), metrics.Queue(len(view.Line), oldest))...)
}

// sweepSeats frees the seats of workers that died before or after their task.
func (e *Engine) sweepSeats(ctx context.Context, board *queue.Board) error {
	var errs []error
	vacated := board.Vacate(func(seat queue.Seat) bool {
		if e.now().Before(seat.Taken.Add(timing.SeatLease)) {
			return false
		}
		until, err := e.SeatedUntil(ctx, seat)
		errs = append(errs, err)
		return err == nil && e.now().After(until)
	})
	if vacated {
		_, err := e.queue.Store(ctx, board) // if a worker was quicker, the next sweep looks again
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
