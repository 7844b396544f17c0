package operation

import (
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
func (e *Engine) Sweep(ctx context.Context) error {
	e.chores.CatchUp(ctx)
	now := e.now()
	var sweeps errgroup.Group
	sweeps.Go(func() error { return e.sweepMarks(ctx) })
	for site := range e.policy.Sites {
		sweeps.Go(func() error { return e.sweepState(ctx, site, Running, now.Add(-timing.Grace)) })
		sweeps.Go(func() error { return e.sweepState(ctx, site, AwaitingApproval, now.Add(-timing.Approval)) })
		if now.Minute() == 0 { // there are days to spare
			sweeps.Go(func() error { return e.sweepState(ctx, site, Uncertain, now.Add(-activity.Retention)) })
		}
	}
	sitesErr := sweeps.Wait()
	return errors.Join(sitesErr, e.sweepQueue(ctx))
}

// sweepState looks at each operation in that state that was asked for by then. Looking is enough to
// end one that is overdue.
func (e *Engine) sweepState(ctx context.Context, site string, state State, latest time.Time) error {
	entries, err := e.CreatedBy(ctx, site, state, latest)
	errs := []error{err}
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
