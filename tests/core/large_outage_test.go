package core_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/weir/weir/tests/harness"
)

// On a small function the check of a large body takes seconds, which must not come before the 503's own.
func TestAnOutageIsFoundBeforeALargeBodyIsChecked(t *testing.T) {
	upstream := harness.NewUpstream(t, nil)
	w := harness.Start(t, harness.Options{Policy: `
version: 1
upstreams: {api: {url: "` + upstream.URL + `"}}
routes: [{match: "POST /things", upstream: api}]
tools: {add: {upstream: api, request: POST /things}}
`})
	client := w.Client(w.Key("ann"))
	large := `{"text":"` + strings.Repeat("x", 200<<10) + `"}`
	if status := client.Post("/things", large).Status; status != http.StatusOK {
		t.Fatalf("status %d while storage is up", status)
	}
	w.Tap.Intercept(func(call harness.Call, send func() (*http.Response, error)) (*http.Response, error) {
		if call.Write() {
			t.Errorf("it got as far as a write: %.200s", call.Body)
		}
		return harness.Down(call, send)
	})
	for _, reply := range []harness.Reply{client.Post("/things", large), client.Tool("add", large)} {
		if !strings.Contains(reply.Body, "RateLimitUnavailableError") {
			t.Errorf("%d %.200s", reply.Status, reply.Body)
		}
	}
}
