package limit_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/weir/weir/pkg/limit"
	"github.com/weir/weir/tests/faults/model"
)

var soon = limit.WithSplitting(limit.Splitting{Above: 3, Parts: 4})

func shared(limitOf, cost int) limit.Budget {
	return limit.Budget{Name: "crm", Key: "everyone", Limit: limitOf, Cost: cost, Spread: true, Refundable: true}
}

// fleet is some limiters on a modelled table, and their clock.
type fleet struct {
	storage   model.Shared
	instances []*limit.Limiter
	now       time.Time
	calls     atomic.Int32
}

func newFleet(n int, options ...limit.Option) *fleet {
	f := &fleet{now: time.Date(2030, 1, 2, 3, 4, 0, 0, time.UTC)}
	f.storage.Intercept(func(_ context.Context, _ string, apply func() error) error {
		f.calls.Add(1)
		return apply()
	})
	options = append(options, limit.WithClock(func() time.Time { return f.now }))
	for range n {
		f.instances = append(f.instances, limit.New(&f.storage, "weir", options...))
	}
	return f
}

// spend charges the budget that many times, on each instance in turn, and returns what was admitted.
func (f *fleet) spend(t *testing.T, times int, b limit.Budget) (admitted []limit.Usage) {
	t.Helper()
	for i := range times {
		admitted = append(admitted, allow(t, f.instances[i%len(f.instances)], b).Usage...)
	}
	return admitted
}

func TestASplitBudgetAdmitsExactlyItsLimitAndListsItsUse(t *testing.T) {
	w, instances := limiters(t, 4, soon)
	b := shared(61, 1)
	b.Window = 24 * time.Hour
	b.Owner = "all"
	var admitted, inParts atomic.Int32
	var callers sync.WaitGroup
	for _, l := range instances {
		callers.Go(func() {
			for range 25 {
				for _, usage := range allow(t, l, b).Usage {
					admitted.Add(1)
					inParts.Add(int32(min(usage.Part, 1)))
				}
			}
		})
	}
	callers.Wait()
	if admitted.Load() != 61 || inParts.Load() < 50 {
		t.Errorf("admitted %d, %d of them in parts; want 61, nearly all in parts", admitted.Load(), inParts.Load())
	}
	now := w.Clock.Now()
	peeked, peekErr := instances[0].Peek(t.Context(), b)
	history, historyErr := instances[0].History(t.Context(), now, b)
	owned, ownersErr := instances[0].Owners(t.Context(), b, now, now)
	if err := errors.Join(peekErr, historyErr, ownersErr); err != nil {
		t.Fatal(err)
	}
	if peeked.Usage[0].Used != 61 || len(history) != 1 || history[0].Used[0] != 61 || len(owned) != 1 || owned[0].Used != 61 {
		t.Errorf("Peek has %+v, History %+v and Owners %+v; want 61 in each", peeked.Usage, history, owned)
	}
}

// Each step has a limit and a cost of its own, as plans, overrides and amounts give.
func TestASplitBudgetDecidesAsOneCountWould(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		f := newFleet(3, soon)
		limits := []int{100 + random.IntN(900), 100 + random.IntN(900), 100 + random.IntN(900)}
		hourly := func(limitOf, cost int) limit.Budget {
			b := shared(limitOf, cost)
			b.Window = time.Hour
			return b
		}
		held := f.spend(t, 5, hourly(limits[0], 1))
		used := len(held)
		for step := range 150 {
			l := f.instances[random.IntN(3)]
			if i := random.IntN(len(held) + 1); random.IntN(5) == 0 && i < len(held) {
				if err := l.Refund(t.Context(), held[i]); err != nil {
					t.Fatal(err)
				}
				used -= held[i].Cost
				held = append(held[:i], held[i+1:]...)
				f.now = f.now.Add(4 * time.Second) // until the others see it
				continue
			}
			b := hourly(limits[random.IntN(3)], 1+random.IntN([]int{1, 10, 300}[random.IntN(3)]))
			b.Shadow = random.IntN(20) == 0
			decision := allow(t, l, b)
			if want := b.Shadow || used+b.Cost <= b.Limit; decision.Allowed() != want {
				t.Fatalf("seed %d, step %d: at a use of %d, %+v is allowed: %t", seed, step, used, b, !want)
			}
			if decision.Allowed() {
				used += b.Cost
				held = append(held, decision.Usage...)
			}
		}
	}
}

func TestABusyBudgetCostsOneCallToAdmitAndNoneToRefuse(t *testing.T) {
	f := newFleet(2)
	b := shared(5000, 1)
	if quiet := f.spend(t, 199, b); f.calls.Load() != 199 || quiet[198].Used != 199 || quiet[198].Part != 0 {
		t.Fatalf("199 charges took %d calls, and the last was %+v", f.calls.Load(), quiet[198])
	}
	f.spend(t, 801, b)
	f.calls.Store(0)
	busy := f.spend(t, 1000, b)
	if last := busy[999]; f.calls.Load() != 1000 || last.Part == 0 || last.Used < 1900 || last.Used > 2100 {
		t.Errorf("1,000 charges took %d calls, and the 2,000th was %+v", f.calls.Load(), last)
	}
	if rest := f.spend(t, 3010, b); len(rest) != 3000 {
		t.Errorf("admitted %d more, want 3000", len(rest))
	}
	f.calls.Store(0)
	if f.spend(t, 100, b); f.calls.Load() != 0 {
		t.Errorf("100 refusals took %d calls", f.calls.Load())
	}
}

func TestRaisingASpentSplitBudgetCostsAFewCallsBesideClosingItsParts(t *testing.T) {
	const parts, more = 32, 7
	f := newFleet(24, limit.WithSplitting(limit.Splitting{Above: 3, Parts: parts}))
	f.spend(t, 250, shared(200, 1))
	f.calls.Store(0)
	admitted := f.spend(t, 24, shared(200+more, 1))
	if calls := f.calls.Load(); len(admitted) != more || calls > parts+24*6 {
		t.Errorf("24 requests made %d calls and %d were admitted, want %d", calls, len(admitted), more)
	}
}

func TestABudgetThatIsSmallOrQuietIsNeverSplit(t *testing.T) {
	f := newFleet(2)
	if f.spend(t, 600, shared(600, 1)); f.calls.Load() != 600 {
		t.Errorf("a burst of 600 took %d calls", f.calls.Load())
	}
	f.calls.Store(0)
	monthly := shared(1_000_000, 1)
	monthly.Window = limit.Month
	for range 400 {
		f.spend(t, 2, monthly)
		f.now = f.now.Add(time.Minute)
	}
	if f.calls.Load() != 800 {
		t.Errorf("800 charges, two a minute, took %d calls", f.calls.Load())
	}
}

func TestABudgetThatHasCalmedDownIsOneCountAgain(t *testing.T) {
	f := newFleet(1)
	f.spend(t, 1000, shared(5000, 1))
	for minute, split := range []bool{true, false} {
		f.now = f.now.Add(time.Minute)
		if usage := f.spend(t, 1, shared(5000, 1))[0]; usage.Part > 0 != split {
			t.Errorf("%d minutes later, it is charged in part %d", minute+1, usage.Part)
		}
	}
}

func TestAKeyWithASplitBudgetIsStillAllOrNothing(t *testing.T) {
	f := newFleet(2, soon)
	large := limit.Budget{Name: "large", Key: "address", Limit: 100, Spread: true}
	small := limit.Budget{Name: "small", Key: "address", Limit: 1}
	f.spend(t, 10, large)
	allow(t, f.instances[0], large, small)
	if allow(t, f.instances[1], large, small).Allowed() {
		t.Error("the small budget admitted two")
	}
	if rest := f.spend(t, 100, large); len(rest) != 89 {
		t.Errorf("the large budget admitted %d more, want 89", len(rest))
	}
}

func TestNoRoomIsLostWhereverAChangeOfPlanIsCutShort(t *testing.T) {
	for cutAt := int32(1); ; cutAt++ {
		f := newFleet(2, soon)
		f.spend(t, 20, shared(100, 1))
		var calls atomic.Int32
		f.storage.Intercept(func(_ context.Context, _ string, apply func() error) error {
			if calls.Add(1) >= cutAt {
				return errors.New("the process is dead")
			}
			return apply()
		})
		if _, err := f.instances[0].Allow(t.Context(), shared(100, 60)); err == nil {
			if cutAt < 10 {
				t.Errorf("an amount above any part's room took only %d calls", cutAt)
			}
			return
		}
		f.storage.Intercept(nil)
		if rest := f.spend(t, 100, shared(100, 1)); len(rest) != 80 {
			t.Errorf("after a death at call %d, %d more were admitted; want 80", cutAt, len(rest))
		}
	}
}

func TestAThrottledBudgetMovesToItsParts(t *testing.T) {
	f := newFleet(1)
	var calls atomic.Int32
	f.storage.Intercept(func(_ context.Context, _ string, apply func() error) error {
		if calls.Add(1) == 1 {
			return &types.ProvisionedThroughputExceededException{}
		}
		return apply()
	})
	if admitted := f.spend(t, 60, shared(50, 1)); len(admitted) != 50 || admitted[0].Part == 0 {
		t.Errorf("admitted %d, the first in part %d", len(admitted), admitted[0].Part)
	}
}

func TestSmallChargesUseAllPartsAgainAfterALargeAmount(t *testing.T) {
	f := newFleet(1, soon)
	f.spend(t, 10, shared(100_000, 1))
	f.spend(t, 1, shared(100_000, 60_000))
	charges := map[int]int{}
	for _, usage := range f.spend(t, 100, shared(100_000, 1)) {
		charges[usage.Part]++
	}
	if len(charges) != 4 {
		t.Errorf("the charges went to the parts %v, want all four", charges)
	}
}
