package operation

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/upstream"
)

// Start makes an immediate write running, once its caller has paid: by a mark where it can, and else by
// storing its record so. After an error, or if it is not to be sent after all, it must be released.
func (res *Reservation) Start(ctx context.Context) error {
	res.StartPaying(ctx)
	if res.leaseOver() {
		return errLeaseOver
	}
	if res.marking == surelyMarked {
		res.run = new(res.record.marked())
		return nil
	}
	res.run = res.engine.newRun(res.record, res.draft.Request)
	return res.store(ctx, res.run)
}

// newRun names no runner, since an immediate write has only one attempt.
func (e *Engine) newRun(r Record, request upstream.Request) *Record {
	run := r.started("", e.now())
	run.Sent = requestExcerpt(request)
	return &run
}

// withdrawRun follows a start that may or may not have been stored, of a write that was not sent.
// The cancelled record also fences a write of storage's that is still on its way.
func (res *Reservation) withdrawRun(ctx context.Context) error {
	e := res.engine
	run := cmp.Or(res.run, new(res.record.marked()))
	cancelled := run.ended(withdrawal("It was refused, and never sent."), e.now())
	cancelled.Started = res.record.Started
	cancelled.Attempts = 0
	result, err := e.save(ctx, &cancelled, res.record, *run)
	if err != nil || result.stored {
		return err
	}
	current, err := e.successor(ctx, run, result.other)
	if errors.Is(err, errGone) {
		return nil
	}
	if err != nil {
		return err
	}
	return e.applying(current, func(r Record) (Record, bool) {
		if r.State == Running { // another has found its mark
			return cancelled, true
		}
		return r.unsent(run.Runner, e.now())
	})(ctx)
}

// Run sends a write that has been started, and stores its outcome. The record that it returns says
// what came of the call even if storage could not be told. A write that was stopped at its last
// check has no outcome, and must be released.
func (res *Reservation) Run(ctx context.Context) (*Record, upstream.Result) {
	e := res.engine
	result := e.sendImmediate(ctx, res.run, &res.draft.Request)
	if result.Stopped() != nil {
		return nil, result
	}
	ctx, cancel := detach(ctx, timing.Finish)
	defer cancel()
	var others sync.WaitGroup
	others.Go(func() { res.prune(ctx) })
	others.Go(func() { e.observe(ctx, &res.draft.Request, result) })
	_, err := e.Finish(ctx, res.run, result) // it logs a failure, and tries again later
	if err == nil && res.marking == surelyMarked {
		e.limiter.EndMark(res.record.mark())
	}
	others.Wait()
	outcome := res.run.ended(res.run.endingOf(result), e.now())
	return &outcome, result
}

// RunUnreserved sends a write that needs no reservation, and so no record. It gets one only if no
// answer came, for an operator to settle.
func (e *Engine) RunUnreserved(ctx context.Context, draft Draft) (*Record, upstream.Result) {
	unstored := e.newRecord(draft.Terms)
	run := e.newRun(unstored, draft.Request)
	result := e.sendImmediate(ctx, run, &draft.Request)
	var observing sync.WaitGroup
	observing.Go(func() { e.observe(ctx, &draft.Request, result) })
	defer observing.Wait()
	outcome := run.ended(run.endingOf(result), e.now())
	e.refund(ctx, &outcome)
	if result.Response != nil {
		return nil, result
	}
	if outcome.State == Uncertain {
		record := outcome
		e.cleanUp(ctx, func(ctx context.Context) error {
			_, err := e.save(ctx, &record, unstored)
			return err
		})
		e.report(ctx, Running, &outcome)
	}
	return &outcome, result
}

// sendImmediate keeps the request's deadline, but a client that hangs up must not turn its write uncertain.
func (e *Engine) sendImmediate(ctx context.Context, run *Record, request *upstream.Request) upstream.Result {
	left := run.Timeout
	if deadline, ok := ctx.Deadline(); ok {
		left = time.Until(deadline)
	}
	ctx, cancel := detach(ctx, left)
	defer cancel()
	return e.Send(ctx, run, request)
}
