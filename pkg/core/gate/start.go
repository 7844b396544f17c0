package gate

import (
	"context"
	"slices"

	"github.com/weir/weir/pkg/core/catalog"
	"github.com/weir/weir/pkg/core/operation"
)

// counterOf returns the key of the counters whose mark may start the call, or "". A call that spends
// an amount has none: its record must hold those charges, so that a settlement can give them back.
// Nor has an anonymous one, whose address may be too busy for one item.
func counterOf(f facts, call *catalog.Call) string {
	spendsAmount := slices.ContainsFunc(call.Spends, func(s catalog.Spend) bool { return s.Amount > s.Fixed })
	if call.Background || spendsAmount || f.caller == nil {
		return ""
	}
	return f.account().Key()
}

// startByCharge tries to pay for an immediate write and start it in one write to storage. Nothing may
// refuse it after that, so the facts must be fresh. It reports whether the write is paid for.
func (a *admission) startByCharge(ctx context.Context, f facts, q ask, reservation *operation.Reservation) bool {
	p := makePlan(f, q)
	if p.denial != nil || f.olderThan(a.staleLimit()) {
		return false
	}
	var paid bool
	_ = a.roundTrip(ctx, func(ctx context.Context) error {
		decision := reservation.StartPaying(ctx, a.unpaid(p.charges)...)
		a.paid = append(a.paid, decision.Usage...)
		paid = decision.Allowed()
		return nil // what stood in its way is for the usual charge to find
	})
	return paid
}
