package core

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/weir/weir/tests/harness"
)

// costs are ceilings on item writes and sequential round trips, for a credential that the instance knows.
var costs = []struct {
	name               string
	writes, roundTrips int
	send               func(f fixture, task string, n int) harness.Reply
}{
	{"REST read", 2, 1, func(f fixture, _ string, _ int) harness.Reply { return f.client.Get("/items") }},
	{"anonymous read", 1, 1, func(f fixture, _ string, _ int) harness.Reply { return f.Client("").Get("/open") }},
	{"tool read", 2, 1, func(f fixture, _ string, _ int) harness.Reply { return f.client.Tool("look", "{}") }},
	{"poll", 2, 1, func(f fixture, task string, _ int) harness.Reply { return f.client.Poll(task) }},
	{"REST write", 2, 1, func(f fixture, _ string, _ int) harness.Reply { return f.client.Post("/items", "{}") }},
	{"keyed REST write", 4, 3, func(f fixture, _ string, n int) harness.Reply {
		return f.client.With("Idempotency-Key", fmt.Sprint(n)).Post("/pay", "{}")
	}},
	{"tool write", 5, 3, func(f fixture, _ string, n int) harness.Reply { return f.client.Tool("add", numbered(n)) }},
	{"keyed tool write", 5, 3, func(f fixture, _ string, n int) harness.Reply {
		return f.client.Tool("pay", fmt.Sprintf(`{"n":%d,"idempotency_key":"%[1]d"}`, n))
	}},
	{"read submission", 5, 4, func(f fixture, _ string, _ int) harness.Reply { return f.client.Tool("report", "{}") }},
	{"write submission", 6, 5, func(f fixture, _ string, n int) harness.Reply { return f.client.Tool("load", numbered(n)) }},
	{"keyed write submission", 7, 5, func(f fixture, _ string, n int) harness.Reply {
		return f.client.Tool("load", fmt.Sprintf(`{"n":%d,"idempotency_key":"%[1]d"}`, n))
	}},
}

func TestCostOfEachRequest(t *testing.T) {
	for _, c := range costs {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			f := start(t, harness.Options{}, nil)
			task := submit(t, f.client, "report", "{}")
			cost := f.Tap.Measure(func() { passed(t, c.send(f, task, 1)) })
			equal(t, "item writes", cost.Writes, c.writes)
			equal(t, "round trips", cost.RoundTrips, c.roundTrips)

			// A minute later the credential and settings are read again, beside the other calls. Only
			// a plain write waits for them, since a denied one must not spend its write budget.
			f.Clock.NextMinute()
			want := c.roundTrips
			if c.name == "REST write" {
				want++
			}
			cost = f.Tap.Measure(func() { passed(t, c.send(f, task, 2)) })
			equal(t, "item writes a minute later", cost.Writes, c.writes)
			equal(t, "round trips a minute later", cost.RoundTrips, want)
		})
	}
}

func TestASteadyWriterNeverWaitsForARereading(t *testing.T) {
	t.Parallel()
	f := start(t, harness.Options{}, nil)
	passed(t, f.client.Post("/items", "{}"))
	for range 4 {
		f.Clock.Advance(1500 * time.Millisecond)
		equal(t, "round trips", f.Tap.Measure(func() { passed(t, f.client.Post("/items", "{}")) }).RoundTrips, 1)
	}
	_, err := operator(t, f).SetWrites(t.Context(), false, "")
	harness.Must(t, err)
	for range 3 {
		f.Clock.Advance(1500 * time.Millisecond)
		f.client.Post("/items", "{}")
	}
	status(t, f.client.Post("/items", "{}"), http.StatusForbidden)
	equal(t, "write left", left(t, f.client, "write"), 20-f.api.Count())
}

func TestRepeatingAWriteOnPurposeCostsNoMore(t *testing.T) {
	f := start(t, harness.Options{}, nil)
	for range 3 {
		passed(t, f.client.Tool("add", "{}"))
		f.Clock.Advance(2 * time.Second)
	}
	cost := f.Tap.Measure(func() { passed(t, f.client.Tool("add", "{}")) })
	equal(t, "item writes and round trips", [2]int{cost.Writes, cost.RoundTrips}, [2]int{5, 3})
}

func TestAFloodOfRefusedRequestsCostsNothing(t *testing.T) {
	f := start(t, harness.Options{Policy: "limits: {read: 1, write: 1, mcp_write: 1, submit: 1, anon_read: 1}"}, nil)
	flood := func(n int) {
		for i := range n {
			f.client.Get("/items")
			f.client.Post("/items", "{}")
			f.client.Tool("add", numbered(i))
			f.client.Tool("report", "{}")
			f.Client("").Get("/open")
		}
	}
	flood(2) // the first refusal of each is recorded
	equal(t, "calls", len(f.Tap.Count(func() { flood(50) }).Calls), 0)
	equal(t, "upstream calls", f.api.Count(), 4)
}

func BenchmarkCost(b *testing.B) {
	const unlimited = "limits: {ip: 1000000000, read: 1000000000, anon_read: 1000000000, write: 1000000000, money: 1000000000, " +
		"tool_call: 1000000000, mcp_write: 1000000000, submit: 1000000000, status: 100000000}"
	for _, c := range costs {
		b.Run(c.name, func(b *testing.B) {
			f := start(b, harness.Options{Policy: unlimited}, nil)
			task := submit(b, f.client, "report", "{}")
			cost := f.Tap.Measure(func() { passed(b, c.send(f, task, 0)) })
			for n := 1; b.Loop(); n++ {
				if passed(b, c.send(f, task, n)); n%100 == 0 {
					b.StopTimer()
					f.Drain()
					b.StartTimer()
				}
			}
			b.ReportMetric(float64(cost.Writes), "writes/op")
			b.ReportMetric(float64(cost.RoundTrips), "roundtrips/op")
		})
	}
}
