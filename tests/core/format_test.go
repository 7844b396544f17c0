package core

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/pkg/admin"
	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/telemetry/activity"
	"github.com/weir/weir/tests/harness"
)

var saveFormat = flag.String("save-format", "", "write a table of today's format to this new file; a released one is never written again")

// savedTable is a table as a release left it, with the secrets and ids that lead into it.
type savedTable struct {
	Key, Access, Refresh, Session, Finished, Queued, Uncertain string
	Items                                                      []json.RawMessage
}

// savedAt is so far ahead that no emulator expires the items.
var savedAt = time.Date(2100, 1, 1, 12, 5, 1, 0, time.UTC)

var longText = `{"text":"` + strings.Repeat("long ", 2000) + `"}`

func startAtSavedTime(t *testing.T) fixture {
	t.Helper()
	f := start(t, harness.Options{}, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/hasty-pay" {
			w.WriteHeader(http.StatusInternalServerError)
		}
		fmt.Fprint(w, "answer to ", r.URL.Path)
	})
	f.Clock.Advance(savedAt.Sub(f.Clock.Now()))
	return f
}

func saveTable(t *testing.T, path string) {
	t.Helper()
	f, ctx := startAtSavedTime(t), t.Context()
	saved := savedTable{Key: f.key}
	_, err := operator(t, f).SetLimit(ctx, admin.LimitChange{Budget: "money", Limit: "7"})
	harness.Must(t, err)
	passed(t, f.client.With("Idempotency-Key", "k").Post("/pay", "{}"))
	saved.Uncertain = f.client.Tool("hasty_pay", "{}").Task("task_id")
	saved.Finished = submit(t, f.client, "report", "{}")
	f.Drain()
	saved.Queued = submit(t, f.client, "load", longText)

	user, err := f.App.Identity.User(ctx, "main", "ann")
	harness.Must(t, err)
	saved.Session, err = f.App.Identity.CreateSession(ctx, user, "")
	harness.Must(t, err)
	code, err := f.App.Identity.Authorize(ctx, user.Caller(identity.KindSession),
		identity.Consent{Client: "editor", Resource: identity.ResourceMCP, Scopes: []policy.Right{policy.Read}, Challenge: "c"})
	harness.Must(t, err)
	tokens, err := f.App.Identity.Exchange(ctx, identity.TokenRequest{Site: "main", Client: "editor", Secret: code, Challenge: "c"})
	harness.Must(t, err)
	saved.Access, saved.Refresh = tokens.Access, tokens.Refresh

	harness.Must(t, json.Unmarshal([]byte(f.Dynamo("Scan", "").Body), &saved))
	encoded, err := json.Marshal(saved)
	harness.Must(t, err)
	harness.Must(t, os.WriteFile(path, []byte(strings.ReplaceAll(string(encoded), "}},{", "}},\n{")+"\n"), 0o600))
}

func TestATableOfFormat1Opens(t *testing.T) {
	if *saveFormat != "" {
		saveTable(t, *saveFormat)
	}
	encoded, err := os.ReadFile("testdata/format-1.json")
	harness.Must(t, err)
	var saved savedTable
	harness.Must(t, json.Unmarshal(encoded, &saved))
	f, ctx := startAtSavedTime(t), t.Context()
	f.PutItems(saved.Items)
	f.Upgrade()
	client := f.Client(saved.Key)

	equal(t, "money left", left(t, client, "money"), 5)
	equal(t, "the repeat's body", passed(t, client.With("Idempotency-Key", "k").Post("/pay", "{}")).Body, "answer to /pay")
	toolError(t, client.Tool("hasty_pay", "{}"), saved.Uncertain, "uncertain")
	contains(t, client.Poll(saved.Finished).Body, "succeeded", "answer to /report")
	page, err := operator(t, f).Activity(ctx, activity.Filter{})
	harness.Must(t, err)
	contains(t, fmt.Sprint(page), saved.Uncertain, saved.Finished, saved.Queued, "operator")

	passed(t, f.Client(saved.Access).RPC("tools/list", "{}"))
	_, err = f.App.Identity.Refresh(ctx, identity.TokenRequest{Site: "main", Client: "editor", Secret: saved.Refresh})
	harness.Must(t, err)
	if session, err := f.App.Identity.Session(ctx, "main", saved.Session); session == nil {
		t.Errorf("the session is gone: %v", err)
	}

	equal(t, "upstream calls", f.api.Count(), 0)
	f.Clock.Advance(2 * time.Minute)
	harness.Must(t, f.App.Sweep(ctx))
	f.Drain()
	equal(t, "the queued task", client.Poll(saved.Queued).Task("status"), "succeeded")
	equal(t, "its arguments arrived whole", f.api.Received()[0].Body == longText, true)
}
