package core

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weir/weir/tests/harness"
)

var onceOnlyWrites = map[string]func(harness.Client) harness.Reply{
	"keyed REST": func(c harness.Client) harness.Reply { return c.With("Idempotency-Key", "k").Post("/pay", "{}") },
	"keyed tool": func(c harness.Client) harness.Reply { return c.Tool("pay", `{"idempotency_key":"k"}`) },
	"tool":       func(c harness.Client) harness.Reply { return c.Tool("pay", "{}") },
	"keyed task": func(c harness.Client) harness.Reply { return c.Tool("load", `{"idempotency_key":"k"}`) },
	"task":       func(c harness.Client) harness.Reply { return c.Tool("load", "{}") },
}

// failFrom lets that many calls pass and fails the rest, as if the process had died there.
func (f fixture) failFrom(healthy int32, work func()) {
	var calls atomic.Int32
	f.Tap.Intercept(func(call harness.Call, pass func() (*http.Response, error)) (*http.Response, error) {
		if calls.Add(1) > healthy {
			return harness.Down(call, pass)
		}
		return pass()
	})
	defer f.Tap.Intercept(nil)
	work()
}

func TestARefusedWriteRunsOnAnotherInstanceWithoutAnOperator(t *testing.T) {
	for name, send := range onceOnlyWrites {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			refusals := 0
			for healthy := range int32(7) {
				f := start(t, harness.Options{}, nil)
				passed(t, f.client.RPC("ping", "{}"))
				var first harness.Reply
				f.failFrom(healthy, func() { first = send(f.client) })
				if first.Header.Get("Retry-After") == "" || first.ToolError() {
					continue // it was sent, or its caller was told to poll
				}
				refusals++
				equal(t, "upstream calls after the refusal", f.api.Count(), 0)
				f.Clock.Advance(15 * time.Second)
				passed(t, send(f.client.At(f.AddInstance())))
				f.Drain()
				equal(t, "upstream calls", f.api.Count(), 1)
			}
			if refusals < 3 {
				t.Errorf("only %d of the outages refused the write", refusals)
			}
		})
	}
}

func TestAWriteWhoseStartWasNotConfirmedIsWithdrawn(t *testing.T) {
	for _, name := range immediateWrites {
		t.Run(name, func(t *testing.T) {
			f := start(t, harness.Options{Instances: 2}, nil)
			f.Tap.Intercept(func(call harness.Call, pass func() (*http.Response, error)) (*http.Response, error) {
				response, err := pass()
				if err != nil || !startsWrite(call) {
					return response, err
				}
				_ = response.Body.Close() // it applied, but nobody is told
				return harness.Down(call, pass)
			})
			contains(t, onceOnlyWrites[name](f.client).Body, "RateLimitUnavailableError")
			f.Tap.Intercept(nil)
			equal(t, "upstream calls after the refusal", f.api.Count(), 0)
			passed(t, onceOnlyWrites[name](f.client.At(f.URLs[1])))
			equal(t, "upstream calls", f.api.Count(), 1)
		})
	}
}

func TestAFloodOfNewKeysOverBudgetReadsLittleAndReplaysStillWork(t *testing.T) {
	for name, send := range map[string]func(harness.Client, string) harness.Reply{
		"REST": func(c harness.Client, key string) harness.Reply {
			return c.With("Idempotency-Key", key).Post("/items", "{}")
		},
		"tool": func(c harness.Client, key string) harness.Reply {
			return c.Tool("add", `{"idempotency_key":"`+key+`"}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, harness.Options{Instances: 2, Policy: "limits: {write: 1, mcp_write: 1}"}, nil)
			passed(t, send(f.client, "yesterday"))
			f.Clock.Advance(23 * time.Hour)
			passed(t, send(f.client, "just now"))
			other := f.client.At(f.URLs[1])
			send(other, "the first refusal")
			flood := f.Tap.Count(func() {
				for i := range 500 {
					equal(t, "refused", send(other, fmt.Sprint(i)).RefusedBy() != "", true)
				}
			})
			if len(flood.Calls) > 12 {
				t.Errorf("500 refusals made %d calls", len(flood.Calls))
			}
			for _, key := range []string{"yesterday", "just now"} {
				equal(t, key+" is replayed", passed(t, send(other, key)).Header.Get("Idempotent-Replayed"), "true")
			}
			equal(t, "upstream calls", f.api.Count(), 2)
		})
	}
}

func TestArgumentsAreNotCheckedForACallerWhoWouldBeTurnedAway(t *testing.T) {
	const strict = "  strict: {upstream: api, request: POST /strict, input: {type: object, required: [n]}}\n"
	f := start(t, harness.Options{Policy: strict + "limits: {mcp_write: 1}"}, nil)
	toolError(t, f.client.Tool("strict", "{}"), "Invalid arguments")
	toolError(t, f.Client(f.KeyOf("main", "bob", "read", "read")).Tool("strict", "{}"), "capability")
	passed(t, f.client.Tool("strict", numbered(1)))
	for _, arguments := range []string{"{}", `{"idempotency_key":"k"}`} {
		equal(t, "refused by", f.client.Tool("strict", arguments).RefusedBy(), "mcp_write")
	}
	toolError(t, f.client.Tool("strict", `{"dry_run":true}`), "Invalid arguments")
	passed(t, f.client.Tool("strict", `{"dry_run":true,"n":2}`))
}
