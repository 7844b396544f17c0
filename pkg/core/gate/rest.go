package gate

import (
	"context"

	"github.com/weir/weir/pkg/core/budget"
	"github.com/weir/weir/pkg/core/catalog"
)

// REST admits and runs a proxied request. unreadable is why its body could not be read, if it could not.
func (g *Gate) REST(
	ctx context.Context, arrival Arrival, request catalog.RouteRequest, unreadable error,
) (Outcome, error) {
	if arrival.Foreign && g.Catalog.IsPublic(arrival.Site, request) {
		arrival.Credential = "" // it is the upstream's own, and is passed on
	}
	a, f := g.begin(arrival)
	q := askFor(budget.Request)
	f, err := a.identify(ctx, f, q)
	if err == nil {
		err = a.checkStorageBefore(ctx, f, request.Body)
	}
	if err != nil {
		return Outcome{Receipt: a.receipt(f)}, err
	}
	if f.caller != nil {
		request.SignedInWith = arrival.Credential
	}
	var call *catalog.Call
	err = unreadable
	if err == nil {
		call, err = g.Catalog.Route(arrival.Site, request)
	}
	if err != nil {
		if f.caller != nil { // a stranger's stray request spends only the address's budget
			q = q.and(budget.RESTRead)
		}
		f, err = a.charge(ctx, f, q.declinedBecause(err))
		return Outcome{Receipt: a.receipt(f)}, err
	}
	q.needsCredential = !call.Public
	return a.admitCall(ctx, f, q.and(budget.RESTRead), call)
}
