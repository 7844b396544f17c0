package console

import (
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/admin"
	"github.com/weir/weir/pkg/telemetry/activity"
)

// meter is one counter of a caller, drawn.
type meter struct {
	admin.Use
	Chart chart
}

func callerUse(r *adminRequest) (any, error) {
	var p struct {
		Usage    *admin.Usage
		OfTenant bool
		Unknown  bool // no user has the name, though entries do
		Meters   []meter
		Latest   activity.Page
	}
	ctx := r.Context()
	caller := r.asked("name")
	p.OfTenant = r.query.Has("tenant")
	var reads errgroup.Group
	reads.Go(func() (err error) {
		if p.OfTenant {
			p.Usage, err = r.admin.TenantUsage(ctx, r.asked("tenant"))
		} else {
			p.Usage, err = r.admin.Usage(ctx, caller, r.query.Get("client"))
		}
		return err
	})
	reads.Go(func() (err error) {
		if !p.OfTenant {
			p.Latest, err = r.admin.Activity(ctx, activity.Filter{Caller: caller, Limit: shortList})
		}
		return err
	})
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	p.Unknown = p.Usage.NoUser != nil
	if p.Unknown && len(p.Latest.Entries) == 0 {
		return nil, p.Usage.NoUser
	}
	for _, use := range p.Usage.Budgets {
		p.Meters = append(p.Meters, meter{use, newChart(p.Usage.Start, use.Minutes, use.Limit, use.Full)})
	}
	slices.SortStableFunc(p.Meters, func(a, b meter) int { return b.UsedUp - a.UsedUp })
	return p, nil
}
