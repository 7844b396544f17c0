package app

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/core/installation"
)

// Sweep does the work of each minute: it picks up what dead processes left, and upgrades stored data.
// Before it changes anything, it adopts a restored table.
func (a *App) Sweep(ctx context.Context) error {
	var format *installation.Format
	var adoptErr error
	var adopting sync.WaitGroup
	adopting.Go(func() {
		format, adoptErr = a.Installation.Format(ctx)
		if adoptErr == nil {
			adoptErr = a.restorer.Run(ctx)
		}
	})
	adopted := func() error {
		adopting.Wait()
		return adoptErr
	}
	var work errgroup.Group
	work.Go(func() error { return a.Operations.Sweep(ctx, adopted) })
	work.Go(func() error {
		if err := adopted(); err != nil {
			return err
		}
		return a.bell.RingAll(ctx)
	})
	work.Go(func() error {
		if err := adopted(); err != nil || format.Step == installation.Done {
			return err
		}
		return a.Upgrader().RunInTime(ctx)
	})
	return work.Wait()
}

// Sweeper returns the Lambda handler of the schedule. Its first run also describes the installation.
func (a *App) Sweeper(url string) func(context.Context) error {
	described := false
	return func(ctx context.Context) error {
		var work errgroup.Group
		work.Go(func() error { return a.Sweep(ctx) })
		if !described {
			work.Go(func() error {
				err := a.Describe(ctx, url)
				described = err == nil
				return err
			})
		}
		return work.Wait()
	}
}
