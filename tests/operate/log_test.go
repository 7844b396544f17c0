package operate_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/telemetry/activity"
	"github.com/weir/weir/pkg/telemetry/metrics"
	"github.com/weir/weir/tests/harness"
)

// metrics adds up what CloudWatch would take from the log for this stack.
func (f fixture) metrics() map[string]int {
	f.t.Helper()
	sums := map[string]int{}
	for _, line := range f.Log.Lines() {
		var members map[string]any
		var document struct {
			AWS struct {
				Timestamp         int64
				CloudWatchMetrics []struct {
					Namespace  string
					Dimensions [][]string
					Metrics    []struct{ Name string }
				}
			} `json:"_aws"`
		}
		harness.Must(f.t, json.Unmarshal([]byte(line), &members))
		harness.Must(f.t, json.Unmarshal([]byte(line), &document))
		for _, directive := range document.AWS.CloudWatchMetrics {
			if directive.Namespace != metrics.Namespace || fmt.Sprint(directive.Dimensions) != "[[Stack]]" || members["Stack"] != f.Stack || document.AWS.Timestamp == 0 {
				f.t.Fatalf("not a metric of this stack: %s", line)
			}
			for _, metric := range directive.Metrics {
				value, ok := members[metric.Name].(float64)
				if !ok {
					f.t.Fatalf("no value for %s: %s", metric.Name, line)
				}
				sums[metric.Name] += int(value)
			}
		}
	}
	return sums
}

func TestEachRequestWritesOneLineWithoutSecretsOrBodies(t *testing.T) {
	f := start(t, 1)
	key := f.Key("alice")
	alice := f.Client(key).With("Cookie", "sid=PRIVATE")
	f.weir("limits set write 1")
	replies := []harness.Reply{
		alice.Get("/things?token=PRIVATE"), alice.Post("/things", `{"card":"PRIVATE"}`), alice.Post("/things", `{"card":"PRIVATE"}`),
		alice.Get("/unlisted/" + key), alice.Get("/broken?token=PRIVATE"), f.Client("PRIVATE").Get("/things"),
		alice.Tool("look", `{"n":"PRIVATE"}`), alice.Tool(key, "{}"), alice.Post("/mcp", "PRIVATE"),
		alice.Get("/oauth/sign-in?code=PRIVATE"), alice.Get("/console?x=PRIVATE"), alice.Get("/sites/none/mcp"),
	}
	f.upstream.Close()
	replies = append(replies, alice.Get("/things?token=PRIVATE"))

	lines := f.Log.Lines()
	if len(lines) != len(replies) {
		t.Fatalf("%d lines for %d requests", len(lines), len(replies))
	}
	for i, reply := range replies {
		contains(t, lines[i], `"correlation_id":"`+reply.Header.Get("X-Correlation-Id"), fmt.Sprintf(`"status":%d`, reply.Status))
	}
	contains(t, lines[2], `"user":"alice"`, `"budget":"write"`, `"action":"POST /things"`)
	lacks(t, strings.Join(lines, "\n")+f.weir("logs --json"), "PRIVATE", key[len(key)-20:])
}

func TestMetrics(t *testing.T) {
	f := start(t, 1)
	alice := f.Client(f.Key("alice"))
	f.weir("limits set read 2")
	f.weir("limits set tool_call 1")
	f.admitted(5, alice, read)
	look(alice)
	equal(t, "status of an MCP refusal", look(alice).Status, http.StatusOK)
	alice.With("Idempotency-Key", "k").Post("/broken", "{}")
	alice.Tool("report", "{}")
	f.Clock.Advance(7 * time.Second)
	harness.Must(t, f.App.Sweep(t.Context()))

	f.Tap.Intercept(func(call harness.Call, send func() (*http.Response, error)) (*http.Response, error) {
		if call.Touches("caller#") || call.Touches("refusals#") {
			t.Error("it wrote activity while storage was the failure")
		}
		return harness.Down(call, send)
	})
	equal(t, "with storage down", pay(alice).Status, http.StatusServiceUnavailable)

	got := f.metrics()
	for name, want := range map[string]int{
		"Admitted": 5, "Admitted.ip": 5, "Admitted.read": 2, "Admitted.tool_call": 1, "Admitted.submit": 1,
		"Refused": 4, "Refused.read": 3, "Refused.tool_call": 1,
		"LimiterUnavailable": 1, "UncertainWrites": 1, "QueueDepth": 1, "OldestTaskAge": 7,
	} {
		equal(t, name, got[name], want)
	}
}

func TestAdmissionsAreReportedTogetherAndAtMostNineteenLate(t *testing.T) {
	f := start(t, 1)
	alice := f.Client(f.Key("alice"))
	const requests = 45
	for sent := 1; sent <= requests; sent++ {
		read(alice)
		if late := sent - f.metrics()["Admitted.read"]; late < 0 || late > 19 {
			t.Fatalf("after %d requests, %d are not reported", sent, late)
		}
	}
	equal(t, "lines with metrics", strings.Count(strings.Join(f.Log.Lines(), ""), `"_aws"`), 3)
	f.Clock.Advance(30 * time.Second)
	read(alice)
	equal(t, "reported after a pause", f.metrics()["Admitted"], requests+1)
}

func TestALineLeavesOutWhatGoesWithoutSaying(t *testing.T) {
	f := start(t, 1)
	alice := f.Client(f.Key("alice"))
	read(alice) // carries the metrics
	fieldsAfter := func(harness.Reply) string {
		var members map[string]any
		lines := f.Log.Lines()
		harness.Must(t, json.Unmarshal([]byte(lines[len(lines)-1]), &members))
		return strings.Join(slices.Sorted(maps.Keys(members)), " ")
	}
	equal(t, "a read", fieldsAfter(read(alice)), "action client correlation_id ip method ms path status time user")
	equal(t, "a tool call", fieldsAfter(look(alice)), "action client correlation_id ip ms status time user")
	lacks(t, fieldsAfter(alice.Tool("pay", "{}")), "task_id")
	contains(t, fieldsAfter(alice.Tool("report", "{}")), "task_id")
	contains(t, fieldsAfter(alice.With("Idempotency-Key", "k").Post("/broken", "{}")), "task_id")
	contains(t, fieldsAfter(alice.Post("/sites/shop/mcp", "{}")), "method", "path", "site")
	f.Tap.Intercept(harness.Down)
	contains(t, fieldsAfter(pay(alice)), "level", "Stack", "_aws")
}

func TestFirstRefusalOfEachCallerAndBudgetIsRecorded(t *testing.T) {
	f := start(t, 2)
	f.weir("limits set read 1")
	f.weir("limits set money 0")
	var want []string
	for i := range 8 {
		user := fmt.Sprint("user", i)
		client := f.Client(f.Key(user))
		f.admitted(7, client, read)
		f.admitted(4, client, pay)
		want = append(want, user+" money", user+" money", user+" read", user+" read") // by each instance
	}
	var got []string
	for _, entry := range f.logs("--outcome refused") {
		got = append(got, entry.User+" "+entry.Budget)
	}
	slices.Sort(got)
	equal(t, "entries", fmt.Sprint(got), fmt.Sprint(want))
}

func TestRefusalIsFoundByItsCorrelationIDAndAFloodWritesNothingMore(t *testing.T) {
	f := start(t, 1)
	alice := f.Client(f.Key("alice"))
	f.weir("limits set money 0")
	id := pay(alice).Header.Get("X-Correlation-Id")
	contains(t, f.weir("logs --id "+strings.ToUpper(id)), "refused", "alice", "POST /pay", "Over the money limit of 0")
	equal(t, "calls in a flood", len(f.Tap.Count(func() { f.admitted(200, alice, pay) }).Calls), 0)

	f.Clock.NextMinute()
	pay(alice)
	equal(t, "entries after the next minute's first", len(f.logs("--caller alice")), 2)
	contains(t, f.signIn("main", "root", "admin").page("/activity"), "202 in the last hour, at most 201 in a minute")
}

func TestRefusalThatCouldNotBeRecordedIsRecordedLater(t *testing.T) {
	f := start(t, 1)
	alice := f.Client(f.Key("alice"))
	f.weir("limits set money 0")
	f.Tap.Intercept(func(call harness.Call, send func() (*http.Response, error)) (*http.Response, error) {
		if call.Touches("caller#") {
			return harness.Hanging(call, send)
		}
		return send()
	})
	equal(t, "refused by", pay(alice).RefusedBy(), "money")
	contains(t, f.Log.Lines()[0], "activity_error")
	f.Tap.Intercept(nil)
	f.Clock.Advance(propagation)
	pay(alice)
	equal(t, "entries", len(f.logs("--outcome refused")), 1)
}

func TestFloodOfBadCredentialsWritesAHandfulOfEntries(t *testing.T) {
	for name, step := range map[string]int{"one address": 0, "many addresses": 1} {
		t.Run(name, func(t *testing.T) {
			f := start(t, 1)
			f.weir(map[int]string{0: "limits set ip 20", 1: "limits set ip off"}[step]) // spares the emulator 5,000 counters
			for i := range 5000 {
				addr := netip.AddrFrom4([4]byte{10, 0, byte(i * step >> 8), byte(i * step)})
				status := f.Client(fmt.Sprint("weir_guess", i)).With("X-Forwarded-For", addr.String()).Get("/things").Status
				if status != http.StatusUnauthorized && status != http.StatusTooManyRequests {
					t.Fatalf("status %d", status)
				}
			}
			if denied, all := len(f.logs("--outcome denied")), len(f.logs("")); denied == 0 || all > 5 {
				t.Errorf("%d entries, of which %d denials", all, denied)
			}
		})
	}
}

func TestActivityHoldsWhatWentWrongAndEachOperationOnce(t *testing.T) {
	f := start(t, 1)
	alice, reader := f.Client(f.Key("alice")), f.Client(f.KeyOf("main", "bob", "read", "read"))
	requests := []struct {
		reply harness.Reply
		want  string
	}{
		{read(alice), ""},
		{f.Client("").Get("/wp-login.php"), ""},
		{alice.Get("/broken"), activity.Failed},
		{pay(reader), activity.Denied},
		{alice.Tool("look", `{"n":"x"}`), activity.Invalid},
		{alice.Tool("pay", "{}"), "succeeded"},
		{alice.Tool("pay", "{}"), activity.Held},
		{alice.Tool("report", "{}"), "queued"},
		{alice.With("Idempotency-Key", "k").Post("/broken", "{}"), "uncertain"},
	}
	for i, request := range requests {
		var outcomes []string
		for _, entry := range f.logs("--id " + request.reply.Header.Get("X-Correlation-Id")) {
			outcomes = append(outcomes, entry.Outcome)
		}
		equal(t, fmt.Sprint("request ", i), strings.Join(outcomes, " "), request.want)
	}
	equal(t, "alice's failures", len(f.logs("--caller alice --outcome failed")), 1)
	equal(t, "another site's entries", len(f.logs("--site shop")), 0)

	f.Drain()
	f.Clock.Advance(activity.Retention)
	if left := f.logs(""); len(left) != 1 || left[0].Outcome != "uncertain" {
		t.Errorf("after a week only the unsettled write may be left: %+v", left)
	}
	f.fails("logs --outcome lost", "the outcomes are refused")
}

func TestASiteSeesWhatIsDelegatedToItAndNothingElse(t *testing.T) {
	f := startWith(t, strings.Replace(testPolicy, "tools: *tools}", "tools: *tools, delegate_can: [read, write], limits: {tool_call: 2}}\ndelegate: [shop]", 1), 1)
	alice := f.Client(f.Key("alice"))
	f.weir("limits set submit 2")
	f.Clock.Advance(propagation)
	task := alice.Tool("shop__import", "{}").Task("task_id")
	alice.Tool("import", "{}")
	equal(t, "by the main site", alice.Tool("shop__report", "{}").RefusedBy(), "submit")
	equal(t, "by the shop", f.admitted(4, alice, func(c harness.Client) harness.Reply { return c.Tool("shop__look", "{}") }), 2)
	look(alice)

	equal(t, "entries of the shop", len(f.logs("--site shop")), 2)
	contains(t, f.weir("logs --site shop --caller main/alice"), "Over the tool_call limit of 2", "Task "+task+" of the main site")
	contains(t, f.weir("logs --outcome refused"), "Over the tool_call limit of 2, on site shop", "Over the submit limit of 2\n")
	keyID := decode[listed[identity.Key]](f, "key list").Items[0].ID
	contains(t, words(f.weir("limits usage main/alice --site shop")), "tool_call key "+keyID+" 2 2 2 2 1", "submit key "+keyID+" 120 1 1 1 0")
	contains(t, f.signIn("shop", "sam", "admin").html("/caller?name=main/alice"), "budget=tool_call&amp;kind=user&amp;who=main%2falice")
}
