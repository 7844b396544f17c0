package limit

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/tests/faults/model"
)

// marking is a table, a clock, and one key's budget.
type marking struct {
	t       *testing.T
	storage model.Shared
	now     time.Time
	budget  Budget
}

func newMarking(t *testing.T) *marking {
	noon := time.Date(2100, 1, 1, 12, 0, 0, 0, time.UTC)
	return &marking{t: t, now: noon, budget: Budget{Name: "write", Key: "ann", Limit: 100_000}}
}

func (m *marking) instance() *Limiter {
	return New(&m.storage, "weir", WithClock(func() time.Time { return m.now }))
}

// mark has the longest name that is allowed.
func (m *marking) mark(n int) Mark {
	return Mark{Key: m.budget.Key, At: m.now, Name: fmt.Sprintf("%035d", n)}
}

func (m *marking) sets(l *Limiter, mark Mark, budgets ...Budget) bool {
	m.t.Helper()
	decision, err := l.AllowMarked(m.t.Context(), mark, append(budgets, m.budget)...)
	m.must(err)
	return decision.Allowed()
}

func (m *marking) item(mark Mark) dynamo.Item {
	m.t.Helper()
	item, err := m.instance().table.Get(m.t.Context(), mark.counter().key)
	m.must(err)
	return item
}

func (m *marking) fence(mark Mark) bool {
	m.t.Helper()
	set, err := m.instance().Fence(m.t.Context(), mark)
	m.must(err)
	return set
}

func (m *marking) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

func TestAFenceKeepsOutLaterMarksButNotCharges(t *testing.T) {
	m := newMarking(t)
	l := m.instance()
	early, late := m.mark(1), m.mark(2)
	if !m.sets(l, early) || m.fence(late) || !m.fence(early) {
		t.Fatal("the fence does not tell the mark that was set from the one that was not")
	}
	l.EndMark(early)
	if m.sets(l, late) || m.fence(late) {
		t.Error("a mark was set after its fence")
	}
	decision, err := l.Allow(t.Context(), m.budget)
	if err != nil || !decision.Allowed() || decision.Usage[0].Used != 2 {
		t.Errorf("the second charge is %+v, %v", decision, err)
	}
}

func TestAMarkIsSetOnlyWithAllOfItsCharges(t *testing.T) {
	m := newMarking(t)
	m.budget.Limit = 1
	if m.sets(m.instance(), m.mark(1), Budget{Name: "all", Key: "everyone", Limit: 5}) {
		t.Error("it was set although another item had yet to admit")
	}
	if !m.sets(m.instance(), m.mark(2), Budget{Name: "off", Key: "everyone", Limit: Unlimited}) {
		t.Error("a budget that is off kept it from being set")
	}
	if m.sets(m.instance(), m.mark(3)) || m.fence(m.mark(3)) || m.fence(m.mark(1)) {
		t.Error("it was set without its charge")
	}
}

func TestAMarkOutlastsItsCountsAndThenCountsAsSet(t *testing.T) {
	m := newMarking(t)
	set, unset := m.mark(1), m.mark(2)
	m.sets(m.instance(), set)
	_, err := m.instance().Allow(t.Context(), m.budget)
	m.must(err)
	m.now = m.now.Add(MarksKept + time.Minute)
	if expires := m.item(set).Int(dynamo.AttrTTL); expires < m.now.Add(time.Hour).Unix() {
		t.Errorf("after an ordinary charge it expires at %s", time.Unix(expires, 0))
	}
	if m.fence(unset) {
		t.Error("a mark counts as set while its item is kept")
	}
	m.now = m.now.Add(time.Second)
	if !m.fence(unset) {
		t.Error("a mark counts as not set although its item may have expired")
	}
}

func TestTheFullestItemIsOneWriteUnit(t *testing.T) {
	m := newMarking(t)
	var others []Budget
	for i := range 7 {
		others = append(others, Budget{Name: fmt.Sprint(i), Key: m.budget.Key, Limit: 100_000})
	}
	marks := 0
	l := m.instance()
	for i := range 200 {
		m.budget.Label = fmt.Sprintf("%05d", i)
		if m.sets(m.instance(), m.mark(i), others...) { // a new instance does not know that it is full
			marks++
		}
		_, err := l.Allow(t.Context(), append(others, m.budget)...)
		m.must(err)
	}
	if size := model.Size(m.item(m.mark(0))); marks != maxMarks || size > 1024 {
		t.Errorf("it took %d marks, and has %d bytes", marks, size)
	}
}

func TestEndedMarksMakeRoom(t *testing.T) {
	m := newMarking(t)
	l := m.instance()
	for i := range 100 {
		if !m.sets(l, m.mark(i)) {
			t.Fatalf("no room for mark %d", i)
		}
		if i >= maxMarks-1 { // the first ones go on
			l.EndMark(m.mark(i))
		}
	}
	if !m.fence(m.mark(0)) || m.fence(m.mark(98)) {
		t.Error("an unfinished mark was dropped, or an ended one was not")
	}
}

func TestEachMarkOfAnEndedMinuteIsFollowedOnceAndInBatches(t *testing.T) {
	const callers = 6000 // more than a page in each shard
	m := newMarking(t)
	l := m.instance()
	for i := range callers {
		m.budget.Key = fmt.Sprint("user", i)
		m.sets(l, m.mark(i))
	}
	var mu sync.Mutex
	var calls int
	m.storage.Intercept(func(_ context.Context, _ string, apply func() error) error {
		mu.Lock()
		defer mu.Unlock()
		calls++
		return apply()
	})
	follow := func(ended time.Time, failure error) (all []string, err error) {
		calls = 0
		err = m.instance().FollowMarks(t.Context(), []time.Time{ended}, func(names []string) error {
			mu.Lock()
			defer mu.Unlock()
			all = append(all, names...)
			return failure
		})
		slices.Sort(all)
		return all, err
	}
	end := m.now.Add(time.Minute)
	if names, err := follow(end.Add(-time.Second), nil); len(names) > 0 || err != nil {
		t.Errorf("before the minute's end: %d marks, %v", len(names), err)
	}
	if _, err := follow(end, context.Canceled); err == nil {
		t.Error("a failed visit is not reported")
	}
	names, err := follow(end, nil)
	if len(names) != callers || len(slices.Compact(names)) != callers || err != nil || calls > callers/30 {
		t.Errorf("%d marks in %d calls, %v", len(names), calls, err)
	}
	if names, err := follow(end, nil); len(names) > 0 || err != nil || calls != 1+markShards {
		t.Errorf("a second time: %d marks in %d calls, %v", len(names), calls, err)
	}
}
