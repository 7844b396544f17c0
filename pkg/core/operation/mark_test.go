package operation

import (
	"context"
	"testing"
	"time"

	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/limit"
	"github.com/weir/weir/pkg/upstream"
)

var writeBudget = limit.Budget{Name: "write", Key: "ann", Limit: 20}

type succeeding struct{}

func (succeeding) Send(context.Context, *upstream.Request) upstream.Result {
	return upstream.Result{Verdict: upstream.Applied, Response: &upstream.Response{Status: 200}}
}

// forMarked is forKeyedAndUnkeyed for a payment that its charge can start.
func forMarked(t *testing.T, test func(*payments)) {
	forKeyedAndUnkeyed(t, func(p *payments) {
		p.draft.Counter = writeBudget.Key
		p.draft.DuplicateWindow = time.Minute
		p.first.sender = succeeding{}
		test(p)
	})
}

func (p *payments) startByCharge(res *Reservation) {
	p.t.Helper()
	paid := res.StartPaying(p.t.Context(), writeBudget).Allowed()
	if err := res.Start(p.t.Context()); !paid || err != nil {
		p.t.Fatalf("paid is %t, with the error %v", paid, err)
	}
}

// delayed keeps the work's write of that kind from storage, and returns it.
func (p *payments) delayed(operation string, work func()) (apply func() error) {
	p.storage.Intercept(func(_ context.Context, called string, call func() error) error {
		if called != operation {
			return call()
		}
		apply = call
		return context.DeadlineExceeded
	})
	defer p.storage.Intercept(nil)
	work()
	return apply
}

func TestAChargeThatComesAfterTheFenceStartsNothing(t *testing.T) {
	forMarked(t, func(p *payments) {
		res := p.reserve(p.first)
		ahead := p.now.Add(timing.Lease) // the holder's clock still leaves it time
		p.second = newEngine(&p.storage, &ahead, nil)
		if !p.passes() {
			p.t.Fatal("an unpaid reservation holds its repeat after its lease")
		}
		if res.StartPaying(p.t.Context(), writeBudget).Allowed() || res.Start(p.t.Context()) == nil {
			p.t.Error("it was started after its repeat had passed")
		}
	})
}

func TestAMarkedWriteIsRunningToOthersAndThenUncertain(t *testing.T) {
	forMarked(t, func(p *payments) {
		res := p.reserve(p.first)
		p.startByCharge(res)
		lost := res.run.LostAt()
		for _, at := range []time.Time{p.now, p.now.Add(timing.Lease), lost, lost.Add(time.Millisecond)} {
			p.now = at
			want := Running
			if at.After(lost) {
				want = Uncertain
			}
			if r, err := p.second.Get(p.t.Context(), res.record.ID); r == nil || r.State != want || p.passes() {
				p.t.Fatalf("after %s it is %+v, %v; want it %s, and its repeat held", at.Sub(noon), r, err, want)
			}
		}
	})
}

func TestAReservationThatMayBeMarkedNeverExpires(t *testing.T) {
	forMarked(t, func(p *payments) {
		res := p.reserve(p.first)
		p.startByCharge(res)
		p.now = p.now.Add(2 * limit.MarksKept)
		p.storage.Expire(p.now)
		if r, err := p.second.Get(p.t.Context(), res.record.ID); r == nil || !r.Unsettled() {
			p.t.Errorf("it is %+v, %v; want it uncertain", r, err)
		}
	})
}

func TestAWriteThatEndsWhileAnotherLooksForItsMarkStillHolds(t *testing.T) {
	forMarked(t, func(p *payments) {
		res := p.reserve(p.first)
		p.startByCharge(res)
		seen, err := p.second.load(p.t.Context(), res.record.ID)
		if err != nil {
			p.t.Fatal(err)
		}
		res.Run(p.t.Context())
		p.draft.Key, p.draft.Fingerprint = "another", "another"
		p.startByCharge(p.reserve(p.first)) // which drops the first one's mark
		p.now = p.now.Add(timing.Lease)
		if r, err := p.second.enforceDeadline(p.t.Context(), seen); r == nil || r.State != Succeeded {
			p.t.Errorf("it is %+v, %v; want it succeeded", r, err)
		}
	})
}

func TestAWithdrawalFencesAMarkThatIsStillOnItsWay(t *testing.T) {
	forMarked(t, func(p *payments) {
		var reserving func() error
		p.storage.Intercept(func(_ context.Context, operation string, apply func() error) error {
			if operation == "PutItem" {
				reserving = apply // as a first attempt that the SDK's second has overtaken
			}
			return apply()
		})
		res := p.reserve(p.first)
		charging := p.delayed("UpdateItem", func() { res.StartPaying(p.t.Context(), writeBudget) })
		res.Release(p.t.Context())
		if charging() != nil || reserving() == nil {
			p.t.Error("the late charge was refused, or the late reservation was not")
		}
		p.now = p.now.Add(time.Minute)
		if !p.passes() {
			p.t.Error("the payment is held")
		}
	})
}

func TestAWriteThatWasFoundMarkedCanStillBeWithdrawn(t *testing.T) {
	forMarked(t, func(p *payments) {
		res := p.reserve(p.first)
		p.startByCharge(res)
		p.now = p.now.Add(timing.Lease)
		if p.passes() {
			p.t.Fatal("a running write does not hold its repeat")
		}
		res.Release(p.t.Context())
		if !p.passes() {
			p.t.Error("the payment is held")
		}
	})
}

func TestALateStartHasItsWholeTimeout(t *testing.T) {
	forMarked(t, func(p *payments) {
		res := p.reserve(p.first)
		p.now = p.now.Add(timing.OwnLease - time.Second)
		if err := res.Start(p.t.Context()); err != nil || res.run.Deadline.Sub(p.now) < p.draft.Timeout {
			p.t.Errorf("Start gave %v and %+v", err, res.run)
		}
	})
}

func TestAMarkStaysWhileItsOutcomeIsNotStored(t *testing.T) {
	forMarked(t, func(p *payments) {
		next := p.draft
		next.Key, next.Fingerprint = "another", "another"
		later, err := p.first.Reserve(p.t.Context(), next)
		if err != nil {
			p.t.Fatal(err)
		}
		res := p.reserve(p.first)
		p.startByCharge(res)
		p.delayed("PutItem", func() { res.Run(p.t.Context()) })
		p.startByCharge(later)
		p.now = p.now.Add(timing.Lease)
		if p.passes() {
			p.t.Error("a write that was sent does not hold its repeat")
		}
	})
}

func TestAReservationThatArrivesAgainAfterItsEndRevivesNothing(t *testing.T) {
	forMarked(t, func(p *payments) {
		if p.draft.Key == "" {
			return // only a key's item is ever vacated
		}
		ctx := p.t.Context()
		res := p.reserve(p.first)
		resent := res.record
		p.startByCharge(res)
		res.Release(ctx)
		p.reserve(p.second).Release(ctx) // this moves the first to its archive, and vacates the key
		if err := p.first.table.Put(ctx, resent.key(), resent.attrs(), revisionIs("")); err != nil {
			p.t.Fatal(err)
		}
		p.now = p.now.Add(time.Hour)
		if r, err := p.second.Get(ctx, resent.ID); err != nil || r == nil || r.State != Cancelled {
			p.t.Errorf("it is %+v, with the error %v; want it cancelled", r, err)
		}
	})
}
