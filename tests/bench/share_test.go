//go:build bench

package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/weir/weir/pkg/core/operation"
	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/wire/apigateway"
	"github.com/weir/weir/tests/bench/lambdahost"
	"github.com/weir/weir/tests/bench/price"
	"github.com/weir/weir/tests/harness"
)

// sharedStack is an installation whose functions have the processor time that Lambda gives to one size.
type sharedStack struct {
	*stack
	share lambdahost.Share
}

func (s *stack) withMemory(memoryMB int) sharedStack {
	share := must(lambdahost.NewShare(memoryMB))(s.t)
	s.t.Cleanup(func() { harness.Must(s.t, share.Remove()) })
	return sharedStack{s, share}
}

func (s sharedStack) launch(name string) function {
	program, args := s.share.Command(binary(name))
	return s.start(s.secure, program, args...)
}

// warm is the median time of requests that follow one another without a pause.
func (s sharedStack) warm(name string, n int, next func() request, want string) float64 {
	f := s.launch(name)
	defer f.Stop()
	p := f.each(next, want)
	f.send(get("", "/healthz"), "") // ends its start
	return result{samples: s.time(p, n)}.took(50)
}

func (s sharedStack) started(name string, r request, want string) float64 {
	var all starts
	for range 7 {
		all = append(all, s.cold(func() function { return s.launch(name) }, r.event(), want))
	}
	return all.took()
}

// task is the time to submit an echo and to run it, which must succeed.
func (s sharedStack) task(arguments shape) float64 {
	mcp, worker := s.launch("Mcp"), s.launch("Worker")
	defer mcp.Stop()
	defer worker.Stop()
	var submitted, ran sample
	var answer string
	s.meter.Time(func() {
		submitted, answer = mcp.send(toolCall(s.key, "later_echo", arguments.object()), `"queued"`)
		s.eventSource(harness.Endpoint()).deliver(func(event []byte) { ran = worker.work(event) })
	})
	if record := must(s.Operations.Get(s.t.Context(), taskID(s.t, answer)))(s.t); record.State != operation.Succeeded {
		s.t.Errorf("the task is %s: %s", record.State, record.Reason)
	}
	return milliseconds(submitted.took + ran.took)
}

// unavailable is the time until the 503, if storage hangs from the moment that the request arrives.
func (s sharedStack) unavailable(name string, warmUp, r request) float64 {
	f := s.launch(name)
	defer f.Stop()
	f.send(warmUp, answered)
	var taken sample
	s.meter.Hang(func() { taken, _ = f.send(r, "RateLimitUnavailableError") })
	return milliseconds(taken.took)
}

// lastMoment is the gateway's time for a write, if 4 MiB of answer arrive just before Weir would stop
// waiting. The answer must then be stored, so that a repeat gets it.
func (s sharedStack) lastMoment(name string, r request, answer shape) float64 {
	const wait, margin = time.Second, 500 * time.Millisecond
	f := s.launch(name)
	defer f.Stop()
	answers := time.Now().Add(wait)
	arrived := answers.Add(margin + timing.WindUp - timing.Gateway)
	s.upstream.canned.Store(&canned{contentType: "application/json", body: answer.object(), notBefore: answers})
	event := apigateway.FromRequest(r.http(), []byte(r.body))
	apigateway.Stamp(&event, "request", arrived)
	s.meter.Time(func() { f.invoke(encode(event)) })
	took := time.Since(arrived)
	if replay := s.ask(r).Body; replay.Len() < largest/2 {
		s.t.Errorf("the late answer was not stored: %.300s", replay)
	}
	return milliseconds(took)
}

// sharedCase is a row of the table, and the deadline that it has to keep, if any.
type sharedCase struct {
	function, name string
	deadline       time.Duration
	ms             func(s sharedStack) float64
}

func (s *stack) sharedCases() []sharedCase {
	ordinary, members, session := ordinaryShape(), membersShape(), s.newSession()
	read, look := get(s.key, "/items"), toolCall(s.key, "look", "{}")
	keyed := func(path, body string) request { return post(s.key, path, body).with("Idempotency-Key", unique()) }
	same := func(r request) func() request { return func() request { return r } }
	warm := func(function, name string, n int, next func() request, want string) sharedCase {
		return sharedCase{function, name, 0, func(s sharedStack) float64 { return s.warm(function, n, next, want) }}
	}
	started := func(function string, r request, want string) sharedCase {
		return sharedCase{function, "a start, with a credential", 0, func(s sharedStack) float64 {
			return s.started(function, r, want)
		}}
	}
	unavailable := func(function, body string, warmUp request, next func() request) sharedCase {
		return sharedCase{function, "the 503 when storage hangs, " + body, timing.Unavailable, func(s sharedStack) float64 {
			return s.unavailable(function, warmUp, next())
		}}
	}
	lastMoment := func(function string, next func() request) sharedCase {
		return sharedCase{function, "a 4 MiB answer at the last moment", timing.Gateway, func(s sharedStack) float64 {
			return s.lastMoment(function, next(), members) // the slowest to compress
		}}
	}
	return []sharedCase{
		warm("Api", "a read", 41, same(read), answered),
		warm("Api", "a keyed write", 21, func() request { return keyed("/items", "{}") }, answered),
		warm("Api", "a keyed write, 4 MiB each way", 1, func() request { return keyed("/echo", ordinary.object()) }, "200 OK"),
		started("Api", read, answered),
		unavailable("Api", "4 MiB", read, func() request { return keyed("/items", ordinary.object()) }),
		unavailable("Api", "4 MiB of members", read, func() request { return keyed("/order", members.object()) }),
		lastMoment("Api", func() request { return keyed("/canned", "{}") }),
		warm("Mcp", "a read tool", 41, same(look), answered),
		warm("Mcp", "a write tool", 21, func() request { return toolCall(s.key, "echo", fresh()) }, echoed),
		warm("Mcp", "a write tool, 4 MiB each way", 1, func() request {
			return toolCall(s.key, "checked_echo", ordinary.object())
		}, echoed),
		warm("Mcp", "the same, of members", 1, func() request { return toolCall(s.key, "strict_echo", members.object()) }, echoed),
		{"Mcp and Worker", "a task, 4 MiB each way", 0, func(s sharedStack) float64 { return s.task(ordinary) }},
		started("Mcp", look, answered),
		unavailable("Mcp", "4 MiB", look, func() request { return toolCall(s.key, "checked_echo", ordinary.object()) }),
		unavailable("Mcp", "4 MiB of members", look, func() request { return toolCall(s.key, "strict_echo", members.object()) }),
		lastMoment("Mcp", func() request { return toolCall(s.key, "store", `{"idempotency_key":"`+unique()+`"}`) }),
		warm("OAuth", "the account page", 21, same(page(session, "/oauth/account")), "200 OK"),
		warm("Console", "the overview", 21, same(page(session, "/console")), "Overview"),
	}
}

// TestShare measures what a function's memory does to its speed. It judges nothing but times.
func TestShare(t *testing.T) {
	if testing.Short() {
		t.Skip("the short form judges no time")
	}
	s := stackOf(t, largeBodyPolicy)
	small, double := s.withMemory(price.MemoryMB), s.withMemory(2*price.MemoryMB)
	heading("At Lambda's share of a processor", "p50 ms", "256 MB", "512 MB")
	for _, c := range s.sharedCases() {
		name := c.function + ", " + c.name
		times := []float64{c.ms(small), c.ms(double)}
		row(name, times[0], times[1])
		if c.deadline > 0 {
			atMost(fmt.Sprintf("at %d MB: %s", price.MemoryMB, name), times[0], milliseconds(c.deadline), " ms")
		}
	}
}
