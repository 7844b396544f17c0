package operation

import (
	"cmp"
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/telemetry/activity"
)

const sweepParallelism = 16

// Sweep picks up what dead processes left: it ends overdue runs and approvals, frees slots and
// seats that no task holds, and wakes a worker if a task could start. It is safe to run at any
// time, and in several processes at once.
//
// It looks at once, but acts on what it finds only once ready has succeeded. So a sweep that finds
// nothing takes one round trip. Each step may call ready.
func (e *Engine) Sweep(ctx context.Context, ready func() error) error {
	e.chores.CatchUp(ctx)
	now := e.now()
	var sweeps errgroup.Group
	sweeps.Go(func() error { return e.sweepMarks(ctx, ready) })
	for site := range e.policy.Sites {
		sweeps.Go(func() error { return e.sweepState(ctx, site, Running, now.Add(-timing.Grace), ready) })
		sweeps.Go(func() error { return e.sweepState(ctx, site, AwaitingApproval, now.Add(-timing.Approval), ready) })
		if now.Minute() == 0 { // there are days to spare
			sweeps.Go(func() error { return e.sweepState(ctx, site, Uncertain, now.Add(-activity.Retention), ready) })
		}
	}
	queueErr := e.sweepQueue(ctx, ready)
	return errors.Join(sweeps.Wait(), queueErr)
}

// sweepState looks at each operation in that state that was asked for by then. Looking is enough to
// end one that is overdue.
func (e *Engine) sweepState(ctx context.Context, site string, state State, latest time.Time, ready func() error) error {
	entries, err := e.CreatedBy(ctx, site, state, latest)
	if err := cmp.Or(ready(), err); err != nil {
		return err
	}
	var errs []error
	for _, entry := range entries {
		r, err := e.current(ctx, entry.ID)
		if r != nil && r.Unsettled() {
			err = e.keepUnsettled(ctx, r)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// keepUnsettled keeps the chunks and fingerprint of an uncertain write for as long as its record.
func (e *Engine) keepUnsettled(ctx context.Context, r *Record) error {
	if r.PartsExpire.Sub(e.now()) > 2*activity.Retention {
		return nil
	}
	expires := e.now().Add(partsKept)
	if err := e.prolong(ctx, r, expires); err != nil {
		return err
	}
	_, err := e.apply(ctx, r, func(r Record) (Record, bool) {
		r.PartsExpire = expires
		return r, r.Unsettled()
	})
	return err
}
