package operate_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/telemetry/activity"
	"github.com/weir/weir/tests/harness"
)

func TestTasksAndEntriesAreFoundByWhatAnOperatorHas(t *testing.T) {
	f := start(t, 1)
	root := f.signIn("main", "root", "admin")
	alice := f.Client(f.Key("alice"))
	task := alice.With("X-Forwarded-For", "198.51.100.7").Tool("import", "{}").Task("task_id")
	alice.With("X-Forwarded-For", "203.0.113.9").Tool("report", "{}")
	id := f.logs("--ip 198.51.100.7")[0].CorrelationID
	for _, query := range []string{
		"id=" + id, "id=" + id[:8], "id=" + url.QueryEscape(" "+id[:8]+"…"), "id=" + task,
		"caller=198.51.100.7", "caller=198.51.100.0/24",
	} {
		contains(t, root.page("/activity?"+query), "alice 198.51.100.7 import")
		lacks(t, root.page("/activity?"+query), "203.0.113.9")
	}
	contains(t, root.page("/activity?id="+id[:8]+"-other"), "No entry has that id")
	contains(t, root.page("/task?id=+"+task+"+"), "import queued")

	former := dynamo.Attrs{
		string(dynamo.ByCorrelation): "main#" + id,
		dynamo.AttrAt:                activity.Entry{ID: "old", Time: f.Clock.Now()}.SortKey(),
		dynamo.AttrEntry:             `{"id":"old","site":"main","correlation_id":"` + id + `"}`,
	}
	harness.Must(t, f.App.Table.Put(t.Context(), dynamo.Key{PK: "activity#old"}, former, nil))
	equal(t, "with one of storage format 1", len(f.logs("--id "+id)), 2)
}

func TestAMistypedNameLeavesAWayOn(t *testing.T) {
	f := start(t, 1)
	root := f.signIn("main", "root", "admin")
	contains(t, root.page("/user?name=root+"), "Capabilities")
	for path, says := range map[string]string{
		"/user?name=rot": "There is no user", "/caller?name=rot": "There is no user",
		"/task?id=k": "There is no task", "/nothing": "no such page",
	} {
		reply := root.Get(path)
		equal(t, path, reply.Status, http.StatusNotFound)
		contains(t, text(reply.Body), says, "Overview Activity Limits", "Find a user", "Find a task")
	}
}

func TestAnEmptiedPageGivesWayToTheFirst(t *testing.T) {
	f := start(t, 1)
	root := f.signIn("main", "root", "admin")
	for range 51 {
		f.Key("alice")
	}
	second := "/keys" + regexp.MustCompile(`href="(\?keys_after=[^"]+)"`).FindStringSubmatch(root.html("/keys"))[1]
	last := decode[listed[identity.Key]](f, "key list --limit 0").Items[50].ID
	contains(t, root.page(second), "First page")
	page := root.told(second, root.form(second, "Revoke for good: key "+last))
	contains(t, page, "Key "+last+" of alice is revoked")
	equal(t, "keys shown", strings.Count(page, "Revoke for good"), 50)
}

func TestACallersPageJudgesOnlyWhatItKnows(t *testing.T) {
	f := start(t, 1)
	alice, root := f.Client(f.Key("alice")), f.signIn("main", "root", "admin")
	f.Clock.NextMinute()
	f.weir("limits set read 15 --user alice --for 1m")
	f.Clock.Advance(propagation)
	equal(t, "reads", f.admitted(15, alice, read), 15)
	f.Clock.Advance(2 * time.Minute)
	for _, limit := range []string{"10", "15"} {
		f.weir("limits set read " + limit)
		contains(t, root.page("/caller?name=alice"), "Peak 15 . The limit is now "+limit)
		lacks(t, root.page("/caller?name=alice"), "at the limit")
	}
	f.weir("limits set read 10 --shadow")
	f.weir("limits set read 40 --ip 198.51.100.0/24")
	contains(t, root.page("/caller?name=alice"), "10, not enforced", "From 198.51.100.0/24 the limit is 40")
}

func TestATasksPagePromisesOnlyWhatHolds(t *testing.T) {
	f := startWith(t, strings.Replace(testPolicy, "request: POST /pay", "request: POST /broken", 1), 1)
	alice, root := f.Client(f.Key("alice")), f.signIn("main", "root", "admin")
	alice.Tool("pay", "{}")
	page := root.page("/task?id=" + f.logs("--outcome uncertain")[0].ID)
	contains(t, page, "It had no idempotency key, so a retry may be sent", "sent as headers, were not kept")
	lacks(t, page, "Its key")
}

// queuedOn returns the tasks that the queue's page offers to cancel, from the top.
func queuedOn(root session) (ids []string) {
	for _, match := range regexp.MustCompile(`"Cancel task (\w+)"`).FindAllStringSubmatch(root.html("/queue"), -1) {
		ids = append(ids, match[1])
	}
	return ids
}

func TestQueuedTasksAreListedInTheOrderThatTheyRun(t *testing.T) {
	f := start(t, 1)
	root := f.signIn("main", "root", "admin")
	for _, user := range []string{"ann", "bob", "cat"} {
		client := f.Client(f.Key(user))
		for n := range 3 {
			f.Clock.Advance(time.Second)
			client.Tool("import", fmt.Sprintf(`{"n":%d}`, n))
		}
	}
	listed := queuedOn(root)
	var ran []string
	f.Tap.Intercept(func(_ harness.Call, send func() (*http.Response, error)) (*http.Response, error) {
		f.Clock.Advance(time.Millisecond) // so that no two start at the same moment
		return send()
	})
	f.Drain()
	started := map[string]time.Time{}
	for _, entry := range f.logs("--outcome succeeded") {
		ran = append(ran, entry.ID)
		started[entry.ID] = decode[struct{ Started time.Time }](f, "task show "+entry.ID).Started
	}
	slices.SortFunc(ran, func(a, b string) int { return started[a].Compare(started[b]) })
	equal(t, "tasks that ran", len(ran), 9)
	equal(t, "their order", fmt.Sprint(listed), fmt.Sprint(ran))
}

// freezeIndexes answers each query of an index as it was first answered from now on.
func (f fixture) freezeIndexes() {
	var answers sync.Map
	f.Tap.Intercept(func(call harness.Call, send func() (*http.Response, error)) (*http.Response, error) {
		response, err := send()
		if err != nil || !strings.Contains(call.Body, `"IndexName"`) {
			return response, err
		}
		defer response.Body.Close()
		fresh, err := io.ReadAll(response.Body)
		letters := []byte(call.Body)
		slices.Sort(letters) // the SDK writes a query's members in any order
		first, _ := answers.LoadOrStore(string(letters), fresh)
		body := io.NopCloser(bytes.NewReader(first.([]byte)))
		return &http.Response{StatusCode: response.StatusCode, Header: http.Header{}, Body: body}, err
	})
}

func TestConsoleShowsWhatWasDoneWhileTheIndexesLag(t *testing.T) {
	f := start(t, 1)
	alice, root := f.Client(f.Key("alice")), f.signIn("main", "root", "admin")
	cancelled, kept := alice.Tool("import", "{}").Task("task_id"), alice.Tool("report", "{}").Task("task_id")
	waiting := alice.Tool("purge", "{}").Task("task_id")
	alice.With("Idempotency-Key", "order-17").Post("/broken", "{}")
	uncertain := f.logs("--outcome uncertain")[0].ID
	f.freezeIndexes()
	for _, path := range []string{"", "/queue", "/activity"} {
		contains(t, root.html(path), cancelled, waiting, uncertain)
	}

	for _, form := range []string{"do=cancel&id=" + cancelled, "do=cancel&id=" + waiting, "do=settle&finding=applied&id=" + uncertain} {
		root.submit("/queue", form)
		root.submit("/queue", form)
	}
	late := alice.Tool("import", `{"late":true}`).Task("task_id")
	lacks(t, root.html("/activity"), late, "task cancel") // so the indexes do lag
	lacks(t, root.html("/queue"), cancelled, waiting, uncertain)
	equal(t, "still queued", fmt.Sprint(queuedOn(root)), fmt.Sprint([]string{kept, late}))
	for _, path := range []string{"", "/queue"} {
		contains(t, root.page(path), "Tasks in the queue 2 of 300", "Awaiting approval 0", "Uncertain writes 0")
	}
	contains(t, root.page("/task?id="+late), "import queued")
	f.Drain()
	equal(t, "queued after all have run", len(queuedOn(root)), 0)
}

func TestARangeIsNotSaidToHaveSpentNothing(t *testing.T) {
	f := start(t, 1)
	root := f.signIn("main", "root", "admin")
	read(f.Client(f.Key("alice")).With("X-Forwarded-For", "198.51.100.9"))
	lacks(t, root.page("/activity?caller=198.51.100.0/24"), "Use of each budget", "without a credential")
	contains(t, root.page("/activity?caller=198.51.100.9"), "Use of each budget", "without a credential")
	contains(t, text(root.Get("/caller?name=198.51.100.0/24").Body), "is a range")
	f.fails("limits usage 198.51.100.0/24", "is a range")
}
