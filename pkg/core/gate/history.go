package gate

import (
	"context"
	"net/netip"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/core/budget"
	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/core/settings"
	"github.com/weir/weir/pkg/limit"
	"github.com/weir/weir/pkg/policy"
)

// Series is the use of one counter, window by window. Of a window that is longer than a minute, it
// has only the present one.
type Series struct {
	budget.Row
	Connection *identity.Caller  // for a budget that is counted per connection
	Limit      int               // as it is now; limit.Unlimited when off
	Used       map[time.Time]int // by the start of the window, in UTC
	Settings   settings.Limits   // which Limit comes from

	counter limit.Budget
}

// LongWindow reports whether the budget's window is longer than a minute.
func (s Series) LongWindow() bool { return s.Window > time.Minute || s.Window == limit.Month }

// History returns the use since that time of each budget of a site that a user spends, alone or with
// others. The site is the user's own, or one that it delegates to. connections are the user through
// each of its keys and clients, and snapshot is the site's settings, read beside them.
func (g *Gate) History(
	ctx context.Context, site string, snapshot *settings.Snapshot,
	user *identity.Caller, connections []*identity.Caller, since time.Time,
) ([]Series, error) {
	views := []view{{caller: user, wanted: func(row budget.Row) bool {
		return row.Per != budget.PerIP && row.Per != budget.PerConnection
	}}}
	for _, connection := range connections {
		views = append(views, view{caller: connection, wanted: countedPer(budget.PerConnection)})
	}
	return g.historyUnder(ctx, site, snapshot, views, since)
}

// TenantHistory is History for the budgets that a caller shares with its tenant.
func (g *Gate) TenantHistory(
	ctx context.Context, site string, member *identity.Caller, since time.Time,
) ([]Series, error) {
	return g.history(ctx, site, []view{{caller: member, wanted: countedPer(budget.PerTenant)}}, since)
}

// AddressHistory is History for an address: the budgets that are counted per IP, and what it has
// spent of others without a credential.
func (g *Gate) AddressHistory(ctx context.Context, site string, addr netip.Addr, since time.Time) ([]Series, error) {
	wanted := func(row budget.Row) bool { return row.Callers != budget.SignedIn && row.Per != budget.PerEveryone }
	return g.history(ctx, site, []view{{ip: addr, wanted: wanted}}, since)
}

// view is some of the counters of a caller or an address.
type view struct {
	caller *identity.Caller
	ip     netip.Addr
	wanted func(budget.Row) bool
}

func countedPer(per budget.Per) func(budget.Row) bool {
	return func(row budget.Row) bool { return row.Per == per }
}

func (g *Gate) history(ctx context.Context, site string, views []view, since time.Time) ([]Series, error) {
	snapshot, err := g.Settings.Refresh(ctx, site)
	if err != nil {
		return nil, err
	}
	return g.historyUnder(ctx, site, snapshot, views, since)
}

func (g *Gate) historyUnder(
	ctx context.Context, site string, snapshot *settings.Snapshot, views []view, since time.Time,
) ([]Series, error) {
	found := make([][]Series, len(views))
	var reads errgroup.Group
	for i, v := range views {
		reads.Go(func() (err error) {
			found[i], err = g.seriesOf(ctx, siteFacts{name: site, settings: snapshot}, v)
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	series := slices.Concat(found...)
	return series, g.fill(ctx, series, since)
}

// seriesOf returns the view's counters with their present limits, and no use yet.
func (g *Gate) seriesOf(ctx context.Context, counted siteFacts, v view) (series []Series, err error) {
	home := counted.name
	if v.caller != nil {
		home = v.caller.Site
	}
	f := g.withSite(facts{policy: g.Policy, at: g.Now(), caller: v.caller, ip: v.ip}, home)
	counted.own, err = g.Settings.RefreshOwn(ctx, counted.name, counted.settings.TargetsOf(f.limitsOn(counted).Who))
	for _, counter := range f.counters(counted, v.wanted) {
		row, _ := budget.Find(g.Policy.Sites[counted.name], policy.Budget(counter.Name))
		s := Series{
			Row: row, Limit: counter.Limit, Used: map[time.Time]int{}, Settings: f.limitsOn(counted), counter: counter,
		}
		if s.Settings.Limit(row.Name).Off {
			s.Limit = limit.Unlimited
		}
		if row.Per == budget.PerConnection {
			s.Connection = v.caller
		}
		series = append(series, s)
	}
	return series, err
}

// fill reads the use, in one query for each owner and window.
func (g *Gate) fill(ctx context.Context, series []Series, since time.Time) error {
	items := map[limit.Budget][]Series{}
	for _, s := range series {
		item := limit.Budget{Key: s.counter.Key, Window: s.Window}
		items[item] = append(items[item], s)
	}
	var reads errgroup.Group
	for _, together := range items {
		reads.Go(func() error { return g.fillOwner(ctx, together, since) })
	}
	return reads.Wait()
}

func (g *Gate) fillOwner(ctx context.Context, series []Series, since time.Time) error {
	if series[0].LongWindow() {
		since = g.Now()
	}
	counters := make([]limit.Budget, len(series))
	for i, s := range series {
		counters[i] = s.counter
	}
	history, err := g.Limiter.History(ctx, since, counters...)
	for _, past := range history {
		for i, used := range past.Used {
			if used > 0 {
				series[i].Used[past.Start] = used
			}
		}
	}
	return err
}
