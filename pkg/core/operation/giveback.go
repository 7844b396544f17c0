package operation

import (
	"context"
	"time"

	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/limit"
)

// Charge is what an operation has paid of one of the operator's budgets.
//
// What did not happen is given back by the one process whose write stores that outcome, and only if
// it is told so. A fault can therefore lose a give-back, but never double one.
type Charge struct {
	Budget string        `json:"budget"`
	Key    string        `json:"key"`
	Scope  string        `json:"scope"`
	Window time.Duration `json:"window,omitempty"`
	Start  time.Time     `json:"start"`
	Cost   int           `json:"cost"`
	Part   int           `json:"part,omitempty"`
	// Fixed is the part of Cost that pays for the call itself, and not for an amount in it.
	Fixed int `json:"fixed,omitempty"`
}

// ChargeOf describes a budget that was spent.
func ChargeOf(paid limit.Usage, fixed int) Charge {
	return Charge{
		Budget: paid.Name, Key: paid.Key, Scope: paid.Scope, Window: paid.Window, Start: paid.Start,
		Cost: paid.Cost, Part: paid.Part, Fixed: fixed,
	}
}

// neverReached reports whether the operation has ended without reaching its upstream.
func (r *Record) neverReached() bool {
	if r.Settlement != nil {
		return r.Settlement.By == settledByWeir
	}
	// A read that was interrupted is tried again, so an earlier attempt may have reached it.
	attempts := r.Attempts - r.Deferrals
	if r.State == Cancelled {
		return r.Write || attempts == 0
	}
	lastNotSent := r.State == Failed && (r.Attempts == 0 || r.Cause == Unreachable || r.Cause == NotAllowed)
	return lastNotSent && (r.Write || attempts <= 1)
}

// unspent returns what the operation's outcome gives back.
func (r *Record) unspent() (back []limit.Usage) {
	notApplied := r.Write && !r.Open() && !r.applied()
	for _, c := range r.Charges {
		cost := 0
		switch {
		case r.neverReached():
			cost = c.Cost
		case notApplied:
			cost = c.Cost - c.Fixed
		}
		if cost > 0 {
			budget := limit.Budget{Name: c.Budget, Key: c.Key, Scope: c.Scope, Window: c.Window, Cost: cost}
			back = append(back, limit.Usage{Budget: budget, Start: c.Start, Part: c.Part})
		}
	}
	return back
}

// refund must be called once, by whoever has concluded the operation.
func (e *Engine) refund(ctx context.Context, r *Record) {
	back := r.unspent()
	if len(back) == 0 {
		return
	}
	left := timing.Storage
	if deadline, ok := ctx.Deadline(); ok {
		left = max(time.Until(deadline), timing.GiveBack)
	}
	ctx, cancel := detach(ctx, left)
	defer cancel()
	if err := e.limiter.Refund(ctx, back...); err != nil {
		e.log.WarnContext(ctx, "a charge may not have been given back", "task_id", r.ID, "error", err)
	}
}

// Paid hands the reservation what its caller has paid. From then on the operation gives that back.
func (res *Reservation) Paid(charges []Charge) { res.record.Charges = charges }
