package gate

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/core/budget"
	"github.com/weir/weir/pkg/core/identity"
)

// Enter admits a request at the Page door. It spends the address's budgets, all or nothing.
func (g *Gate) Enter(ctx context.Context, arrival Arrival, also ...budget.Kind) (Receipt, error) {
	return g.enter(ctx, arrival, also)
}

// EnterWithSession is Enter that also returns who holds the secret of a session, or nil. As with any
// credential, that is looked up beside the address's charge, and counts only if the charge passes.
func (g *Gate) EnterWithSession(
	ctx context.Context, arrival Arrival, secret string, also ...budget.Kind,
) (Receipt, *identity.Session, error) {
	var session *identity.Session
	receipt, err := g.enter(ctx, arrival, also, func(ctx context.Context) (err error) {
		session, err = g.Identity.Session(ctx, arrival.Site, secret)
		return err
	})
	if err != nil {
		return receipt, nil, err
	}
	return receipt, session, nil
}

func (g *Gate) enter(ctx context.Context, arrival Arrival, also []budget.Kind, others ...storageCall) (Receipt, error) {
	arrival.Door = Page
	arrival.Credential = ""
	a, f := g.begin(arrival)
	f, err := a.charge(ctx, f, askFor(budget.Request).and(also...), others...)
	return a.receipt(f), err
}

// BudgetsOf returns what is left of the enforced budgets that all of a signed-in person's keys and
// clients share. It charges nothing: their request has entered at the Page door.
func (g *Gate) BudgetsOf(ctx context.Context, person *identity.Caller) ([]Remaining, error) {
	caller, err := g.Identity.Planned(ctx, person)
	if err != nil {
		return nil, err
	}
	f := g.withSite(facts{policy: g.Policy, at: g.Now(), presented: true, caller: caller}, caller.Site)
	var reads errgroup.Group
	g.readOverrides(ctx, &reads, f.sites, g.staleLimit())
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	counted, err := g.Limiter.Peek(ctx, f.counters(f.sites[0], func(row budget.Row) bool {
		return row.Per == budget.PerUser || row.Per == budget.PerTenant
	})...)
	return remainingOf(g.Policy.Sites[caller.Site], counted.Usage), err
}
