package core

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weir/weir/tests/harness"
)

func TestTheSameWriteAtOnceIsSentOnce(t *testing.T) {
	for _, tool := range []string{"add", "pay", "load"} {
		t.Run(tool, func(t *testing.T) {
			f := start(t, harness.Options{Instances: 4}, nil)
			held := 0
			for _, reply := range f.atOnce(f.client, 16, func(c harness.Client, _ int) harness.Reply { return c.Tool(tool, `{"a":1,"b":2}`) }) {
				if reply.ToolError() {
					contains(t, reply.Text(), "identical call")
					held++
				}
			}
			f.Drain()
			equal(t, "held", held, 15)
			equal(t, "upstream calls", f.api.Count(), 1)
			equal(t, "mcp_write left", left(t, f.client, "mcp_write"), 14)
		})
	}
}

func TestAWriteIsHeldWithinItsWindowUnlessItHasANewKey(t *testing.T) {
	f := start(t, harness.Options{Instances: 2}, nil)
	passed(t, f.client.Tool("add", `{"a":1,"b":2}`))
	f.Clock.Advance(time.Second)
	toolError(t, f.client.Tool("add", `{"b":2, "a":1}`), "succeeded", "new idempotency_key")
	passed(t, f.Client(f.Key("bob")).Tool("add", `{"a":1,"b":2}`))
	passed(t, f.client.Tool("add", `{"a":1,"b":2,"idempotency_key":"again"}`))
	f.Clock.Advance(time.Second)
	toolError(t, f.client.Tool("add", `{"a":1,"b":2}`), "succeeded") // by the keyed one
	for _, url := range f.URLs {
		f.Clock.Advance(2 * time.Second)
		passed(t, f.client.At(url).Tool("add", `{"a":1,"b":2}`))
	}
	equal(t, "upstream calls", f.api.Count(), 5)
}

func TestMoneyIsHeldUnderANewKeyToo(t *testing.T) {
	f := start(t, harness.Options{}, nil)
	passed(t, f.client.Tool("pay", `{"idempotency_key":"a"}`))
	f.Clock.Advance(59 * time.Second)
	toolError(t, f.client.Tool("pay", `{"idempotency_key":"b"}`), "wait 1 second;")
	f.Clock.Advance(time.Second)
	passed(t, f.client.Tool("pay", `{"idempotency_key":"b"}`))
	equal(t, "upstream calls", f.api.Count(), 2)
}

func TestARetryOfAnUncertainPaymentIsHeldUntilItIsSettled(t *testing.T) {
	t.Parallel()
	f := start(t, harness.Options{}, silent)
	toolError(t, f.client.Tool("hasty_pay", `{"idempotency_key":"a"}`), "uncertain")
	task := uncertainTask(t, f)
	f.Clock.Advance(72 * time.Hour)
	toolError(t, f.client.Tool("hasty_pay", `{"idempotency_key":"b"}`), task, "uncertain")
	toolError(t, f.client.Tool("hasty_pay", `{}`), task)
	equal(t, "status", f.client.Poll(task).Task("status"), "uncertain")
	equal(t, "upstream calls", f.api.Count(), 1)
	settle(t, f, task, false)
	f.client.Tool("hasty_pay", `{}`)
	equal(t, "upstream calls once settled", f.api.Count(), 2)
}

func TestAnUncertainWriteStillHoldsAfterAKeyedTwinSucceeded(t *testing.T) {
	var calls atomic.Int32
	f := start(t, harness.Options{}, func(w http.ResponseWriter, _ *http.Request) {
		switch calls.Add(1) {
		case 1:
			w.WriteHeader(http.StatusBadRequest)
		case 2:
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	toolError(t, f.client.Tool("add", "{}"), "400") // a definite failure holds nothing
	toolError(t, f.client.Tool("add", "{}"), "may have been applied")
	passed(t, f.client.Tool("add", `{"idempotency_key":"on purpose"}`))
	f.Clock.NextMinute()
	toolError(t, f.client.Tool("add", "{}"), uncertainTask(t, f))
	equal(t, "upstream calls", f.api.Count(), 3)
}

func TestAToolSetsItsOwnDuplicateWindow(t *testing.T) {
	f := start(t, harness.Options{Policy: "  note: {upstream: api, request: POST /notes, duplicate_window: 30s}"}, nil)
	passed(t, f.client.Tool("note", "{}"))
	f.Clock.Advance(29 * time.Second)
	toolError(t, f.client.Tool("note", "{}"), "identical")
	f.Clock.Advance(time.Second)
	passed(t, f.client.Tool("note", "{}"))
	equal(t, "upstream calls", f.api.Count(), 2)
}
