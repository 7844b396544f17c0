package faults

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weir/weir/pkg/core/operation"
	"github.com/weir/weir/tests/harness"
)

// startWithQueue gives each caller a share of the queue, and room in the budgets to fill it.
func startWithQueue(t *testing.T, capacity, share int) fixture {
	f := start(t, nil)
	f.Redeploy(basePolicy + fmt.Sprintf("limits: {mcp_write: off}\nqueue: {capacity: %d, per_caller: %d}", capacity, share))
	f.client = f.client.At(f.URL)
	return f
}

func (f fixture) fill(user string, tasks int) {
	client := f.Client(f.Key(user))
	for n := range tasks {
		submit(f.t, client, "load", fmt.Sprintf(`{"n":%d}`, n))
	}
}

func TestARetryTakesTheSlotThatADeadSubmissionLeftWithoutASweep(t *testing.T) {
	for name, queue := range map[string]struct{ capacity, share, others int }{
		"in a full queue":                   {capacity: 2, share: 2, others: 1},
		"in a full share, behind many more": {capacity: 100, share: 1, others: 20},
	} {
		t.Run(name, func(t *testing.T) {
			f := startWithQueue(t, queue.capacity, queue.share)
			f.dieAt(storing(operation.Queued), func() { f.client.Tool("load", `{"n":1}`) })
			f.URL = f.AddInstance() // the dead one would clean up after itself
			f.client = f.client.At(f.URL)
			f.Clock.Advance(time.Second)
			for n := range queue.others {
				f.fill(fmt.Sprint("other", n), 1)
			}
			f.Clock.Advance(20 * time.Second)
			equal(t, "while its record may be on the way", f.client.Tool("load", `{"n":1}`).Task("error"), "QueueFullError")
			f.Clock.Advance(11 * time.Second)
			submit(t, f.client, "load", `{"n":1}`)
			equal(t, "slots", f.slots(), queue.others+1)
		})
	}
}

func TestAFloodAtAFullQueueReadsFewOfItsTasks(t *testing.T) {
	f := startWithQueue(t, 40, 40)
	f.fill("bob", 40)
	f.Clock.Advance(time.Minute)
	var reads atomic.Int32
	f.Tap.Intercept(func(call harness.Call, pass func() (*http.Response, error)) (*http.Response, error) {
		if !call.Write() && call.Touches("caller#") {
			reads.Add(1)
		}
		return pass()
	})
	for n := range 10 {
		equal(t, "the answer", f.client.Tool("load", fmt.Sprintf(`{"n":%d}`, n)).Task("error"), "QueueFullError")
	}
	equal(t, "tasks read", reads.Load(), 16)
	equal(t, "slots", f.slots(), 40)
}
