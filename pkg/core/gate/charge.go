package gate

import (
	"context"
	"slices"

	"github.com/weir/weir/pkg/core/budget"
	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/limit"
)

// charge pays what the plan asks for, in one round trip with the reads of stale facts and with the
// other calls. It returns the facts as they then stand, and the refusal or denial if there is one.
func (a *admission) charge(ctx context.Context, f facts, q ask, others ...storageCall) (facts, error) {
	d, err := a.decide(ctx, f, q)
	if err != nil {
		return f, err
	}
	if d.refusal != nil {
		a.giveBack(ctx, isCallers)
		return d.facts, a.refuse(d.facts, d.refusal)
	}

	which := rereading{olderThan: a.staleLimit()}
	if q.readAhead {
		which.olderThan = which.olderThan.Add(timing.ReadAhead)
	}
	current := d.facts
	if which.findsAny(d.facts) {
		others = append(others, func(ctx context.Context) (err error) {
			current, err = a.reread(ctx, d.facts, which)
			return err
		})
	}
	refusal, err := a.pay(ctx, d.facts, d.charges, others...)
	if err != nil {
		a.giveBack(ctx, isRefundable)
		return current, err
	}

	final := makePlan(current, q)
	if !slices.Equal(final.charges, d.charges) {
		refusal, err = a.putRight(ctx, current, final.charges)
	}
	switch {
	case err != nil:
		a.giveBack(ctx, isRefundable)
		return current, err
	case refusal != nil:
		a.giveBack(ctx, isCallers)
		return current, a.refuse(current, refusal)
	default:
		return current, final.denial
	}
}

// pay makes the charges that are still unpaid, and returns the budget that refused. The address's
// item and the caller's are written at once, and each is noted as paid whatever the other says.
func (a *admission) pay(
	ctx context.Context, f facts, charges []limit.Budget, others ...storageCall,
) (*limit.Usage, error) {
	addressKey := f.account().AddressKey()
	var groups [2][]limit.Budget
	for _, charge := range a.unpaid(charges) {
		if charge.Key == addressKey && charge.Window == 0 {
			groups[0] = append(groups[0], charge)
		} else {
			groups[1] = append(groups[1], charge)
		}
	}
	var decisions [2]limit.Decision
	var calls []storageCall
	for i, group := range groups {
		if len(group) > 0 {
			calls = append(calls, func(ctx context.Context) (err error) {
				decisions[i], err = a.Limiter.Allow(ctx, group...)
				return err
			})
		}
	}
	calls = append(calls, others...)
	if len(calls) == 0 {
		return nil, nil
	}
	err := a.roundTrip(ctx, calls...)
	a.paid = slices.Concat(a.paid, decisions[0].Usage, decisions[1].Usage)
	return limit.Longest(decisions[0].Refused, decisions[1].Refused), err
}

// putRight follows a charge whose plan has changed with the facts. It judges what was paid by the
// limits that now stand, gives back what is no longer due, and pays what is missing.
func (a *admission) putRight(ctx context.Context, f facts, charges []limit.Budget) (*limit.Usage, error) {
	a.giveBack(ctx, func(paid limit.Usage) bool { return needsRecount(paid, charges) })
	var refusal *limit.Usage
	for i, paid := range a.paid {
		at := slices.IndexFunc(charges, func(charge limit.Budget) bool { return sameCounter(charge, paid.Budget) })
		if at < 0 {
			continue
		}
		paid.Budget = charges[at]
		a.paid[i] = paid
		if paid.Over() && !paid.Shadow {
			refusal = limit.Longest(refusal, &paid)
		}
	}
	if refusal != nil {
		return refusal, nil
	}
	a.giveBack(ctx, func(paid limit.Usage) bool {
		due := slices.ContainsFunc(charges, func(charge limit.Budget) bool { return sameCounter(charge, paid.Budget) })
		return isCallers(paid) && !due || f.exemptFrom(paid.Budget)
	})
	return a.pay(ctx, f, charges)
}

// needsRecount reports whether a charge must be made again under a limit that has been lowered. One part
// of a split budget cannot say whether the whole is over.
func needsRecount(paid limit.Usage, charges []limit.Budget) bool {
	return paid.Part > 0 && slices.ContainsFunc(charges, func(charge limit.Budget) bool {
		enforced := charge.Limit != limit.Unlimited && !charge.Shadow
		return sameCounter(charge, paid.Budget) && enforced && (paid.Shadow || charge.Limit < paid.Limit)
	})
}

func isCallers(paid limit.Usage) bool { return !budget.BeforeCredential(paid.Budget) }

func isRefundable(paid limit.Usage) bool { return paid.Refundable }

// giveBack undoes some of the request's own charges, for work that will not happen. Each is given
// back at most once, and one that storage does not take is a wasted slot.
func (a *admission) giveBack(ctx context.Context, which func(limit.Usage) bool) {
	var back, kept []limit.Usage
	for _, paid := range a.paid {
		if which(paid) {
			back = append(back, paid)
		} else {
			kept = append(kept, paid)
		}
	}
	if len(back) == 0 {
		return
	}
	a.paid = kept
	a.storageLeft = max(a.storageLeft, timing.GiveBack) // after a failure the request's time is up
	_ = a.roundTrip(ctx, func(ctx context.Context) error { return a.Limiter.Refund(ctx, back...) })
}

// giveBackAllButOrdinary leaves a denied write the ordinary price that it has paid, so that denials are not free.
func (a *admission) giveBackAllButOrdinary(ctx context.Context, f facts, q ask) {
	ordinary := priceOf(f, budget.Once(q.ordinary...), whole)
	a.giveBack(ctx, func(paid limit.Usage) bool {
		isPaid := func(charge limit.Budget) bool { return sameCounter(charge, paid.Budget) }
		return paid.Refundable && !slices.ContainsFunc(ordinary, isPaid)
	})
}
