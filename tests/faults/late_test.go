package faults

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weir/weir/pkg/core/operation"
	"github.com/weir/weir/tests/harness"
)

// storeLate holds up the write that queues a task until the sweeper has freed its slot. Its process then
// dies. It reports whether the write applied.
func (f fixture) storeLate(work func()) (applied bool) {
	var held, dead atomic.Bool
	f.Tap.Intercept(func(call harness.Call, pass func() (*http.Response, error)) (*http.Response, error) {
		if dead.Load() {
			return harness.Down(call, pass)
		}
		if !storing(operation.Queued)(call) || !held.CompareAndSwap(false, true) {
			return pass()
		}
		f.Clock.Advance(time.Minute)
		f.sweep()
		response, err := pass()
		harness.Must(f.t, err)
		applied = response.StatusCode == http.StatusOK
		dead.Store(true)
		return response, nil
	})
	defer f.Tap.Intercept(nil)
	work()
	equal(f.t, "it came to that write", dead.Load(), true)
	return applied
}

// No worker and no sweep would find a task that is queued without a slot.
func TestATaskCannotBeQueuedOnceItsSlotIsFreed(t *testing.T) {
	for name, arguments := range map[string]string{"without a key": "{}", "with a key": `{"idempotency_key":"k"}`} {
		t.Run(name, func(t *testing.T) {
			f := start(t, nil)
			equal(t, "it is queued", f.storeLate(func() { f.client.At(f.URLs[1]).Tool("load", arguments) }), false)
			equal(t, "slots", f.slots(), 0)
			submit(t, f.client, "load", arguments)
			f.Drain()
			equal(t, "arrivals, with its retry", f.api.Count(), 1)
		})
	}
	t.Run("by an approval", func(t *testing.T) {
		f := start(t, nil)
		task := submit(t, f.client, "refund", "{}")
		waiting := f.record(task)
		equal(t, "it is queued", f.storeLate(func() { _, _ = f.Instances[1].Operations.Approve(t.Context(), waiting, "ann") }), false)
		equal(t, "state", f.record(task).State, operation.AwaitingApproval)
		equal(t, "slots", f.slots(), 0)
	})
}

// The worker gave up on that claim, so nobody would send the task that it stored as running.
func TestALateClaimCannotStartATaskThatARepeatHasConfirmed(t *testing.T) {
	const keyed = `{"idempotency_key":"k"}`
	f := start(t, nil)
	task, message := f.intercepted("load", keyed)
	var claims atomic.Int32
	var late atomic.Pointer[harness.Call]
	f.Tap.Intercept(func(call harness.Call, pass func() (*http.Response, error)) (*http.Response, error) {
		if !call.Stores(operation.Running) {
			return pass()
		}
		if claims.Add(1) == 1 {
			submit(t, f.client, "load", keyed) // its new revision makes the worker claim again
			return pass()
		}
		late.Store(&call)
		return harness.Down(call, pass)
	})
	equal(t, "the message is deleted", f.deliver(1, message), false)
	f.Tap.Intercept(nil)

	claim := late.Load().Request.Clone(t.Context())
	claim.Body = io.NopCloser(strings.NewReader(late.Load().Body))
	response, err := f.Tap.Do(claim)
	harness.Must(t, err)
	defer response.Body.Close()
	equal(t, "the late claim's status", response.StatusCode, http.StatusBadRequest)

	f.Drain()
	equal(t, "state", f.record(task).State, operation.Succeeded)
	equal(t, "arrivals", f.api.Count(), 1)
}
