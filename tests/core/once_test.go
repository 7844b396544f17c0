package core

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weir/weir/pkg/admin"
	"github.com/weir/weir/tests/harness"
)

func operator(t *testing.T, f fixture) *admin.Admin {
	t.Helper()
	a, err := admin.New(f.App.Services, "main", admin.Actor{Name: "operator"})
	harness.Must(t, err)
	return a
}

func settle(t *testing.T, f fixture, task string, applied bool) {
	t.Helper()
	_, err := operator(t, f).Settle(t.Context(), task, applied, "")
	harness.Must(t, err)
}

func uncertainTask(t *testing.T, f fixture) string {
	t.Helper()
	entries, _, err := f.App.Operations.List(t.Context(), "main", []string{"uncertain"}, "", 10)
	if err != nil || len(entries) != 1 {
		t.Fatalf("uncertain writes = %v, %v; want one", entries, err)
	}
	return entries[0].ID
}

func counting() http.HandlerFunc {
	var n atomic.Int32
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"call":%d}`, n.Add(1))
	}
}

func silent(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func TestARepeatGetsTheStoredResponse(t *testing.T) {
	f := start(t, harness.Options{Instances: 2, Policy: "limits: {money: 1}"}, counting())
	keyed := f.client.With("Idempotency-Key", "order 1")
	equal(t, "Idempotent-Replayed", passed(t, keyed.Post("/pay?a=1", "{}")).Header.Get("Idempotent-Replayed"), "")
	for _, url := range f.URLs { // with money used up, known or not
		repeat := passed(t, keyed.At(url).Post("/pay?a=1", "{}"))
		equal(t, "body", repeat.Body, `{"call":1}`)
		equal(t, "Idempotent-Replayed", repeat.Header.Get("Idempotent-Replayed"), "true")
	}
	for _, other := range [][2]string{{"/pay?a=2", "{}"}, {"/pay?a=1", "{ }"}, {"/items?a=1", "{}"}} {
		status(t, keyed.Post(other[0], other[1]), http.StatusUnprocessableEntity)
	}
	equal(t, "write left", left(t, f.client, "write"), 19)
	equal(t, "read left", left(t, f.client, "read"), 115)

	equal(t, "another caller's body", f.Client(f.Key("bob")).With("Idempotency-Key", "order 1").Post("/pay?a=1", "{}").Body, `{"call":2}`)
	sent := f.api.Received()
	if first, second := sent[0].Header.Get("Idempotency-Key"), sent[1].Header.Get("Idempotency-Key"); first == "" || first == second || first == "order 1" {
		t.Errorf("the upstream saw the keys %q and %q", first, second)
	}
	f.Clock.Advance(24*time.Hour - time.Second)
	equal(t, "body", keyed.Post("/pay?a=1", "{}").Body, `{"call":1}`)
	f.Clock.Advance(time.Second)
	equal(t, "body after 24 hours", keyed.Post("/pay?a=1", "{}").Body, `{"call":3}`)
}

func TestARepeatGetsAHeaderThatIsNotUTF8AsTheFirstDid(t *testing.T) {
	f := start(t, harness.Options{}, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("X-Name", "caf\xe9") })
	keyed := f.client.With("Idempotency-Key", "k")
	first := passed(t, keyed.Post("/pay", "{}")).Header.Get("X-Name")
	equal(t, "the first's header", first, "caf\xe9")
	equal(t, "the repeat's", passed(t, keyed.Post("/pay", "{}")).Header.Get("X-Name"), first)
	equal(t, "upstream calls", f.api.Count(), 1)
}

func TestOfManyWithOneKeyOneIsSent(t *testing.T) {
	finish := make(chan struct{})
	f := start(t, harness.Options{Instances: 4}, func(http.ResponseWriter, *http.Request) { <-finish })
	var answered atomic.Int32
	statuses := map[int]int{}
	for _, reply := range f.atOnce(f.client.With("Idempotency-Key", "k"), 16, func(c harness.Client, _ int) harness.Reply {
		defer func() {
			if answered.Add(1) == 15 {
				close(finish)
			}
		}()
		return c.Post("/pay", "{}")
	}) {
		if statuses[reply.Status]++; reply.Status == http.StatusConflict {
			equal(t, "Retry-After", reply.Header.Get("Retry-After"), "1")
		}
	}
	equal(t, "statuses", fmt.Sprint(statuses), "map[200:1 409:15]")
	equal(t, "money left", left(t, f.client, "money"), 9)
}

func TestWhatDidNotRunLeavesItsKeyUnused(t *testing.T) {
	var busy atomic.Bool
	f := start(t, harness.Options{Instances: 2, Policy: "limits: {money: 2}"}, func(w http.ResponseWriter, _ *http.Request) {
		if busy.Swap(false) {
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	keyed := f.client.With("Idempotency-Key", "k")
	passed(t, f.client.Post("/pay", "{}"))
	busy.Store(true)
	status(t, keyed.Post("/pay", "{}"), http.StatusTooManyRequests)
	for _, url := range f.URLs {
		equal(t, "refused by", keyed.At(url).Post("/pay", "{}").RefusedBy(), "money")
	}
	f.Clock.NextMinute()
	equal(t, "Idempotent-Replayed", passed(t, keyed.Post("/pay", "{}")).Header.Get("Idempotent-Replayed"), "")
	equal(t, "upstream calls", f.api.Count(), 3)

	f.api.Close()
	f.Clock.NextMinute()
	unreachable := f.client.At(f.AddInstance()).With("Idempotency-Key", "k2")
	contains(t, status(t, unreachable.Post("/items", "{}"), http.StatusBadGateway).Body, "Nothing was sent")
	status(t, unreachable.Post("/items", `{"other":1}`), http.StatusBadGateway) // not a 422
}

func TestAnUnansweredWriteIsUncertainUntilSettled(t *testing.T) {
	t.Parallel()
	f := start(t, harness.Options{}, silent)
	keyed := f.client.With("Idempotency-Key", "k")
	for range 2 {
		equal(t, "error", status(t, keyed.Post("/hasty", "{}"), http.StatusGatewayTimeout).String("error"), "UncertainOutcomeError")
		f.Clock.Advance(48 * time.Hour)
	}
	equal(t, "upstream calls", f.api.Count(), 1)
	first := uncertainTask(t, f)
	settle(t, f, first, false)
	status(t, keyed.Post("/hasty", "{}"), http.StatusGatewayTimeout)
	equal(t, "upstream calls once settled as not applied", f.api.Count(), 2)
	settle(t, f, uncertainTask(t, f), true)
	contains(t, status(t, keyed.Post("/hasty", "{}"), http.StatusGatewayTimeout).Body, "recorded it as applied")
	equal(t, "upstream calls once settled as applied", f.api.Count(), 2)
	if record, err := f.App.Operations.Get(t.Context(), first); err != nil || record == nil || record.Settlement.Applied {
		t.Errorf("the key's first use = %+v, %v", record, err)
	}

	status(t, f.client.Post("/hasty", "{}"), http.StatusGatewayTimeout)
	uncertainTask(t, f) // an operator hears of one without a key too
}

func TestAWriteWhoseFunctionDiedIsNotSentAgain(t *testing.T) {
	var dead atomic.Bool
	f := start(t, harness.Options{}, func(http.ResponseWriter, *http.Request) { dead.Store(true) })
	f.Tap.Intercept(func(call harness.Call, pass func() (*http.Response, error)) (*http.Response, error) {
		if dead.Load() {
			return harness.Down(call, pass)
		}
		return pass()
	})
	keyed := f.client.With("Idempotency-Key", "k")
	keyed.Post("/pay", "{}")
	f.Tap.Intercept(nil)
	keyed = keyed.At(f.AddInstance())
	status(t, keyed.Post("/pay", "{}"), http.StatusConflict)
	f.Clock.NextMinute()
	status(t, keyed.Post("/pay", "{}"), http.StatusGatewayTimeout)
	equal(t, "upstream calls", f.api.Count(), 1)

	// The first instance was only cut off. Its late answer is evidence, and changes nothing.
	passed(t, f.client.With("Idempotency-Key", "other").Post("/items", "{}"))
	status(t, keyed.Post("/pay", "{}"), http.StatusGatewayTimeout)
	record, err := f.App.Operations.Get(t.Context(), uncertainTask(t, f))
	harness.Must(t, err)
	contents, err := f.App.Operations.Contents(t.Context(), record)
	if err != nil || contents.Late == nil || contents.Late.Status != http.StatusOK {
		t.Errorf("contents = %+v, %v; want the late answer", contents, err)
	}
}

func TestAnAnonymousRepeatGetsTheStatusButNotTheBody(t *testing.T) {
	f := start(t, harness.Options{}, counting())
	keyed := f.Client("").With("Idempotency-Key", "k")
	equal(t, "first body", passed(t, keyed.Post("/open", "{}")).Body, `{"call":1}`)
	repeat := passed(t, keyed.With("X-Forwarded-For", "192.0.2.1").Post("/open", "{}"))
	equal(t, "repeat's body", repeat.Body, "")
	equal(t, "Idempotent-Replayed", repeat.Header.Get("Idempotent-Replayed"), "true")
	equal(t, "another request's body", passed(t, keyed.Post("/open", numbered(1))).Body, `{"call":2}`)

	contains(t, passed(t, keyed.Tool("open_add", `{"idempotency_key":"k"}`)).Body, "call")
	if repeat := passed(t, keyed.Tool("open_add", `{"idempotency_key":"k"}`)); strings.Contains(repeat.Body, `call\":3`) {
		t.Errorf("the repeat has the result: %s", repeat.Body)
	}
	equal(t, "upstream calls", f.api.Count(), 3)
}

func TestAToolsKeyGivesTheSameResultOrTask(t *testing.T) {
	f := start(t, harness.Options{}, counting())
	equal(t, "result", passed(t, f.client.Tool("pay", `{"idempotency_key":"a","n":1}`)).Text(), passed(t, f.client.Tool("pay", `{"n":1.0,"idempotency_key":"a"}`)).Text())
	toolError(t, f.client.Tool("pay", `{"idempotency_key":"a","n":2}`), "different request")
	task := submit(t, f.client, "load", `{"idempotency_key":"b"}`)
	equal(t, "task", submit(t, f.client, "load", `{"idempotency_key":"b"}`), task)
	f.Drain()
	equal(t, "task once it has ended", submit(t, f.client, "load", `{"idempotency_key":"b"}`), task)
	equal(t, "upstream calls", f.api.Count(), 2)
	equal(t, "upstream's body", f.api.Received()[0].Body, `{"n":1}`)
	equal(t, "mcp_write left", left(t, f.client, "mcp_write"), 13)
}
