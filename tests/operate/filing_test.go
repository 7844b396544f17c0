package operate_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/pkg/telemetry/activity"
	"github.com/weir/weir/tests/harness"
)

func TestAnEntryIsFoundByItsIDHoweverLongItsRequestTook(t *testing.T) {
	f := start(t, 1)
	log := activity.New(f.App.Table, f.Clock.Now)
	var ids []string
	for _, took := range []int{0, 400, 999, 1000, 1999, 2000, 2001, 25000, -1500} {
		id := activity.NewCorrelationID(f.Clock.Now().Add(-time.Duration(took) * time.Millisecond))
		harness.Must(t, log.Record(t.Context(), activity.Entry{Site: "main", Outcome: activity.Failed, CorrelationID: id}))
		ids = append(ids, id)
		f.Clock.Advance(1300 * time.Millisecond)
	}
	for range 2 {
		for i, id := range ids {
			equal(t, fmt.Sprint("entries with id ", i), len(f.logs("--id "+id)), 1)
			equal(t, fmt.Sprint("entries with short id ", i), len(f.logs("--id "+id[:8])) >= 1, true)
		}
		f.Clock.Advance(6 * 24 * time.Hour)
	}
}

func TestAnUncertainWriteIsFoundByItsIDForAsLongAsItIsKept(t *testing.T) {
	f := start(t, 1)
	entry := activity.Entry{
		Site: "main", Outcome: "uncertain", Operation: true, User: "ann",
		Time: f.Clock.Now(), CorrelationID: activity.NewCorrelationID(f.Clock.Now()),
	}
	f.file(entry)
	f.Clock.Advance(40 * 24 * time.Hour)
	equal(t, "entries", len(f.logs("--id "+entry.CorrelationID[:8])), 1)
}

func (f fixture) file(entry activity.Entry) activity.Entry {
	entry.ID = activity.NewID(entry)
	key, _ := activity.Home(entry.ID)
	if entry.Detail == "keyed" {
		entry.ID = "k" + entry.ID
		key.PK = "op#" + entry.ID
	}
	harness.Must(f.t, f.App.Table.Put(f.t.Context(), key, entry.Attrs(), nil))
	return entry
}

func TestEveryFilterPagesThroughAllShardsInOrder(t *testing.T) {
	f := start(t, 1)
	random := rand.New(rand.NewPCG(7, 7))
	pick := func(words string) string { return strings.Fields(words)[random.IntN(len(strings.Fields(words)))] }
	var all []activity.Entry
	for i := range 300 {
		f.Clock.Advance(time.Duration(random.IntN(2)) * time.Millisecond)
		entry := activity.Entry{
			Site: pick("main main main shop"), Outcome: pick("succeeded succeeded failed queued refused"),
			User: pick("ann ann bob"), Detail: pick("keyed plain"), Time: f.Clock.Now(),
			CorrelationID: activity.NewCorrelationID(f.Clock.Now()),
		}
		entry.Operation = entry.Outcome != activity.Refused
		if i > 200 { // a stretch that lies in one shard
			entry.CorrelationID = "same"
		}
		all = append(all, f.file(entry))
	}
	slices.SortFunc(all, func(a, b activity.Entry) int { return strings.Compare(a.SortKey(), b.SortKey()) })
	log := activity.New(f.App.Table, f.Clock.Now)
	for _, filter := range []activity.Filter{
		{}, {Caller: "ann"}, {Outcome: "succeeded"}, {Outcome: "failed"}, {Caller: "bob", Outcome: "queued"},
		{Operations: []string{"succeeded", "queued"}}, {Operations: []string{"failed", "queued"}},
	} {
		var want []string
		for _, e := range all {
			if e.Site == "main" && (filter.Caller == "" || filter.Caller == e.User) &&
				(filter.Outcome == "" || filter.Outcome == e.Outcome) &&
				(filter.Operations == nil || slices.Contains(filter.Operations, e.Outcome)) {
				want = append(want, e.ID)
			}
		}
		for _, filter.OldestFirst = range []bool{true, false} {
			filter.Site, filter.Limit = "main", 20+random.IntN(50)
			var got []string
			for range all {
				page, err := log.List(t.Context(), filter)
				harness.Must(t, err)
				for _, e := range page.Entries {
					got = append(got, e.ID)
				}
				if filter.Cursor = page.Next; page.Next == "" {
					break
				}
			}
			equal(t, fmt.Sprintf("%+v", filter), strings.Join(got, " "), strings.Join(want, " "))
			slices.Reverse(want)
		}
	}
}
