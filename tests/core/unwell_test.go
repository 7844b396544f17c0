package core

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/tests/harness"
)

// ailing is an installation whose upstream answers with the statuses that a test sets.
type ailing struct {
	fixture
	calls, health *atomic.Int64
}

// startAiling gives the upstream those further keys, such as `health: GET /healthz`.
func startAiling(t *testing.T, keys string, options harness.Options) ailing {
	t.Helper()
	a := ailing{calls: new(atomic.Int64), health: new(atomic.Int64)}
	a.answer(http.StatusOK)
	api := harness.NewUpstream(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/healthz":
			w.WriteHeader(int(a.health.Load()))
		case "/hasty":
			<-r.Context().Done()
		default:
			w.WriteHeader(int(a.calls.Load()))
		}
	})
	source := strings.Replace(basePolicy, `api: {url: "${API}"}`, `api: {url: "${API}", `+keys+`}`, 1)
	options.Policy = strings.ReplaceAll(source, "timeout: 1s", "timeout: 100ms") + options.Policy
	options.Env = map[string]string{"API": api.URL}
	options.Patient = true
	w := harness.Start(t, options)
	key := w.Key("ann")
	a.fixture = fixture{w, api, key, w.Client(key)}
	return a
}

// refusing is the answer of an upstream that takes no connection.
const refusing = 0

func (a ailing) answer(status int64) {
	if a.api != nil {
		a.api.Listen(status != refusing)
	}
	a.calls.Store(status)
	a.health.Store(status)
}

// writes counts those that reached the upstream.
func (a ailing) writes() (n int) {
	for _, received := range a.api.Received() {
		if received.Method == http.MethodPost {
			n++
		}
	}
	return n
}

func (a ailing) pause(t *testing.T) {
	t.Helper()
	a.answer(http.StatusServiceUnavailable)
	for range 3 {
		status(t, a.client.Get("/items"), http.StatusServiceUnavailable)
	}
}

// agents each want one write, and repeat it under its key until it has succeeded or is uncertain.
type agents struct {
	waiting []harness.Client
	ends    map[string]int
}

func (a ailing) newAgents(n int) *agents {
	crowd := &agents{ends: map[string]int{}}
	for i := range n {
		client := a.Client(a.Key(fmt.Sprint("agent", i))).At(a.URLs[i%len(a.URLs)])
		crowd.waiting = append(crowd.waiting, client.With("Idempotency-Key", "k"))
	}
	return crowd
}

func (a *agents) retry() {
	a.waiting = slices.DeleteFunc(a.waiting, func(c harness.Client) bool {
		switch reply := c.Post("/items", "{}"); {
		case reply.Status == http.StatusOK:
			a.ends["succeeded"]++
		case reply.String("error") == "UncertainOutcomeError":
			a.ends["uncertain"]++
		default:
			return false
		}
		return true
	})
}

func isPaused(reply harness.Reply) bool {
	return reply.String("error") == "UpstreamUnavailableError" || reply.Task("error") == "UpstreamUnavailableError"
}

func pausedFor(t *testing.T, reply harness.Reply, seconds string) {
	t.Helper()
	equal(t, "paused", isPaused(status(t, reply, http.StatusServiceUnavailable)), true)
	equal(t, "Retry-After", reply.Header.Get("Retry-After"), seconds)
}

func TestFailuresOnSeveralInstancesPauseWritesOnAll(t *testing.T) {
	t.Parallel()
	a := startAiling(t, "", harness.Options{Instances: 4})
	first := passed(t, a.client.With("Idempotency-Key", "before").Post("/pay", "{}"))
	for i, code := range []int{502, 503, 504} {
		a.answer(int64(code))
		equal(t, "paused early", isPaused(status(t, a.client.At(a.URLs[i]).Post("/items", "{}"), code)), false)
	}

	bob := a.Client(a.Key("bob")).At(a.URLs[3])
	budget := left(t, bob, "write")
	pausedFor(t, bob.Post("/items", "{}"), "2")
	pausedFor(t, bob.With("Idempotency-Key", "k").Post("/pay", "{}"), "2")
	pausedFor(t, a.client.Post("/items", "{}"), "2")
	toolError(t, bob.Tool("add", "{}"), "UpstreamUnavailableError", "did not start", `"retry_after":2`)
	equal(t, "writes that were sent", a.writes(), 4)
	equal(t, "write budget", left(t, bob, "write"), budget)

	a.answer(http.StatusOK)
	passed(t, bob.Get("/items"))
	passed(t, bob.Tool("add", `{"dry_run":true}`))
	replay := passed(t, a.client.With("Idempotency-Key", "before").Post("/pay", "{}"))
	equal(t, "the replay", replay.Body, first.Body)
	pausedFor(t, bob.Post("/items", "{}"), "2")

	a.Clock.Advance(timing.ShortestPause)
	passed(t, bob.With("Idempotency-Key", "k").Post("/pay", `{"another":"request"}`))
	passed(t, a.client.Post("/items", "{}"))
}

func TestOneWriteProbesAfterWaitsThatDouble(t *testing.T) {
	t.Parallel()
	a := startAiling(t, "", harness.Options{Instances: 3})
	a.pause(t)
	for probes, seconds := range []int{2, 4, 8, 16, 32, 60, 60} {
		a.Clock.Advance(time.Duration(seconds)*time.Second - time.Millisecond)
		pausedFor(t, a.client.Post("/items", "{}"), "1")
		a.Clock.Advance(time.Millisecond)
		a.atOnce(a.client, 3, func(c harness.Client, _ int) harness.Reply { return c.Post("/items", "{}") })
		equal(t, "writes that were sent", a.writes(), probes+1)
	}
}

func TestAHealthRequestFindsTheEndOfAnOutageWithoutAWrite(t *testing.T) {
	t.Parallel()
	a := startAiling(t, "health: GET /healthz", harness.Options{})
	a.answer(http.StatusServiceUnavailable)
	a.client.Post("/items", "{}")
	budget := left(t, a.client, "write")
	for range 5 {
		pausedFor(t, a.client.With("Idempotency-Key", "k").Post("/items", "{}"), "2")
		a.Clock.Advance(timing.ShortestPause)
	}
	equal(t, "writes that were sent", a.writes(), 1)
	equal(t, "write budget", left(t, a.client, "write"), budget)
	a.answer(http.StatusOK)
	passed(t, a.client.With("Idempotency-Key", "k").Post("/items", "{}"))
}

func TestAHealthRequestThatMisleadsIsNoWorseThanNone(t *testing.T) {
	t.Parallel()
	for _, answer := range []int64{http.StatusOK, http.StatusNotFound} {
		a := startAiling(t, "health: /healthz", harness.Options{})
		a.pause(t)
		a.health.Store(answer)
		for range 30 {
			a.Clock.Advance(2 * time.Second)
			a.client.Post("/items", "{}")
		}
		equal(t, "writes that were sent in a minute", a.writes(), 4)
		a.calls.Store(http.StatusOK)
		a.Clock.Advance(2 * time.Second)
		passed(t, a.client.Post("/items", "{}"))
	}
}

func TestErrorsOfARequestAndScatteredFailuresPauseNothing(t *testing.T) {
	t.Parallel()
	a := startAiling(t, "", harness.Options{})
	for _, code := range []int{500, 500, 500, 429, 429, 429, 400, 503, 503, 500, 503, 503, 200} {
		a.answer(int64(code))
		equal(t, "paused", isPaused(status(t, a.client.Post("/items", "{}"), code)), false)
	}
}

func TestOneCallersTimeoutsPauseOnlyThatCaller(t *testing.T) {
	t.Parallel()
	a := startAiling(t, "", harness.Options{})
	bob := a.Client(a.Key("bob"))
	timeOut := func(c harness.Client, times int) {
		for range times {
			status(t, c.Post("/hasty", "{}"), http.StatusGatewayTimeout)
		}
	}
	timeOut(a.client, 3)
	pausedFor(t, a.client.Post("/items", "{}"), "2")
	passed(t, bob.Post("/items", "{}"))

	timeOut(a.client, 3)
	timeOut(bob, 1)
	pausedFor(t, a.Client(a.Key("cy")).Post("/items", "{}"), "2")
}

func TestRefusedConnectionsPauseEveryone(t *testing.T) {
	t.Parallel()
	a := startAiling(t, "", harness.Options{})
	a.answer(refusing)
	for range 3 {
		status(t, a.client.Post("/items", "{}"), http.StatusBadGateway)
	}
	pausedFor(t, a.Client(a.Key("bob")).Post("/items", "{}"), "2")
}

func TestAStatusInNotAppliedLeavesTheKeyUnused(t *testing.T) {
	t.Parallel()
	a := startAiling(t, "not_applied: [503]", harness.Options{})
	keyed := a.client.With("Idempotency-Key", "k")
	a.answer(http.StatusServiceUnavailable)
	status(t, keyed.Post("/pay", "{}"), http.StatusServiceUnavailable)
	a.answer(http.StatusBadGateway)
	status(t, keyed.Post("/pay", "{}"), http.StatusBadGateway)
	equal(t, "a repeat of the 502", keyed.Post("/pay", "{}").String("error"), "UncertainOutcomeError")
	equal(t, "writes that were sent", a.writes(), 2)
}

func TestAnUpstreamThatIsWellAgainCostsNoStorageCall(t *testing.T) {
	t.Parallel()
	a := startAiling(t, "health: GET /healthz", harness.Options{})
	a.pause(t)
	a.answer(http.StatusOK)
	a.Clock.Advance(timing.Fresh)
	passed(t, a.client.Post("/items", "{}"))
	before := a.api.Count()
	cost := a.Tap.Count(func() {
		passed(t, a.client.Post("/items", "{}"))
		passed(t, a.client.Get("/items"))
	})
	for _, call := range cost.Calls {
		equal(t, "a call that is no charge", !call.Touches("limit#") && !call.Touches("caller#"), false)
	}
	equal(t, "calls of the upstream", a.api.Count()-before, 2)
}

func TestAWriteThatItsBudgetRefusesDoesNotTakeTheProbe(t *testing.T) {
	t.Parallel()
	a := startAiling(t, "", harness.Options{Policy: "limits: {write: 1}", Instances: 2})
	passed(t, a.client.Post("/items", "{}"))
	a.pause(t)
	a.answer(http.StatusOK)
	a.Clock.Advance(timing.ShortestPause)
	equal(t, "refused by", a.client.At(a.URLs[1]).Post("/items", "{}").RefusedBy(), "write")
	passed(t, a.Client(a.Key("bob")).Post("/items", "{}"))
}
