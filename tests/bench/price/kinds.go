package price

import (
	"fmt"
	"testing"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/tests/harness"
)

const policySource = `
version: 1
upstreams: {api: {url: "${UPSTREAM}"}}
routes:
  - {match: "GET /things", upstream: api}
  - {match: "POST /things", upstream: api}
tools:
  add: {upstream: api, request: POST /things}
  report: {upstream: api, request: GET /things, background: true}
limits: {write: 60, mcp_write: 60}
plans: {pro: {ip: off}}
`

// Kind is a kind of request, with a small body.
type Kind struct {
	Name string
	// Target is the most that a million should cost; zero for none.
	Target float64

	plan  string
	tasks int
	send  func(c harness.Client, n int) harness.Reply
}

// Kinds returns those that the manual prices.
func Kinds() []Kind {
	read := func(c harness.Client, _ int) harness.Reply { return c.Get("/things") }
	keyedWrite := func(c harness.Client, n int) harness.Reply {
		return c.With("Idempotency-Key", fmt.Sprint(n)).Post("/things", `{"n":1}`)
	}
	toolWrite := func(c harness.Client, n int) harness.Reply { return c.Tool("add", fmt.Sprintf(`{"n":%d}`, n)) }
	submit := func(c harness.Client, _ int) harness.Reply { return c.Tool("report", "{}") }
	return []Kind{
		{Name: "read", Target: 3.10, send: read},
		{Name: "read-ip-off", Target: 2.50, send: read, plan: "pro"},
		{Name: "keyed-write", send: keyedWrite},
		{Name: "mcp-write", Target: 5.50, send: toolWrite},
		{Name: "background-read", Target: 11, send: submit, tasks: 1},
	}
}

func (k Kind) key(t testing.TB, w *harness.Weir) string {
	const user = "demo"
	membership := identity.Membership{Plan: k.plan}
	_, err := w.App.Identity.AddMember(t.Context(), policy.MainSite, user, identity.Scopes, membership)
	harness.Must(t, err)
	key, _, err := w.App.Identity.CreateKey(t.Context(), policy.MainSite, user, identity.Scopes)
	harness.Must(t, err)
	return key
}
