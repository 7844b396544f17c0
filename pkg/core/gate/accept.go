package gate

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/weir/weir/pkg/core/catalog"
	"github.com/weir/weir/pkg/core/operation"
	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/limit"
	"github.com/weir/weir/pkg/wire/apierror"
)

// submitTrips follow a task's charge: its record, then its message.
const submitTrips = 2

// accept admits a write or a task: it reserves, charges, and then sends or queues.
func (a *admission) accept(ctx context.Context, f facts, q ask, call *catalog.Call) (facts, Outcome, error) {
	d, err := a.decide(ctx, f, q)
	if err != nil {
		return f, Outcome{}, err
	}
	f = d.facts
	// A batch that is merely too large goes on: it may repeat one that a higher limit once admitted, and
	// its caller must then not be told to split it. If it repeats none, its charge denies it.
	if d.denial != nil && makePlan(f, q.atOrdinaryPrice()).denial != nil {
		return a.decline(ctx, f, q, d.denial)
	}
	draft, err := a.draft(ctx, f, call)
	if err != nil {
		return f, Outcome{}, err
	}
	if draft.Key != "" {
		q.label = labelOf(draft)
	}
	q.recorded = draft.NeedsReservation() && !draft.Background
	switch {
	case d.refusal != nil:
		return a.overBudget(ctx, d, q, draft)
	case draft.NeedsReservation():
		return a.acceptReserved(ctx, f, q, draft)
	default:
		return a.acceptUnreserved(ctx, f, q, draft)
	}
}

// decline answers a request that will do nothing, at the ordinary price.
func (a *admission) decline(ctx context.Context, f facts, q ask, why error) (facts, Outcome, error) {
	f, err := a.charge(ctx, f, q.declinedBecause(why))
	return f, Outcome{}, err
}

// acceptUnreserved admits a plain REST write.
func (a *admission) acceptUnreserved(
	ctx context.Context, f facts, q ask, draft operation.Draft,
) (facts, Outcome, error) {
	var err error
	if f.olderThan(a.staleLimit()) {
		// A write that is about to be denied should not take a slot of its budget, even for a moment.
		f, err = a.charge(ctx, f, beforeCharge(f, q))
	}
	if err == nil {
		if err := a.awaitHealth(ctx, f, q, draft); err != nil {
			return a.holdBack(ctx, f, q, err)
		}
		q.readAhead = true // so that a steady writer never needs that round trip
		f, err = a.chargeInOrder(ctx, f, q)
	}
	if err == nil {
		f, err = a.confirm(ctx, f, *q.action)
	}
	if err != nil {
		a.giveBackAllButOrdinary(ctx, f, q)
		return f, Outcome{}, err
	}
	f.updateMembership(&draft, draft.Request.Site)
	draft.Charges = a.handOver(*q.action)
	record, result := a.Operations.RunUnreserved(ctx, draft)
	if err := result.Stopped(); err != nil {
		a.giveBack(ctx, isRefundable)
		return f, Outcome{}, err
	}
	outcome, err := written(record, result)
	return f, outcome, err
}

func (a *admission) acceptReserved(ctx context.Context, f facts, q ask, draft operation.Draft) (facts, Outcome, error) {
	beforeReserving := a.storageLeft
	var reservation *operation.Reservation
	f, err := a.charge(ctx, f, beforeCharge(f, q), func(ctx context.Context) (err error) {
		reservation, err = a.Operations.Reserve(ctx, draft)
		return err
	})
	if reservation == nil {
		return f, Outcome{}, err
	}
	switch {
	case err != nil:
		reservation.Release(ctx)
		return f, Outcome{}, err
	case reservation.Denial != nil:
		reservation.Release(ctx)
		return a.decline(ctx, f, q, reservation.Denial)
	case reservation.Earlier != nil:
		reservation.Release(ctx)
		return a.replay(ctx, f, q, reservation.Earlier)
	}
	if !draft.Background { // a task waits in the queue
		if err := a.awaitHealth(ctx, f, q, draft); err != nil {
			reservation.Release(ctx)
			return a.holdBack(ctx, f, q, err)
		}
	}

	beforeCharging := a.storageLeft
	var enlisting []storageCall
	if draft.Background {
		enlisting = append(enlisting, reservation.Enlist)
	}
	if draft.Counter == "" || !a.startByCharge(ctx, f, q, reservation) {
		f, err = a.chargeInOrder(ctx, f, q, enlisting...)
	}
	if err != nil {
		reservation.Release(ctx)
		return f, Outcome{}, err
	}
	f.updateMembership(reservation, draft.Request.Site)
	reservation.Paid(a.handOver(*q.action))
	if !draft.Background {
		return a.runReserved(ctx, f, q, reservation)
	}
	// A task whose storing is cut short may or may not run, so slow storage refuses it before that.
	pace := min(beforeReserving-beforeCharging, beforeCharging-a.storageLeft)
	if submitTrips*pace > a.storageLeft {
		a.abandon(ctx, reservation)
		return f, Outcome{}, apierror.StorageDown(fmt.Errorf("at %s a round trip, storage is too slow for a task", pace))
	}
	a.storageLeft += time.Duration(len(draft.Request.Body)>>20) * timing.StoragePerMiB
	outcome, err := a.submit(ctx, reservation)
	return f, outcome, err
}

// beforeCharge is what a write pays in the round trip before its charge. The address pays then,
// unless its item is the caller's too.
func beforeCharge(f facts, q ask) ask {
	if f.caller == nil {
		return q.only(nothing)
	}
	return q.only(addressOnly)
}

// chargeInOrder charges the caller's minute before any other item. Of many writes at once, only those
// that the minute admits then contend for the rest.
func (a *admission) chargeInOrder(ctx context.Context, f facts, q ask, others ...storageCall) (facts, error) {
	f, err := a.charge(ctx, f, q.only(minuteOnly), others...)
	if apierror.Is(err, apierror.TooManyRequests) {
		return f, a.longestRefusal(ctx, f, q, err)
	}
	if err != nil {
		return f, err
	}
	q.readAhead = false
	return a.charge(ctx, f, q)
}

// longestRefusal follows a refusal by the minute. A longer window may be used up too, and the caller
// should then be told to wait for that.
func (a *admission) longestRefusal(ctx context.Context, f facts, q ask, refusal error) error {
	longer := slices.DeleteFunc(makePlan(f, q).charges, func(b limit.Budget) bool {
		return b.Window == 0 || b.Limit == limit.Unlimited || b.Shadow
	})
	if len(longer) == 0 {
		return refusal
	}
	var read limit.Decision
	_ = a.roundTrip(ctx, func(ctx context.Context) (err error) { // without an answer, the first refusal stands
		read, err = a.Limiter.Peek(ctx, longer...)
		return err
	})
	return a.refuse(f, limit.Longest(a.refused, read.Refused))
}

// abandon undoes a paid reservation whose work will not happen.
func (a *admission) abandon(ctx context.Context, reservation *operation.Reservation) {
	reservation.Release(ctx)
	a.giveBack(ctx, isRefundable)
}
