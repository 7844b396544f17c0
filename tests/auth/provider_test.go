package auth

import (
	"fmt"
	"html"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/oauth2-proxy/mockoidc"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/policy/policyfile"
	"github.com/weir/weir/tests/harness"
)

const providerSecret = "the provider's secret"

// provider is an OpenID Connect provider on loopback.
type provider struct {
	*mockoidc.MockOIDC
	requests atomic.Int32
	down     atomic.Bool
	hanging  atomic.Bool
	userInfo atomic.Pointer[http.HandlerFunc] // in place of its own
}

func newProvider(t *testing.T) *provider {
	t.Helper()
	server, err := mockoidc.NewServer(nil)
	harness.Must(t, err)
	p := &provider{MockOIDC: server}
	p.ClientID, p.ClientSecret, p.AccessTTL = "weir", providerSecret, 100*time.Hour // the test's clock is a day ahead
	harness.Must(t, p.AddMiddleware(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if p.requests.Add(1); p.down.Load() {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			if p.hanging.Load() {
				<-r.Context().Done()
				return
			}
			if answer := p.userInfo.Load(); answer != nil && r.URL.Path == mockoidc.UserinfoEndpoint {
				answer.ServeHTTP(w, r)
				return
			}
			next.ServeHTTP(w, r)
		})
	}))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(t, err)
	harness.Must(t, p.Start(listener, nil))
	t.Cleanup(func() { p.Server.Close() })
	return p
}

func (p *provider) signIn() string { return signInAt(p.Issuer()) }

func signInAt(issuer string) string {
	return fmt.Sprintf(`sign_in:
  issuer: %s
  client_id: weir
  client_secret: ${PROVIDER_SECRET}
  scopes: [email, groups]
  can: [read]
  by_claim:
    - {claim: groups, value: billing, can: [write, money]}
    - {claim: email, value: boss@example.com, can: [admin]}
`, issuer)
}

var providerLink = regexp.MustCompile(`id="provider"[^>]* href="([^"]*)"`)

// through signs a person in at the provider, on the way to that page.
func (p *provider) through(s *site, address string, person mockoidc.MockUser) *visitor {
	s.t.Helper()
	p.QueueUser(&person)
	v := s.visitor()
	v.open(html.UnescapeString(providerLink.FindStringSubmatch(v.open(address).Body)[1]))
	return v
}

func TestAnOutsideUserHasWhatThePolicyOrAnAdminGives(t *testing.T) {
	p := newProvider(t)
	s := start(t, setup{shop: p.signIn()}).shop()
	s.user("ann", "read write money admin")
	c, name := s.client("App"), p.Issuer()+"#ann"
	can := func(person mockoidc.MockUser) string {
		t.Helper()
		person.Subject = "ann"
		wantText(t, p.through(s, c.authorizeURL(), person).page, "act for you")
		user, err := s.App.Identity.User(t.Context(), s.name, name)
		harness.Must(t, err)
		return identity.JoinRights(user.Can)
	}
	want(t, "by default", can(mockoidc.MockUser{Email: "ann@example.com", Groups: []string{"billing-trainees"}}), "read")
	want(t, "an unverified address", can(mockoidc.MockUser{Email: "boss@example.com"}), "read")
	want(t, "a verified one", can(mockoidc.MockUser{Email: "boss@example.com", EmailVerified: true}), "read admin")

	ann := p.through(s, c.authorizeURL(), mockoidc.MockUser{Subject: "ann", Email: "ann@example.com", Groups: []string{"staff", "billing"}})
	wantText(t, ann.page, "ann@example.com (unverified)")
	agent := s.as(c.connect(ann).access)
	want(t, "by claim", ran(agent.Tool("money", "{}")), true)
	want(t, "upstream", s.lastSent().Header.Get("X-Weir-User"), name)

	want(t, "after leaving the group", can(mockoidc.MockUser{}), "read")
	s.Clock.Advance(propagation)
	wantText(t, agent.Tool("write", "{}"), "lacks the write capability")

	_, err := s.App.Identity.ChangeUser(t.Context(), s.name, name, identity.UserChange{Can: &[]policy.Right{policy.Write}})
	harness.Must(t, err)
	want(t, "set by an admin", can(mockoidc.MockUser{Groups: []string{"billing"}}), "write")
	_, err = s.App.Identity.ChangeUser(t.Context(), s.name, name, identity.UserChange{FollowPolicy: true})
	harness.Must(t, err)
	want(t, "following the policy again", can(mockoidc.MockUser{Groups: []string{"billing"}}), everything)

	s.block(name, true)
	wantStatus(t, p.through(s, c.authorizeURL(), mockoidc.MockUser{Subject: "ann"}).page, http.StatusForbidden)
}

func TestAnOutsideUserFollowsANewPolicyWithoutSigningInAgain(t *testing.T) {
	p := newProvider(t)
	s := start(t, setup{main: p.signIn()})
	p.through(s, s.url+"/oauth/sign-in", mockoidc.MockUser{Subject: "auth|ann", Groups: []string{"billing"}})
	for source, can := range map[string]string{
		p.signIn(): everything, "": "",
		strings.Replace(p.signIn(), "[write, money]", "[write]", 1):      "read write",
		strings.Replace(p.signIn(), "billing", "treasury", 1):            "read",
		strings.Replace(p.signIn(), p.Issuer(), "https://id.example", 1): "",
	} {
		deployed, err := policyfile.Parse("weir.yaml", []byte("version: 1"+sitePolicy+source))
		harness.Must(t, err)
		user, err := identity.New(s.App.Table, deployed, s.Clock.Now).User(t.Context(), s.name, p.Issuer()+"#auth|ann")
		harness.Must(t, err)
		want(t, source, identity.JoinRights(user.Can), can)
	}
}

func TestOnlyTheBrowserThatSetOutCanReturn(t *testing.T) {
	p := newProvider(t)
	s := start(t, setup{main: p.signIn(), shop: p.signIn()})
	// setOut returns the address that the provider sends the browser back to.
	setOut := func(v *visitor, changes ...string) string {
		there, err := url.Parse(v.send(http.MethodGet, s.url+"/oauth/provider", nil).Header.Get("Location"))
		harness.Must(t, err)
		want(t, "PKCE", there.Query().Get("code_challenge_method"), "S256")
		there.RawQuery = changed(there.Query(), changes...).Encode()
		return v.send(http.MethodGet, there.String(), nil).Header.Get("Location")
	}
	ann, bob := s.visitor(), s.visitor()
	firstTab, secondTab := setOut(ann), setOut(ann)
	wantStatus(t, bob.open(firstTab), http.StatusBadRequest)
	wantStatus(t, bob.open(setOut(bob, "nonce", "another")), http.StatusUnauthorized)
	wantStatus(t, bob.open(setOut(bob, "code_challenge", challenge)), http.StatusBadGateway)
	wantStatus(t, bob.open(setOut(bob)+"&iss=https://other.example"), http.StatusBadRequest)
	wantStatus(t, bob.open(strings.Replace(setOut(bob), s.url, s.shop().url, 1)), http.StatusBadRequest)
	wantText(t, bob.open(setOut(bob)+"&error=<b>denied"), "did not sign you in: &lt;b&gt;denied")
	wantStatus(t, bob.open(firstTab), http.StatusBadRequest)
	want(t, "bob", bob.isSignedIn(), false)

	wantText(t, ann.open(firstTab), "You are signed in")
	wantText(t, ann.open(secondTab), "You are signed in")
	wantStatus(t, ann.open(firstTab), http.StatusBadGateway)
}

func TestACodeStillWorksWhileTheProviderIsDown(t *testing.T) {
	p := newProvider(t)
	s := start(t, setup{main: p.signIn()})
	p.down.Store(true)
	wantText(t, wantStatus(t, s.visitor().open(s.url+"/oauth/provider"), http.StatusBadGateway), "cannot be reached")
	want(t, "by code", s.signedIn("ann").isSignedIn(), true)
	p.down.Store(false)
	s.Clock.Advance(10 * time.Second)
	wantText(t, s.visitor().open(s.url+"/oauth/provider"), "You are signed in")
	wantStatus(t, s.shop().visitor().open(s.shop().url+"/oauth/provider"), http.StatusNotFound)
}
