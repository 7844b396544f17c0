package gate

import (
	"context"
	"time"

	"github.com/weir/weir/pkg/core/budget"
	"github.com/weir/weir/pkg/core/catalog"
	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/policy/secret"
	"github.com/weir/weir/pkg/wire/apierror"
)

func askMCP(arrival Arrival, kinds ...budget.Kind) ask {
	q := askFor(budget.Request, budget.Message).and(kinds...)
	q.needsCredential = arrival.Door != PublicMCP
	return q
}

// Message admits an MCP message that the surface answers itself, and that is also of those kinds.
func (g *Gate) Message(ctx context.Context, arrival Arrival, kinds ...budget.Kind) (Receipt, error) {
	a, f := g.begin(arrival)
	f, err := a.admit(ctx, f, askMCP(arrival, kinds...))
	return a.receipt(f), err
}

// admit identifies and charges a request that calls no upstream.
func (a *admission) admit(ctx context.Context, f facts, q ask, others ...storageCall) (facts, error) {
	f, err := a.identify(ctx, f, q)
	if err != nil {
		return f, err
	}
	return a.charge(ctx, f, q, others...)
}

// CallTool admits a tool call, and runs, queues or rehearses it. An unknown tool is an apierror.NotFound.
func (g *Gate) CallTool(ctx context.Context, arrival Arrival, request catalog.ToolRequest) (Outcome, error) {
	a, f := g.begin(arrival)
	q := askMCP(arrival)
	f, err := a.identify(ctx, f, q)
	request.Asker = Asker(f.caller)
	if err == nil && !g.Catalog.Local(arrival.Site, request.Name, request.Asker) {
		err = a.checkCounters(ctx, f, q)
	}
	if err == nil {
		err = a.checkStorageBefore(ctx, f, request.Arguments)
	}
	if err != nil {
		return Outcome{Receipt: a.receipt(f)}, err
	}

	request.PublicOnly = arrival.Door == PublicMCP
	asked := g.Now()
	tool, err := g.Catalog.Find(ctx, arrival.Site, request)
	if err != nil {
		f, err = a.charge(ctx, f, q.and(budget.ImmediateCall).declinedBecause(apierror.From(err)))
		return Outcome{Receipt: a.receipt(f)}, err
	}
	if tool.Background {
		q = q.and(budget.BackgroundCall)
	} else {
		q = q.and(budget.ImmediateCall)
		tool.Timeout = min(tool.Timeout, leftAfter(g.Now().Sub(asked)))
	}
	filledFor := f.identityOn(tool.Site)
	outcome, err := a.admitTool(ctx, f, q, tool.For(filledFor))
	if !apierror.Is(err, apierror.Forbidden) {
		return outcome, err
	}
	// The tenant that its bound arguments were filled with may have been a stale one.
	f = a.remember()
	if f.caller != nil && f.identityOn(tool.Site) != filledFor {
		return a.admitTool(ctx, f, q, tool.For(f.identityOn(tool.Site)))
	}
	return outcome, err
}

// Asker names a caller to the catalogue as its calls name it to upstreams. A blocked one is nobody.
func Asker(caller *identity.Caller) catalog.Asker {
	if caller == nil || caller.Blocked {
		return nil
	}
	return func(site string) secret.Caller { return secret.Caller(facts{caller: caller}.identityOn(site)) }
}

// checkCounters makes sure that storage answers. While it does not, not even a request for its list
// of tools reaches an upstream.
func (a *admission) checkCounters(ctx context.Context, f facts, q ask) error {
	if len(a.paid) > 0 {
		return nil
	}
	return a.roundTrip(ctx, func(ctx context.Context) error {
		f.caller = nil // a plan may exempt a caller from all of the address's budgets
		_, err := a.Limiter.Peek(ctx, makePlan(f, q.only(addressOnly)).charges...)
		return err
	})
}

// leftAfter is the time for an immediate call that has waited for a list of tools. Both must end
// within API Gateway's 30 s, when the function is stopped and a write's outcome would be lost.
func leftAfter(waited time.Duration) time.Duration {
	return max(policy.MaxInlineTimeout-waited.Truncate(100*time.Millisecond), time.Second)
}

// admitTool checks a call's arguments only for a caller who has the right to the tool, and the
// budget for it.
func (a *admission) admitTool(ctx context.Context, f facts, q ask, tool *catalog.Found) (Outcome, error) {
	f = a.withSite(f, tool.Site)
	least := q.toCall(a.arrival.Door, tool.Action, 1) // arguments can only make it stricter and dearer
	d, err := a.decide(ctx, f, least)
	switch {
	case err != nil:
		return a.conclude(f, tool.Action, Outcome{}, err)
	case d.denial != nil:
		f, err = a.charge(ctx, d.facts, least.declinedBecause(d.denial))
		return a.conclude(f, tool.Action, Outcome{}, err)
	case d.refusal == nil:
		return a.admitCall(ctx, d.facts, q, tool.Call())
	}

	// Over a write budget, a dry run and a repeat still work.
	ordinary, err := a.consider(ctx, d.facts, least.atOrdinaryPrice())
	if err == nil && ordinary.refusal != nil {
		err = a.refuse(d.facts, d.refusal)
	}
	if err != nil {
		return a.conclude(d.facts, tool.Action, Outcome{}, err)
	}
	call := tool.Unchecked()
	if call.DryRun {
		return a.admitCall(ctx, d.facts, q, tool.Call())
	}
	if call.Key == "" || call.Invalid != nil || call.Forbidden != nil {
		return a.conclude(d.facts, tool.Action, Outcome{}, a.refuse(d.facts, d.refusal))
	}
	draft, err := a.draft(ctx, d.facts, call)
	if err != nil {
		return a.conclude(d.facts, call.Action, Outcome{}, err)
	}
	f, outcome, err := a.overBudget(ctx, d, q.toCall(a.arrival.Door, call.Action, call.Cost), draft)
	outcome.Call = call
	return a.conclude(f, call.Action, outcome, err)
}
