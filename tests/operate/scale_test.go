package operate_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weir/weir/pkg/telemetry/activity"
	"github.com/weir/weir/tests/harness"
)

var storedEntries = flag.Int("entries", 600, "how many entries to store before counting what a page reads")

// itemsRead counts the items that queries go through during the work.
func (f fixture) itemsRead(work func()) int {
	var items atomic.Int64
	f.Tap.Intercept(func(call harness.Call, send func() (*http.Response, error)) (*http.Response, error) {
		if call.Operation == "Scan" || strings.Contains(call.Body, "FilterExpression") {
			f.t.Errorf("a scan or a filter: %s", call.Body)
		}
		response, err := send()
		if err != nil || call.Operation != "Query" {
			return response, err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		var answer struct{ Count int64 }
		if err == nil {
			err = json.Unmarshal(body, &answer)
		}
		items.Add(answer.Count)
		return &http.Response{StatusCode: response.StatusCode, Header: response.Header, Body: io.NopCloser(bytes.NewReader(body))}, err
	})
	defer f.Tap.Intercept(nil)
	work()
	return int(items.Load())
}

func (f fixture) storeEntries(n int) {
	log := activity.New(f.App.Table, f.Clock.Now)
	for i := range n {
		f.Clock.Advance(time.Duration(i%2) * time.Millisecond) // pairs share a moment
		harness.Must(f.t, log.Record(f.t.Context(), activity.Entry{
			Site: "main", Outcome: []string{activity.Refused, activity.Denied}[i%2], User: fmt.Sprint("user", i%5),
			CorrelationID: fmt.Sprint("id", i), Action: "GET /stored",
		}))
	}
}

func TestPageReadsInProportionToWhatItShows(t *testing.T) {
	f := start(t, 1)
	root := f.signIn("main", "root", "admin")
	f.storeEntries(*storedEntries)
	next := regexp.MustCompile(`href="(\?after=[^"]+)"`).FindStringSubmatch(root.html("/activity"))[1]
	for path, want := range map[string]int{
		"": 10, "/activity": 50, "/activity" + next: 50, "/activity?caller=user3": 50, "/activity?outcome=denied": 50,
		"/activity?id=id77": 1, "/activity?caller=nobody": 0, "/caller?name=user3": 10, "/queue": 0,
	} {
		var shown int
		read := f.itemsRead(func() { shown = strings.Count(root.page(path), "GET /stored") })
		equal(t, "entries on "+path, shown, want)
		if read < shown || read > 2*shown+24 { // each shard is asked for more than its share
			t.Errorf("%s read %d items to show %d", path, read, shown)
		}
	}
}

func TestLogsPageWithoutGapsOrRepeats(t *testing.T) {
	f := start(t, 1)
	f.storeEntries(130)
	for flags, want := range map[string]int{"": 130, "--caller user1": 26, "--caller user1 --outcome denied": 13} {
		seen, after := map[string]bool{}, ""
		last := f.Clock.Now()
		for range want/6 + 1 {
			page := decode[listed[activity.Entry]](f, "logs --limit 6 --after="+after+" "+flags)
			for _, entry := range page.Items {
				if seen[entry.ID] || entry.Time.After(last) {
					t.Fatalf("repeated or out of order: %+v", entry)
				}
				seen[entry.ID], last = true, entry.Time
			}
			after = page.Next
		}
		equal(t, "entries with "+flags, len(seen), want)
		equal(t, "cursor at the end", after, "")
	}
	first := f.run("logs")
	equal(t, "lines by default", strings.Count(first.out, "\n"), 101)
	contains(t, first.err, "There is more: add --after")
	f.Clock.Advance(time.Hour)
	equal(t, "of the last half hour", len(f.logs("--since 30m")), 0)
	equal(t, "of the last day", len(f.logs("--since 1d")), 130)
}
