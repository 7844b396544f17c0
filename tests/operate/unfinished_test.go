package operate_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/weir/weir/pkg/telemetry/activity"
	"github.com/weir/weir/tests/harness"
)

// paged follows a filter's cursor in pages of two, and returns each entry's id and outcome.
func (f fixture) paged(filter activity.Filter) (found []string) {
	filter.Site = "main"
	filter.Limit = 2
	for {
		page, err := f.App.Operations.Activity(f.t.Context(), filter)
		harness.Must(f.t, err)
		for _, entry := range page.Entries {
			found = append(found, entry.ID+" "+entry.Outcome)
		}
		if page.Next == "" {
			return found
		}
		filter.Cursor = page.Next
	}
}

func TestEveryFilterFindsUnfinishedTasksAsTheyAre(t *testing.T) {
	for name, before := range map[string]bool{"the first runs": false, "a later one runs": true} {
		t.Run(name, func(t *testing.T) {
			f := start(t, 1)
			ann, bob := f.Client(f.Key("ann")), f.Client(f.Key("bob"))
			var all []string // the oldest first
			submit := func(client harness.Client, tool, arguments, outcome string) string {
				f.Clock.Advance(time.Second)
				task := client.Tool(tool, arguments).Task("task_id")
				all = append(all, task+" "+outcome)
				return task
			}
			approved := submit(ann, "purge", "{}", "queued")
			if before {
				submit(ann, "report", "{}", "succeeded")
			}
			running := submit(ann, "slow", "{}", "running")
			submit(ann, "import", `{"idempotency_key":"k"}`, "queued")
			submit(ann, "purge", `{"n":2}`, "awaiting_approval")
			if before {
				f.Work()
			}
			var working sync.WaitGroup
			defer working.Wait()
			working.Go(func() { f.Work() })
			f.slow <- struct{}{}
			defer close(f.slow)
			for range 4 {
				submit(bob, "report", "{}", "queued")
			}
			waiting, err := f.App.Operations.Get(t.Context(), approved)
			harness.Must(t, err)
			_, err = f.App.Operations.Approve(t.Context(), waiting, "ann")
			harness.Must(t, err)

			for _, outcomes := range [][]string{
				nil, {"queued"}, {"running"}, {"queued", "running"}, {"awaiting_approval", "queued"},
				{"succeeded", "running"}, {"succeeded", "queued"},
			} {
				want := slices.DeleteFunc(slices.Clone(all), func(task string) bool {
					var id, outcome string
					_, _ = fmt.Sscan(task, &id, &outcome)
					return outcomes != nil && !slices.Contains(outcomes, outcome)
				})
				equal(t, fmt.Sprint(outcomes), fmt.Sprint(f.paged(activity.Filter{Operations: outcomes, OldestFirst: true})), fmt.Sprint(want))
				slices.Reverse(want)
				equal(t, fmt.Sprint(outcomes), fmt.Sprint(f.paged(activity.Filter{Operations: outcomes})), fmt.Sprint(want))
			}
			equal(t, "ann's", fmt.Sprint(f.paged(activity.Filter{Caller: "ann", OldestFirst: true})), fmt.Sprint(all[:len(all)-4]))
			run := f.logs("--outcome running")[0]
			equal(t, "by its correlation id", fmt.Sprint(f.paged(activity.Filter{CorrelationID: run.CorrelationID})), "["+running+" running]")
			lacks(t, f.weir("task list --state queued,running --site shop"), running, approved)
		})
	}
}

func TestTheQueuesPageReadsAPageOfTasksAtAnyDepth(t *testing.T) {
	f := startWith(t, testPolicy+"queue: {per_caller: 300}", 1)
	f.weir("limits set submit 300")
	f.Clock.Advance(propagation)
	ann, root := f.Client(f.Key("ann")), f.signIn("main", "root", "admin")
	submit := func(tasks int) {
		for range tasks {
			f.Clock.Advance(time.Millisecond)
			ann.Tool("report", "{}")
		}
	}
	calls := func() int {
		queuedOn(root)
		return len(f.Tap.Count(func() { equal(t, "tasks listed", len(queuedOn(root)), 50) }).Calls)
	}
	submit(60)
	shallow := calls()
	submit(140)
	contains(t, root.page("/queue"), "200 of 300")
	equal(t, "calls", calls(), shallow)
	if shallow > 25 {
		t.Errorf("%d calls: it reads the tasks one by one", shallow)
	}
}
