package faults

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/pkg/core/operation"
	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/tests/harness"
)

// listed counts by the index. Asking for the task itself would do the sweeper's work.
func (f fixture) listed(state operation.State) int {
	f.t.Helper()
	entries, _, err := f.App.Operations.List(f.t.Context(), policy.MainSite, []string{string(state)}, "", 10)
	harness.Must(f.t, err)
	return len(entries)
}

func TestTheSweeperEndsWritesWhoseProcessDied(t *testing.T) {
	f := start(t, nil)
	_, message := f.intercepted("load", "{}")
	f.dieAt(storing(operation.Succeeded), func() { f.deliver(0, message) })
	f.dieAt(storing(operation.Succeeded), func() { f.client.At(f.URLs[1]).With("Idempotency-Key", "k").Post("/pay", "{}") })
	f.sweep()
	equal(t, "uncertain before their deadlines", f.listed(operation.Uncertain), 0)
	equal(t, "running tasks", f.listed(operation.Running), 1)

	f.Clock.Advance(overdue)
	f.sweep()
	equal(t, "uncertain", f.listed(operation.Uncertain), 2)
	equal(t, "slots", f.slots(), 0)
	equal(t, "message", f.take(f.QueueURL), "")
	equal(t, "arrivals", f.api.Count(), 2)
}

func TestTheSweeperEndsADeadWriteThatTheIndexListedLate(t *testing.T) {
	f := start(t, nil)
	f.dieAt(storing(operation.Succeeded), func() { f.client.At(f.URLs[1]).With("Idempotency-Key", "k").Post("/pay", "{}") })
	var scanned struct {
		Items []map[string]struct{ S string }
	}
	harness.Must(t, json.Unmarshal([]byte(f.Dynamo("Scan", "").Body), &scanned))
	marked := scanned.Items[slices.IndexFunc(scanned.Items, func(item map[string]struct{ S string }) bool {
		return strings.HasPrefix(item["by_outcome"].S, "limit#marks#")
	})]
	key := dynamo.Key{PK: marked["pk"].S, SK: marked["sk"].S}
	_, err := f.App.Table.Update(t.Context(), key, dynamo.Change{Remove: []string{"by_outcome"}})
	harness.Must(t, err)

	f.Clock.NextMinute()
	f.client.With("Idempotency-Key", "later").Post("/pay", "{}") // the sweeper moves on to this one
	f.Clock.Advance(overdue)
	f.sweep()
	_, err = f.App.Table.Update(t.Context(), key, dynamo.Change{Set: dynamo.Attrs{"by_outcome": marked["by_outcome"].S}})
	harness.Must(t, err)
	f.sweep()
	equal(t, "uncertain after the first pass", f.listed(operation.Uncertain), 0)

	f.Clock.Advance(timing.MarksListedLate)
	f.sweep()
	equal(t, "uncertain after the second", f.listed(operation.Uncertain), 1)
}

func TestTheSweeperQueuesAnInterruptedReadAgain(t *testing.T) {
	f := start(t, nil)
	task, message := f.intercepted("report", "{}")
	f.dieAt(storing(operation.Succeeded), func() { f.deliver(1, message) })
	f.Clock.Advance(overdue)
	f.sweep()
	f.sweep() // the index may lag behind the first
	f.Drain()
	equal(t, "state", f.record(task).State, operation.Succeeded)
	equal(t, "arrivals", f.api.Count(), 2)
	equal(t, "slots", f.slots(), 0)
}

func TestTheSweeperCancelsWhatNobodyApproved(t *testing.T) {
	f := start(t, nil)
	submit(t, f.client, "refund", "{}")
	f.Clock.Advance(time.Hour - time.Second)
	f.sweep()
	equal(t, "waiting", f.listed(operation.AwaitingApproval), 1)
	f.Clock.Advance(2 * time.Second)
	f.sweep()
	equal(t, "cancelled", f.listed(operation.Cancelled), 1)
}

func TestTheSweeperFreesASlotWithoutATask(t *testing.T) {
	f := start(t, nil)
	submit(t, f.client, "load", `{"n":1}`)
	f.dieAt(storing(operation.Queued), func() { f.client.Tool("load", `{"n":2}`) })
	f.sweep()
	equal(t, "slots while the record may be on its way", f.slots(), 2)
	f.Clock.Advance(time.Minute)
	f.sweep()
	equal(t, "slots", f.slots(), 1)
}

func TestTheSweeperWakesAWorkerOnceForTasksWithoutAMessage(t *testing.T) {
	f := start(t, nil)
	f.dieAt(sending, func() { f.client.At(f.URLs[1]).Tool("load", `{"n":1}`) })
	f.Clock.Advance(time.Second)
	f.intercepted("load", `{"n":2}`) // as when SQS moves it to the dead-letter queue
	f.Clock.Advance(time.Minute)
	f.sweep()
	message := f.take(f.QueueURL)
	equal(t, "a second message", f.take(f.QueueURL), "")
	f.deliver(0, message)
	equal(t, "arrivals", arrivals(f.api), `/load{"n":1} /load{"n":2}`)
}

func TestTheSweeperWakesNobodyWhileTheWorkerIsBusy(t *testing.T) {
	upstream := newStall()
	f := start(t, upstream.serve)
	_, running := f.intercepted("load", `{"n":1}`)
	f.intercepted("load", `{"n":2}`)
	upstream.during(t, func() { f.deliver(0, running) })
	f.Clock.Advance(50 * time.Second)
	f.sweep()
	equal(t, "a message", f.take(f.QueueURL), "")
}

func TestTheSweeperKeepsTheBodyOfAnUnsettledWrite(t *testing.T) {
	f := start(t, nil)
	task, message := f.intercepted("load", `{"text":"`+strings.Repeat("x", 20<<10)+`"}`)
	f.dieAt(storing(operation.Succeeded), func() { f.deliver(0, message) })
	f.Clock.Advance(overdue)
	chunk := dynamo.Key{PK: dynamo.Join("chunk", f.record(task).Sent.Name, "0")}
	f.Clock.Advance(f.Clock.Now().Truncate(time.Hour).Sub(f.Clock.Now()))
	for range 60 {
		f.Clock.Advance(24 * time.Hour)
		f.sweep()
		item, err := f.App.Table.Get(t.Context(), chunk)
		if harness.Must(t, err); item.Int(dynamo.AttrTTL) < f.Clock.Now().Add(7*24*time.Hour).Unix() {
			t.Fatalf("on %s the body would not last the seven days after a settlement", f.Clock.Now())
		}
	}
}
