package core

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/core/operation"
	"github.com/weir/weir/pkg/core/settings"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/tests/harness"
)

// revocations each take away ann's right to write. They report failures without ending the test,
// since they run on a server's goroutine.
var revocations = map[string]func(context.Context, fixture) error{
	"blocked": func(ctx context.Context, f fixture) error {
		_, err := f.App.Identity.Block(ctx, "main", "ann", true)
		return err
	},
	"switched off writes": func(ctx context.Context, f fixture) error {
		_, err := f.App.Settings.SetGate(ctx, "main", settings.Gate{Closed: true})
		return err
	},
	"capability": func(ctx context.Context, f fixture) error {
		_, err := f.App.Identity.ChangeUser(ctx, "main", "ann", identity.UserChange{Can: &[]policy.Right{policy.Read}})
		return err
	},
	"revoked": func(ctx context.Context, f fixture) error {
		_, err := f.App.Identity.RevokeKey(ctx, "main", identity.KeyID("main", f.key))
		return err
	},
}

func storesRunning(call harness.Call) bool {
	return call.Stores(operation.Running)
}

func setsMark(call harness.Call) bool {
	return call.Write() && strings.Contains(call.Body, "limit#marks#")
}

// startsWrite matches both ways in which an immediate write becomes running.
func startsWrite(call harness.Call) bool { return setsMark(call) || storesRunning(call) }

// revokeDuring takes the right away during the first matching call, which takes six seconds.
func (f fixture) revokeDuring(t *testing.T, right string, matches func(harness.Call) bool) {
	var once sync.Once
	f.Tap.Intercept(func(call harness.Call, pass func() (*http.Response, error)) (*http.Response, error) {
		if matches(call) {
			once.Do(func() {
				equal(t, "revocation", revocations[right](t.Context(), f), nil)
				f.Clock.Advance(6 * time.Second)
			})
		}
		return pass()
	})
}

func TestARightTakenAwayDuringASlowToolListStopsTheWrite(t *testing.T) {
	for right, revoke := range revocations {
		t.Run(right, func(t *testing.T) {
			server := sdk.NewServer(&sdk.Implementation{Name: "bank", Version: "1"}, nil)
			server.AddTool(&sdk.Tool{Name: "transfer", InputSchema: map[string]any{"type": "object"}},
				func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
					t.Error("the write went out")
					return &sdk.CallToolResult{}, nil
				})
			var f fixture
			var slow sync.Once
			handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
			bank := harness.NewUpstream(t, func(w http.ResponseWriter, r *http.Request) {
				slow.Do(func() {
					equal(t, "revocation", revoke(r.Context(), f), nil)
					f.Clock.Advance(7 * time.Second)
				})
				handler.ServeHTTP(w, r)
			})
			f.Weir = harness.Start(t, harness.Options{Policy: "version: 1\nupstreams: {bank: {url: " + bank.URL + ", protocol: mcp}}"})
			f.key = f.Key("ann")
			contains(t, f.Client(f.key).Tool("transfer", "{}").Body, right)
		})
	}
}

func TestWhatTheRereadingBesideAChargeShowsStopsThePayment(t *testing.T) {
	for right, revoke := range revocations {
		t.Run(right, func(t *testing.T) {
			f := start(t, harness.Options{}, nil)
			passed(t, f.client.Get("/items"))
			harness.Must(t, revoke(t.Context(), f))
			f.Clock.Advance(3 * time.Second) // still fresh, but due to be read ahead
			contains(t, f.client.Post("/pay", "{}").Body, right)
			equal(t, "upstream calls", f.api.Count(), 1)
			_, err := f.App.Identity.Block(t.Context(), "main", "ann", false)
			harness.Must(t, err)
			equal(t, "money left", left(t, f.Client(f.Key("ann")), "money"), 10)
		})
	}
}

func TestNothingIsSentOnRightsOlderThanFiveSeconds(t *testing.T) {
	charge := func(call harness.Call) bool { return call.Write() && call.Touches("limit#") }
	for right := range revocations {
		for name, c := range map[string]struct {
			during func(harness.Call) bool
			send   func(harness.Client) harness.Reply
		}{
			"a plain write's charge": {charge, func(c harness.Client) harness.Reply { return c.Post("/pay", "{}") }},
			"a keyed write's charge": {charge, onceOnlyWrites["keyed REST"]},
			"a keyed write's start":  {startsWrite, onceOnlyWrites["keyed REST"]},
			"a tool's start":         {startsWrite, onceOnlyWrites["tool"]},
		} {
			t.Run(right+" during "+name, func(t *testing.T) {
				f := start(t, harness.Options{}, nil)
				passed(t, f.client.RPC("ping", "{}"))
				f.revokeDuring(t, right, c.during)
				contains(t, c.send(f.client).Body, right)
				equal(t, "upstream calls", f.api.Count(), 0)
				f.Clock.NextMinute()
				harness.Must(t, f.App.Sweep(t.Context()))
				uncertain, _, err := f.App.Operations.List(t.Context(), "main", []string{"uncertain"}, "", 10)
				harness.Must(t, err)
				equal(t, "open writes", len(uncertain), 0)
			})
		}
	}
}

func TestAWorkerWhoseClaimWasSlowJudgesTheTaskAgain(t *testing.T) {
	t.Parallel()
	f := start(t, harness.Options{}, nil)
	task := submit(t, f.client, "load", "{}")
	f.revokeDuring(t, "switched off writes", storesRunning)
	f.Work()
	equal(t, "status", f.client.Poll(task).Task("status"), "queued")
	for range 5 {
		if worked, _ := f.Instances[0].WorkOnce(t.Context(), 1); worked {
			break
		}
	}
	contains(t, f.client.Poll(task).Body, "cancelled", "switched off writes")
	equal(t, "upstream calls", f.api.Count(), 0)
}
