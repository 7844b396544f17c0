package settings_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weir/weir/pkg/core/budget"
	"github.com/weir/weir/pkg/core/settings"
	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/wire/apierror"
	"github.com/weir/weir/tests/faults/model"
)

const site = policy.MainSite

type fixture struct {
	*settings.Store
	t       *testing.T
	storage model.Shared
	now     time.Time
}

func start(t *testing.T) *fixture {
	f := &fixture{t: t, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	f.Store = f.instance()
	return f
}

func (f *fixture) table() *dynamo.Table { return dynamo.New(&f.storage, "weir") }

func (f *fixture) instance() *settings.Store {
	limits := map[policy.Budget]policy.Limit{budget.Read: {N: 7}}
	p := &policy.Policy{Sites: map[string]*policy.Site{site: {
		Limits: limits, Plans: map[string]policy.Plan{"pro": {budget.Read: {N: 19}}},
	}}}
	return settings.New(f.table(), p, func() time.Time { return f.now })
}

func (f *fixture) must(_ any, err error) {
	f.t.Helper()
	if err != nil {
		f.t.Error(err)
	}
}

// stored is what a new instance would read.
func (f *fixture) stored() *settings.Snapshot {
	f.t.Helper()
	snapshot, err := f.instance().Refresh(f.t.Context(), site)
	if err != nil {
		f.t.Fatal(err)
	}
	return snapshot
}

// overrides reads them all, a few callers at a time.
func (f *fixture) overrides() (all []settings.Rule) {
	f.t.Helper()
	for after := ""; ; {
		rules, next, err := f.instance().Overrides(f.t.Context(), site, after, 3)
		f.must(nil, err)
		all = append(all, rules...)
		if next == "" {
			return all
		}
		after = next
	}
}

func (f *fixture) wantReads(who settings.Who, want int) {
	f.t.Helper()
	limits, err := f.instance().LimitsOf(f.t.Context(), site, who)
	f.must(nil, err)
	if got := limits.Limit(budget.Read); got.N != want {
		f.t.Errorf("%+v may read %v, want %d", who, got, want)
	}
}

func reads(n int, kind settings.Kind, name string) settings.Rule {
	return settings.Rule{Budget: budget.Read, Limit: policy.Limit{N: n}, Target: settings.Target{Kind: kind, Name: name}}
}

func TestTheMostSpecificRuleDecides(t *testing.T) {
	f := start(t)
	who := settings.Who{IP: netip.MustParseAddr("203.0.113.9"), User: "ann", Key: "k", Client: "c", Tenant: "t"}
	temporary := reads(15, settings.ForEveryone, "")
	temporary.Expires = f.now.Add(time.Hour)
	rules := []settings.Rule{
		reads(11, settings.ForKey, "k"), reads(12, settings.ForUser, "ann"), reads(13, settings.ForClient, "c"),
		reads(18, settings.ForTenant, "t"), reads(14, settings.ForRange, "203.0.113.9"), reads(17, settings.ForRange, "203.0.0.0/16"),
		temporary, reads(16, settings.ForEveryone, ""),
	}
	for i := range rules {
		f.must(f.Set(t.Context(), site, rules[len(rules)-1-i]))
	}
	f.wantReads(settings.Who{User: "bob"}, 15)
	for _, rule := range rules {
		f.wantReads(who, rule.Limit.N)
		f.must(f.Unset(t.Context(), site, rule.Budget, rule.Target, anyRule))
	}
	f.wantReads(who, 7)
}

func TestAPlanRanksBetweenATemporaryLimitAndTheLiveOne(t *testing.T) {
	f := start(t)
	pro := settings.Who{User: "ann", Plan: "pro"}
	f.must(f.Set(t.Context(), site, reads(16, settings.ForEveryone, "")))
	f.wantReads(pro, 19)
	f.wantReads(settings.Who{User: "bob"}, 16)
	temporary := reads(15, settings.ForEveryone, "")
	temporary.Expires = f.now.Add(time.Hour)
	f.must(f.Set(t.Context(), site, temporary))
	f.wantReads(pro, 15)
	f.now = temporary.Expires
	f.wantReads(pro, 19)
}

func TestConcurrentChangesOfOneCallerAreAllKept(t *testing.T) {
	f := start(t)
	var changes sync.WaitGroup
	budgets := []policy.Budget{budget.Read, budget.Write, budget.Money, budget.Catalog, budget.Submit, budget.Status}
	for _, name := range budgets {
		for _, kind := range []settings.Kind{settings.ForUser, settings.ForTenant} {
			rule := reads(1, kind, "ann")
			rule.Budget = name
			changes.Go(func() { f.must(f.instance().Set(t.Context(), site, rule)) })
		}
	}
	changes.Wait()
	if kept := len(f.overrides()); kept != 2*len(budgets) {
		t.Errorf("%d of %d changes were kept", kept, 2*len(budgets))
	}
	f.wantReads(settings.Who{User: "ann"}, 1)
	f.wantReads(settings.Who{Tenant: "ann"}, 1)
}

func TestOverridesOfTheFirstReleaseHoldUntilReplacedOrRemoved(t *testing.T) {
	f := start(t)
	const document = `{"rules":[{"budget":"read","for":{"kind":"user","name":"ann"},"limit":{"n":1}},` +
		`{"budget":"read","for":{"kind":"user","name":"bob"},"limit":{"n":2}},` +
		`{"budget":"read","for":{"kind":"key","name":"k"},"limit":{"n":3}}]}`
	old := dynamo.Attrs{"v": 1, "revision": 3, "change_id": "OLD", "document": document}
	f.must(nil, f.table().Put(t.Context(), dynamo.Key{PK: "settings#main"}, old, nil))
	f.wantReads(settings.Who{User: "ann"}, 1)

	f.must(f.Set(t.Context(), site, reads(4, settings.ForUser, "ann")))
	f.wantReads(settings.Who{User: "ann"}, 4)
	f.wantReads(settings.Who{User: "ann", Key: "k"}, 3)
	if listed := f.overrides(); len(listed) != 3 {
		t.Errorf("listed %v", listed)
	}
	for _, name := range []string{"ann", "bob"} {
		f.must(f.Unset(t.Context(), site, budget.Read, settings.Target{Kind: settings.ForUser, Name: name}, anyRule))
		f.wantReads(settings.Who{User: name}, 7)
	}
}

func TestAnOverrideEndsAtItsExpiry(t *testing.T) {
	f := start(t)
	rule := reads(1, settings.ForUser, "ann")
	rule.Expires = f.now.Add(time.Minute)
	f.must(f.Set(t.Context(), site, rule))
	f.wantReads(settings.Who{User: "ann"}, 1)
	f.now = rule.Expires
	f.wantReads(settings.Who{User: "ann"}, 7)
}

func TestConcurrentChangesAreAllKept(t *testing.T) {
	f := start(t)
	const operators = 20
	var changes, firstReads sync.WaitGroup
	firstReads.Add(operators)
	f.storage.Intercept(func(_ context.Context, operation string, apply func() error) error {
		err := apply()
		if operation == "GetItem" { // all start from the same revision
			firstReads.Done()
			firstReads.Wait()
		}
		return err
	})
	for n := range operators {
		changes.Go(func() {
			f.must(f.instance().Set(t.Context(), site, reads(n, settings.ForRange, fmt.Sprint("192.0.2.", n))))
		})
	}
	changes.Wait()
	f.storage.Intercept(nil)
	if kept := len(f.overrides()); kept != operators {
		t.Errorf("%d of %d changes were kept", kept, operators)
	}
}

func TestAResentChangeIsMadeOnce(t *testing.T) {
	f := start(t)
	temporary := reads(2, settings.ForEveryone, "")
	temporary.Expires = f.now.Add(time.Hour)
	f.storage.Intercept(model.Resending)
	f.must(f.Set(t.Context(), site, reads(1, settings.ForEveryone, "")))
	f.must(f.Set(t.Context(), site, temporary))
	f.must(f.Unset(t.Context(), site, budget.Read, settings.Target{}, anyRule))
	f.wantReads(settings.Who{}, 1)
}

func TestFreshnessCountsFromTheStartOfAReadThatSucceeded(t *testing.T) {
	f := start(t)
	wantFresh := func(want time.Duration) {
		t.Helper()
		if _, fresh := f.Cached(site); fresh != want {
			t.Errorf("fresh for %v, want %v", fresh, want)
		}
	}
	wantFresh(0)
	f.storage.Intercept(func(_ context.Context, _ string, apply func() error) error {
		f.now = f.now.Add(time.Second)
		return apply()
	})
	f.must(f.Refresh(t.Context(), site))
	wantFresh(timing.Fresh - time.Second)

	f.now = f.now.Add(timing.Fresh)
	down := errors.New("down")
	f.storage.Intercept(func(context.Context, string, func() error) error { return down })
	if _, err := f.Refresh(t.Context(), site); !errors.Is(err, down) {
		t.Errorf("got %v", err)
	}
	wantFresh(0)
}

func TestASlowReadDoesNotUndoALaterChange(t *testing.T) {
	f := start(t)
	f.storage.Intercept(func(_ context.Context, _ string, apply func() error) error {
		err := apply()
		f.storage.Intercept(nil)
		f.must(f.SetGate(t.Context(), site, settings.Gate{Closed: true}))
		return err
	})
	f.must(f.Refresh(t.Context(), site))
	if snapshot, _ := f.Cached(site); snapshot.WritesOpen() {
		t.Error("the gate is open again")
	}
}

func TestTheItemKeepsTheFormatOfTheFirstRelease(t *testing.T) {
	f := start(t)
	key := dynamo.Key{PK: "settings#main"}
	old := dynamo.Attrs{"v": 1, "revision": 41, "change_id": "OLD", "document": `{"gate":{"closed":true}}`}
	f.must(nil, f.table().Put(t.Context(), key, old, nil))
	f.must(f.Set(t.Context(), site, reads(1, settings.ForEveryone, "")))
	item, err := f.table().Get(t.Context(), key)
	if err != nil || item.Int("revision") != 42 || item.String("change_id") == "OLD" || f.stored().WritesOpen() {
		t.Errorf("stored %s at revision %d (%v)", item.String("document"), item.Int("revision"), err)
	}
}

func TestABadRuleIsRefusedWithItsCause(t *testing.T) {
	f := start(t)
	for cause, spoil := range map[string]func(*settings.Rule){
		"no budget":      func(r *settings.Rule) { r.Budget = "reed" },
		"counted per IP": func(r *settings.Rule) { r.Budget = budget.IP },
		"Name the user":  func(r *settings.Rule) { r.Target.Name = "" },
		"has passed":     func(r *settings.Rule) { r.Expires = f.now },
		"one line":       func(r *settings.Rule) { r.Reason = "a\nb" },
		"per /64":        func(r *settings.Rule) { r.Target = settings.Target{Kind: settings.ForRange, Name: "2001:db8::/80"} },
	} {
		rule := reads(1, settings.ForUser, "ann")
		spoil(&rule)
		_, err := f.Set(t.Context(), site, rule)
		if !apierror.Is(err, apierror.Unprocessable) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
	if kept := f.overrides(); len(kept) > 0 {
		t.Errorf("stored %v", kept)
	}
}

func TestACallersOwnOverrideOpensNoGapInTheFence(t *testing.T) {
	f := start(t)
	key := dynamo.Key{PK: "settings#main"}
	const document = `{"rules":[{"budget":"write","for":{"kind":"user","name":"ann"},"limit":{"n":50}}]}`
	f.must(nil, f.table().Put(t.Context(), key, dynamo.Attrs{"v": 1, "revision": 1, "document": document}, nil))
	f.must(nil, f.FenceFormerInstances(t.Context(), site))
	for _, name := range []string{"ann", "bob"} {
		rule := reads(90, settings.ForUser, name)
		rule.Budget = budget.Write
		f.must(f.Set(t.Context(), site, rule))
	}
	item, err := f.table().Get(t.Context(), key)
	var stored struct{ Rules []settings.Rule }
	f.must(nil, errors.Join(err, json.Unmarshal([]byte(item.String("document")), &stored)))
	writes := slices.DeleteFunc(stored.Rules, func(rule settings.Rule) bool { return rule.Budget != budget.Write })
	if len(writes) != 1 || writes[0].Target != (settings.Target{}) || writes[0].Limit != (policy.Limit{}) {
		t.Errorf("the first release would go by %v", writes)
	}
}

func anyRule(settings.Rule) bool { return true }
