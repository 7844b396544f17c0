package operate_test

import (
	"fmt"
	"net/http"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/core/budget"
	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/core/settings"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/tests/harness"
)

// customers is an installation that grows around ann, whose tenant is on a plan with ip: off.
type customers struct {
	*harness.Weir
	tb               testing.TB
	ann              harness.Client
	users, overrides int
}

func startCustomers(tb testing.TB) *customers {
	upstream := harness.NewUpstream(tb, func(http.ResponseWriter, *http.Request) {})
	w := harness.Start(tb, harness.Options{Policy: plansPolicy, Env: map[string]string{"UPSTREAM": upstream.URL}})
	_, err := w.App.Identity.AddMember(tb.Context(), policy.MainSite, "ann", identity.Scopes, identity.Membership{Tenant: "acme"})
	harness.Must(tb, err)
	_, err = w.App.Identity.SetTenant(tb.Context(), policy.MainSite, "acme", "pro")
	harness.Must(tb, err)
	return &customers{Weir: w, tb: tb, ann: w.Client(w.Key("ann"))}
}

// grow adds users c0, c1 and so on, and overrides of zero for users, tenants and keys of those names.
func (c *customers) grow(users, overrides int) {
	ctx := c.tb.Context()
	var adding errgroup.Group
	adding.SetLimit(4)
	for ; c.users < users; c.users++ {
		name := fmt.Sprint("c", c.users)
		adding.Go(func() error {
			_, err := c.App.Identity.AddUser(ctx, policy.MainSite, name, identity.Scopes)
			return err
		})
	}
	for ; c.overrides < overrides; c.overrides++ {
		kind := []settings.Kind{settings.ForUser, settings.ForTenant, settings.ForKey}[c.overrides%3]
		rule := settings.Rule{Budget: budget.Read, Target: settings.Target{Kind: kind, Name: fmt.Sprint("c", c.overrides)}}
		adding.Go(func() error {
			_, err := c.App.Settings.Set(ctx, policy.MainSite, rule)
			return err
		})
	}
	harness.Must(c.tb, adding.Wait())
	c.Clock.NextMinute()
	c.read()
}

func (c *customers) read() { equal(c.tb, "status", read(c.ann).Status, http.StatusOK) }

func (c *customers) cost() (trips, reads, writes int) {
	cost := c.Tap.Measure(c.read)
	return cost.RoundTrips, len(cost.Calls) - cost.Writes, counterWrites(cost)
}

func TestARequestCostsTheSameHoweverManyOverridesThereAre(t *testing.T) {
	t.Parallel()
	c := startCustomers(t)
	for _, size := range []int{10, 400} {
		c.grow(size, size)
		equal(t, fmt.Sprint("trips, reads and writes among ", size), fmt.Sprint(c.cost()), "1 0 1")
		c.Clock.Advance(propagation)
		// It reads the settings, the key, the user, the tenant, and the overrides of the last three.
		equal(t, fmt.Sprint("with stale facts among ", size), fmt.Sprint(c.cost()), "1 6 1")
	}
	equal(t, "the last customer's override", read(c.Client(c.Key("c399"))).RefusedBy(), "read")
}

// BenchmarkReadAmongCustomers times reads whose facts are all stale, with the emulator's own work.
func BenchmarkReadAmongCustomers(b *testing.B) {
	c := startCustomers(b)
	for _, size := range [][2]int{{10, 10}, {100_000, 10_000}} {
		b.Run(fmt.Sprintf("%d users, %d overrides", size[0], size[1]), func(b *testing.B) {
			c.grow(size[0], size[1])
			c.Clock.Advance(propagation)
			trips, reads, writes := c.cost()
			for b.Loop() {
				c.Clock.Advance(propagation)
				c.read()
			}
			b.ReportMetric(float64(trips), "trips/op")
			b.ReportMetric(float64(reads), "reads/op")
			b.ReportMetric(float64(writes), "writes/op")
		})
	}
}
