package core

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weir/weir/tests/harness"
)

// pass lets that much time go by in steps. SQS keeps the real time, so a sweep stands in for its alarm.
func (f fixture) pass(t *testing.T, total, step time.Duration) {
	t.Helper()
	for ; total > 0; total -= step {
		f.Clock.Advance(step)
		harness.Must(t, f.App.Sweep(t.Context()))
		f.Drain()
	}
}

func (f fixture) arrivals() string {
	var bodies []string
	for _, request := range f.api.Received() {
		bodies = append(bodies, strings.Trim(request.Body, `{"n:}`))
	}
	return strings.Join(bodies, " ")
}

func TestATaskWaitsForRetryAfterAndHoldsUpOnlyItsOwnUser(t *testing.T) {
	var calls atomic.Int32
	f := start(t, harness.Options{}, func(w http.ResponseWriter, _ *http.Request) {
		if calls.Add(1) == 1 {
			w.Header().Set("Retry-After", "40")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	first := submit(t, f.client, "load", numbered(1))
	submit(t, f.client, "load", numbered(2))
	submit(t, f.Client(f.Key("bob")), "load", numbered(3))
	f.Drain()
	waiting := f.client.Poll(first)
	equal(t, "status", waiting.Task("status"), "queued")
	equal(t, "poll_after_seconds", pollAfter(waiting), 41)
	contains(t, waiting.Body, "waits for its upstream")
	f.pass(t, 39*time.Second, 13*time.Second)
	equal(t, "arrivals before the time", f.arrivals(), "1 3")
	f.pass(t, time.Second, time.Second)
	equal(t, "arrivals", f.arrivals(), "1 3 1 2")
	equal(t, "status", f.client.Poll(first).Task("status"), "succeeded")
}

func TestWaitsGrowAndABacklogFailsTogetherOncePatienceRunsOut(t *testing.T) {
	f := start(t, harness.Options{Policy: "queue: {patience: 10s}"}, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusTooManyRequests)
	})
	const keyed = `{"n":1,"idempotency_key":"k"}`
	first, second := submit(t, f.client, "load", keyed), submit(t, f.client, "load", numbered(2))
	f.Drain()
	var tried []int
	for elapsed := 1; elapsed < 10; elapsed++ {
		before := f.api.Count()
		if f.pass(t, time.Second, time.Second); f.api.Count() > before {
			tried = append(tried, elapsed)
		}
	}
	equal(t, "the seconds at which it was tried again", fmt.Sprint(tried), "[1 3 7]")
	equal(t, "status", f.client.Poll(first).Task("status"), "queued")
	f.pass(t, time.Second, time.Second)
	for _, task := range []string{first, second} {
		contains(t, f.client.Poll(task).Body, `"failed"`, "waited 10s")
	}
	equal(t, "its key gives a new task", submit(t, f.client, "load", keyed) != first, true)
}

func TestARetryAfterBeyondPatienceIsNotDisobeyed(t *testing.T) {
	f := start(t, harness.Options{}, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "86400")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	task := submit(t, f.client, "load", "{}")
	f.Drain()
	f.pass(t, 59*time.Minute, 59*time.Minute)
	equal(t, "status", f.client.Poll(task).Task("status"), "queued")
	f.pass(t, time.Minute, time.Minute)
	equal(t, "status", f.client.Poll(task).Task("status"), "failed")
	equal(t, "upstream calls", f.api.Count(), 1)
}

func TestABacklogOutlastsAnOutage(t *testing.T) {
	for name, c := range map[string]struct {
		status        int64
		keys          string
		mostUncertain int
	}{
		"429":                       {http.StatusTooManyRequests, "", 0},
		"503":                       {http.StatusServiceUnavailable, "", 10},
		"503 with a health request": {http.StatusServiceUnavailable, "health: GET /healthz", 3},
		"no connection":             {refusing, "", 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := startAiling(t, c.keys, harness.Options{Policy: "limits: {ip: off, mcp_write: off, submit: off}", Instances: 2})
			var tasks []string
			for n := range 150 {
				tasks = append(tasks, submit(t, a.client, "load", numbered(n)))
			}
			agents := a.newAgents(20)
			a.answer(c.status)
			for range 15 {
				a.pass(t, 4*time.Second, 4*time.Second)
				agents.retry()
			}
			a.answer(http.StatusOK)
			a.pass(t, time.Minute, 10*time.Second)
			agents.retry()
			ends := agents.ends
			for _, task := range tasks {
				ends[a.client.Poll(task).Task("status")]++
			}
			if ends["uncertain"] > c.mostUncertain || ends["uncertain"]+ends["succeeded"] != len(tasks)+20 {
				t.Errorf("the writes ended as %v", ends)
			}
			t.Log(ends)
		})
	}
}
