package queue_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/core/queue"
	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/tests/faults/model"
)

var noon = time.Date(2100, 1, 1, 12, 0, 0, 0, time.UTC)

type fixture struct {
	*queue.Queue
	t     *testing.T
	table *dynamo.Table
	now   time.Time
	tasks int
}

// newQueue has an SDK that sends every call twice.
func newQueue(t *testing.T) *fixture {
	storage := &model.Shared{}
	storage.Intercept(model.Resending)
	f := &fixture{t: t, now: noon, table: dynamo.New(storage, "weir")}
	f.Queue = queue.New(nil, "tasks.fifo", f.table, func() time.Time { return f.now })
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) look() *queue.View {
	view, err := f.LookAndRecount(f.t.Context())
	f.must(err)
	return view
}

// take returns an entry without a slot where the tally has no room.
func (f *fixture) take(owner string, bounds policy.Queue, allowance queue.Allowance) queue.Entry {
	f.tasks++
	slot := queue.NewSlot(fmt.Sprint("task-", f.tasks), owner, f.now)
	entry := queue.Entry{Slot: slot, Owner: slot.Owner(), Tenant: slot.Owner()}
	place, _, err := f.Take(f.t.Context(), entry, bounds, allowance)
	if errors.Is(err, queue.ErrNoRoom) {
		return queue.Entry{}
	}
	f.must(err)
	entry.Ticket = place.Ticket
	entry.Front = place.Front
	return entry
}

func TestTheTallyBoundsAllAndEachOwner(t *testing.T) {
	f := newQueue(t)
	bounds := policy.Queue{Capacity: 3, PerCaller: 2}
	var taken []queue.Slot
	for n, c := range []struct {
		owner string
		want  bool
	}{{"ann", true}, {"ann", true}, {"ann", false}, {"bob", true}, {"cy", false}} {
		entry := f.take(c.owner, bounds, queue.Allowance{})
		if got := entry.Slot != ""; got != c.want {
			t.Fatalf("slot %d is taken: %t", n, got)
		}
		if c.want {
			f.must(f.Enlist(t.Context(), entry))
			taken = append(taken, entry.Slot)
		}
	}
	for range 2 {
		f.must(f.Release(t.Context(), taken[0]))
	}
	if f.take("ann", bounds, queue.Allowance{}).Slot == "" {
		t.Error("a released slot made no room")
	}
	if f.take("cy", bounds, queue.Allowance{}).Slot != "" {
		t.Error("a slot that was released twice made room twice")
	}
	if slots := f.look().Slots(""); !slices.Equal(slots, taken[1:]) {
		t.Errorf("slots = %v, want %v", slots, taken[1:])
	}
}

// There are more owners than buckets, so many share one.
func TestEachOfManyOwnersGetsExactlyItsShare(t *testing.T) {
	f := newQueue(t)
	bounds := policy.Queue{Capacity: 1000, PerCaller: 1}
	shared := 0
	for n := range 250 {
		owner := fmt.Sprint("user", n)
		var allowance queue.Allowance
		entry := f.take(owner, bounds, allowance)
		if entry.Slot == "" {
			shared++
			allowance = f.look().Share(queue.Name(owner)).Allowance
			entry = f.take(owner, bounds, allowance)
		}
		if entry.Slot == "" || f.take(owner, bounds, allowance).Slot != "" {
			t.Fatalf("%s did not get exactly one slot", owner)
		}
		f.must(f.Enlist(t.Context(), entry))
	}
	if shared == 0 {
		t.Error("no owners shared a bucket")
	}
}

func TestManyReleasesAtOnceFreeExactlyTheirSlots(t *testing.T) {
	f := newQueue(t)
	var slots []queue.Slot
	for range 100 {
		entry := f.take("ann", policy.Queue{Capacity: 100, PerCaller: 100}, queue.Allowance{})
		f.must(f.Enlist(t.Context(), entry))
		slots = append(slots, entry.Slot)
	}
	var releases errgroup.Group
	for _, slot := range slots[:90] {
		releases.Go(func() error { return f.Release(t.Context(), slot) })
	}
	f.must(releases.Wait())
	if tally, _ := f.Tally(t.Context()); tally.Depth() != 10 {
		t.Errorf("the depth is %d, want 10", tally.Depth())
	}
}

func TestARecountKeepsASlotThatIsOnItsWayOnlyForItsLease(t *testing.T) {
	f := newQueue(t)
	bounds := policy.Queue{Capacity: 9, PerCaller: 9}
	f.take("cy", bounds, queue.Allowance{}) // the front, which is an entry and so has no lease
	f.take("ann", bounds, queue.Allowance{})
	if depth := f.look().Tally.Depth(); depth != 2 {
		t.Errorf("within the lease the depth is %d", depth)
	}
	f.now = f.now.Add(time.Minute)
	stale, err := f.Look(t.Context())
	f.must(err)
	f.take("bob", bounds, queue.Allowance{})
	for range 2 {
		_, err = f.Recount(t.Context(), stale)
		f.must(err)
	}
	if tally, _ := f.Tally(t.Context()); tally.Depth() != 2 {
		t.Errorf("the depth is %d, want only the front and the slot that was taken during the recount", tally.Depth())
	}
}

// Users are named for their tenants: a1 is of a.
func TestBeforeACallersNextTurnEachOtherHasAtMostOne(t *testing.T) {
	users := []string{"a1", "a2", "a3", "b1", "b2", "c", "d"}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		view := &queue.View{}
		passedBy := map[string][]string{} // who has had a turn while this tenant or user waited
		for n := range 200 {
			if user := users[random.IntN(1+random.IntN(len(users)))]; random.IntN(2) == 0 {
				slot := queue.NewSlot(fmt.Sprint(n), user, noon)
				view.Add(queue.Entry{Slot: slot, Ticket: int64(n), Owner: user, Tenant: user[:1]})
				continue
			}
			next, _ := view.Next(noon)
			if next == nil {
				continue
			}
			if first := view.Slots(next.Owner)[0]; first != next.Slot {
				t.Fatalf("seed %d: %s went before %s", seed, next.Slot, first)
			}
			waiting := map[string]string{}
			for _, entry := range view.Line {
				if entry.Tenant != next.Tenant {
					waiting[entry.Tenant] = next.Tenant
				} else if entry.Owner != next.Owner {
					waiting[entry.Owner] = next.Owner
				}
			}
			for waiter, served := range waiting {
				if slices.Contains(passedBy[waiter], served) {
					t.Fatalf("seed %d: %s waited for %s and %s", seed, waiter, strings.Join(passedBy[waiter], ", "), served)
				}
				passedBy[waiter] = append(passedBy[waiter], served)
			}
			delete(passedBy, next.Tenant)
			delete(passedBy, next.Owner)
			view.Seat(*next, queue.Seat{Owner: next.Owner}, 1)
			view.Board.Seats = nil
			view.Forget(next.Slot)
		}
	}
}
