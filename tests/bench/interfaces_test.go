//go:build bench

package bench

import (
	"bytes"
	"fmt"
	"net/url"
	"testing"
	"time"

	"golang.org/x/oauth2"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/wire/mcpwire"
	"github.com/weir/weir/tests/harness"
)

// usual is how many samples a request of the usual size gets.
const usual = 60

// peak reports the memory of a function that has served requests of the usual size.
func peak(name string, f function) {
	atMost("peak memory of "+name+", warm", must(f.Memory())(f.t).Peak, 25, " MiB")
}

func TestREST(t *testing.T) {
	s, add := newStack(t, 0), timings("REST")
	api, body := s.function("Api"), newGenerator().records(1<<10)
	read := add(s, "read", usual, api.repeat(get(s.key, "/items"), answered))
	count(t, "item writes per admitted read", read.cost.Writes, 2)
	first := add(s, "read with a first-seen key", usual, api.each(func() request { return get(s.newKey(), "/items") }, answered))
	count(t, "round trips of a read with a first-seen key", first.cost.RoundTrips, 2)
	stale, next := make([]string, sized(usual/4, 1)+3), 0
	for i := range stale {
		stale[i] = s.newKey()
		api.send(get(stale[i], "/items"), answered)
	}
	time.Sleep(5 * time.Second) // after which a key is read again, as for a caller who comes once a minute
	rare := add(s, "read with a key not seen lately", usual/4, api.each(func() request { next++; return get(stale[next-1], "/items") }, answered))
	count(t, "round trips of a read with a key not seen lately", rare.cost.RoundTrips, 1)
	add(s, "write", usual, api.repeat(post(s.key, "/items", body), answered))
	add(s, "write with an Idempotency-Key", usual, api.each(func() request {
		return post(s.key, "/items", body).with("Idempotency-Key", unique())
	}, answered))
	add(s, "write with an Idempotency-Key, small body", usual, api.each(func() request {
		return post(s.key, "/items", fresh()).with("Idempotency-Key", unique())
	}, answered))
	add(s, "its replay", usual, api.repeat(post(s.key, "/items", body).with("Idempotency-Key", "one"), answered))
	add(s, "own budgets", usual, api.repeat(get(s.key, "/weir/budgets"), "remaining"))
	add(s, "bad key", usual, api.repeat(get(s.key[:len(s.key)-4]+"aaaa", "/items"), "401"))
	add(s, "health check", 20*usual, api.repeat(get("", "/healthz"), "ok"))
	peak("Api", api)
}

func TestMCP(t *testing.T) {
	s, add := newStack(t, 0), timings("MCP")
	f, records := s.function("Mcp"), newGenerator().records(1<<10)
	write := func(more string) request {
		return toolCall(s.key, "echo", fmt.Sprintf(`{"n":%q,%s"records":%s}`, unique(), more, records))
	}
	hello := fmt.Sprintf(`"protocolVersion":%q,"capabilities":{},"clientInfo":{"name":"bench","version":"1"}`, mcpwire.Handshake)
	add(s, "initialize", usual, f.repeat(rpc(s.key, mcpwire.Initialize, hello), "serverInfo"))
	add(s, "server/discover", usual, f.repeat(statelessRPC(s.key, mcpwire.Discover, "", ""), "supportedVersions"))
	add(s, "read tool", usual, f.repeat(toolCall(s.key, "look", "{}"), answered))
	add(s, "read tool, stateless", usual, f.repeat(statelessRPC(s.key, mcpwire.CallTool, "look", calling("look", "{}")), answered))
	token := s.tokens(s.register(s.function("OAuth"))).Access
	add(s, "read tool, with an OAuth token", usual, f.repeat(toolCall(token, "look", "{}"), answered))
	add(s, "write tool", usual, f.each(func() request { return write("") }, "structuredContent"))
	small := add(s, "write tool, small body", usual, f.each(func() request { return toolCall(s.key, "echo", fresh()) }, echoed))
	goal("write units of an MCP write", small.cost.Write, 6)
	add(s, "write tool with a key", usual, f.each(func() request { return write(`"idempotency_key":"` + unique() + `",`) }, "structuredContent"))
	add(s, "dry run", usual, f.repeat(write(`"dry_run":true,`), "would_send"))
	peak("Mcp", f)
}

func TestMCPUpstream(t *testing.T) {
	s := stackOf(t, func(upstream string) []byte {
		return bytes.Replace(policySource(upstream, 0), []byte("routes:\n"), fmt.Appendf(nil, "  server: {url: %q, protocol: mcp}\nroutes:\n", upstream+"/mcp"), 1)
	})
	f := s.function("Mcp")
	call := f.each(func() request { return toolCall(s.key, "remote", fresh()) }, answered)
	timings("An MCP upstream with sessions")(s, "write tool", usual, call)
	before := s.upstream.requests.Load()
	for range 10 {
		call()
	}
	count(t, "requests to an MCP upstream for 10 calls", int(s.upstream.requests.Load()-before), 10)
}

const (
	redirectURI = "http://127.0.0.1/back"
	verifier    = "a-verifier-of-at-least-forty-three-characters"
)

var registration = post("", "/oauth/register", `{"client_name":"bench","redirect_uris":["`+redirectURI+`"]}`)

func (s *stack) register(oauth function) (client string) {
	_, body := oauth.send(registration, "201")
	return harness.Reply{Body: body}.String("client_id")
}

func (s *stack) code(client string) string {
	person := must(s.Identity.User(s.t.Context(), policy.MainSite, user))(s.t).Caller(identity.KindSession)
	return must(s.Identity.Authorize(s.t.Context(), person, identity.Consent{
		Client: client, Resource: identity.ResourceMCP, Scopes: identity.Scopes, Challenge: oauth2.S256ChallengeFromVerifier(verifier), RedirectURI: redirectURI,
	}))(s.t)
}

func (s *stack) tokens(client string) *identity.Tokens {
	return must(s.Identity.Exchange(s.t.Context(), identity.TokenRequest{
		Site: policy.MainSite, Client: client, Secret: s.code(client), Challenge: oauth2.S256ChallengeFromVerifier(verifier),
	}))(s.t)
}

func TestOAuth(t *testing.T) {
	s, add := newStack(t, 0), timings("OAuth and sign-in")
	f, session := s.function("OAuth"), s.newSession()
	client := s.register(f)
	posting := func(path, want string, fields func() url.Values) probe {
		return f.each(func() request { return form(path, fields()) }, want)
	}
	authorize := page(session, "/oauth/authorize?"+url.Values{
		"client_id": {client}, "response_type": {"code"}, "code_challenge": {oauth2.S256ChallengeFromVerifier(verifier)}, "code_challenge_method": {"S256"},
	}.Encode())
	add(s, "metadata", usual, f.repeat(get("", "/.well-known/oauth-authorization-server"), "token_endpoint"))
	add(s, "register", usual, f.repeat(registration, "201"))
	add(s, "authorize", usual, f.repeat(authorize, "/oauth/consent"))
	add(s, "consent page", usual, f.repeat(page(session, s.ask(authorize).Header().Get("Location")), "Connect a client"))
	add(s, "redeem a sign-in code", usual, posting("/oauth/sign-in", "303", func() url.Values {
		code, _, err := s.Identity.CreateLoginCode(t.Context(), policy.MainSite, user, "")
		return url.Values{"code": {must(code, err)(t)}}
	}))
	add(s, "exchange a code", usual, posting("/oauth/token", "access_token", func() url.Values {
		return url.Values{"client_id": {client}, "grant_type": {"authorization_code"}, "code": {s.code(client)}, "code_verifier": {verifier}}
	}))
	add(s, "refresh", usual, posting("/oauth/token", "access_token", func() url.Values {
		return url.Values{"client_id": {client}, "grant_type": {"refresh_token"}, "refresh_token": {s.tokens(client).Refresh}}
	}))
	add(s, "revoke", usual, posting("/oauth/revoke", "200", func() url.Values {
		return url.Values{"client_id": {client}, "token": {s.tokens(client).Refresh}}
	}))
	peak("OAuth", f)
}
