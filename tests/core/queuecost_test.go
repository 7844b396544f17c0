package core

import (
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/weir/weir/tests/harness"
)

func queries(calls []harness.Call) (n int) {
	for _, call := range calls {
		if call.Operation == "Query" {
			n++
		}
	}
	return n
}

func TestATaskThatFindsTheQueueEmptyNeverTouchesTheLine(t *testing.T) {
	t.Parallel()
	f := start(t, harness.Options{}, nil)
	for range 3 { // a backlog leaves nothing behind that the next task would pay for
		submit(t, f.client, "report", "{}")
	}
	f.Drain()
	for range 2 {
		submission := f.Tap.Measure(func() { submit(t, f.client, "report", "{}") })
		equal(t, "item writes of the submission", submission.Writes, 4)
		shift := f.Tap.Measure(func() { f.Work() })
		equal(t, "item writes of the worker", shift.Writes, 4)
		equal(t, "its round trips, with receiving and deleting its message", shift.RoundTrips, 5+2)
		equal(t, "its queries", queries(shift.Calls), 0)
	}
	equal(t, "upstream calls", f.api.Count(), 5)
}

func TestPollAfterFollowsATaskThatFoundTheQueueEmpty(t *testing.T) {
	t.Parallel()
	for name, waited := range map[string]time.Duration{"at once": 0, "late": 10 * time.Minute} {
		t.Run(name, func(t *testing.T) {
			entered, release := make(chan struct{}), make(chan struct{})
			f := start(t, harness.Options{}, func(http.ResponseWriter, *http.Request) {
				close(entered)
				<-release
			})
			submit(t, f.client, "report", "{}")
			f.Clock.Advance(waited)
			var working sync.WaitGroup
			defer working.Wait()
			defer close(release)
			working.Go(func() { f.Work() })
			<-entered
			f.Clock.Advance(40 * time.Second)
			bob := f.Client(f.Key("bob"))
			task := submit(t, bob, "report", "{}")
			eventually(t, "the running task counts", func() bool { return pollAfter(bob.Poll(task)) == 22 })
		})
	}
}

func TestCancellingReadsNothingOfABacklog(t *testing.T) {
	t.Parallel()
	f := start(t, harness.Options{}, nil)
	var tasks []string
	for range 5 {
		tasks = append(tasks, submit(t, f.client, "report", "{}"))
	}
	for n, task := range tasks {
		cancel := func() { passed(t, f.client.Tool("pom_cancel_task", `{"task_id":"`+task+`"}`)) }
		equal(t, "queries", queries(f.Tap.Count(cancel).Calls), 0)
		tally, err := f.App.Queue.Tally(t.Context())
		harness.Must(t, err)
		equal(t, "depth", tally.Depth(), len(tasks)-n-1)
	}
}

func TestASweepThatFindsNothingIsOneRoundOfReads(t *testing.T) {
	t.Parallel()
	f := start(t, harness.Options{}, nil)
	submit(t, f.client, "report", "{}")
	f.Drain()
	f.Clock.Advance(time.Minute)
	cost := f.Tap.Measure(func() { harness.Must(t, f.Instances[0].Sweep(t.Context())) })
	equal(t, "item writes and round trips", [2]int{cost.Writes, cost.RoundTrips}, [2]int{0, 1})
}
