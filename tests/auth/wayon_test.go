package auth

import (
	"html"
	"maps"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/tests/harness"
)

var buttonLink = regexp.MustCompile(`<a [^>]*class="button" href="([^"]*)"`)

// goOn follows the link that the page offers as a button.
func (v *visitor) goOn() harness.Reply {
	v.t.Helper()
	link := buttonLink.FindStringSubmatch(v.page.Body)
	if link == nil {
		v.t.Fatalf("no way on from %s", content(v.page))
	}
	return v.open(html.UnescapeString(link[1]))
}

func TestOnlyTheSameFormRepeatsASignInAndOnlyBriefly(t *testing.T) {
	s := start(t, setup{})
	s.user("ann", "read")
	ann := s.visitor()
	ann.open(s.url + "/oauth/sign-in?code=" + s.loginCode("ann"))
	action, fields := ann.form()
	for range 2 {
		wantStatus(t, s.visitor().send(http.MethodPost, s.url+action, fields), http.StatusSeeOther)
	}
	s.Clock.Advance(identity.RepeatWindow)
	wantText(t, wantStatus(t, ann.submit(), http.StatusUnauthorized), "ask your operator for a new one")
}

func TestAllowCanBeRepeatedUntilTheClientHasUsedItsCode(t *testing.T) {
	s := start(t, setup{})
	c, ann := s.client("App"), s.signedIn("ann")
	ann.open(c.authorizeURL())
	action, fields := ann.form()
	changed(fields, "decision", "allow")
	ann.send(http.MethodPost, action, fields)
	token := c.issued(c.exchange(c.answer(ann.send(http.MethodPost, action, fields)).Get("code"))).access
	ann.send(http.MethodPost, action, fields)
	wantText(t, ann.follow(), "The client is connected")
	want(t, "works", s.works(token), true)
	wantText(t, ann.open(action), "already answered")
	s.Clock.Advance(identity.RepeatWindow)
	wantStatus(t, ann.send(http.MethodPost, action, fields), http.StatusNotFound)
}

func TestConsentKeepsItsTicksThroughARefusalAndAnEndedSession(t *testing.T) {
	s := start(t, setup{})
	c, ann := s.client("App"), s.signedIn("ann")
	ticks := func() string {
		return strings.Join(regexp.MustCompile(`\w+" aria-checked="true`).FindAllString(ann.page.Body, -1), ", ")
	}
	s.Clock.Advance(identity.SessionLifetime - time.Minute)
	ann.open(c.authorizeURL())
	wantStatus(t, ann.submit("decision", "allow", "scope", ""), http.StatusUnprocessableEntity)
	want(t, "after a refusal", ticks(), "")

	ann.submit("untick", "read")
	ann.submit("untick", "money")
	s.Clock.Advance(time.Minute)
	wantText(t, ann.submit("decision", "allow", "scope", "write"), "no longer signed in")
	ann.goOn()
	ann.submit("code", s.loginCode("ann"))
	want(t, "after signing in again", ticks(), `write" aria-checked="true`)
}

func TestAllowOnAPageThatHasYetToShowAnUntickWithholdsThatScope(t *testing.T) {
	s := start(t, setup{})
	c, ann := s.client("App"), s.signedIn("ann")
	ann.open(c.authorizeURL())
	action, fields := ann.form()
	press := func(button ...string) harness.Reply {
		return ann.send(http.MethodPost, action, changed(maps.Clone(fields), button...))
	}
	wantStatus(t, press("untick", "admin"), http.StatusBadRequest)
	press("untick", "money")
	press("untick", "money")
	press("untick", "write")
	press("tick", "write")
	press("decision", "allow")
	code := c.answer(press("decision", "allow")).Get("code")
	want(t, "scope", c.exchange(code).String("scope"), "read write")
}

func TestAnExpiredRequestSpendsNoCodeAndCanStartAgain(t *testing.T) {
	s := start(t, setup{}).shop()
	s.user("ann", everything)
	c, ann := s.client("App"), s.visitor()
	wantText(t, ann.open(c.authorizeURL("scope", "read", "resource", s.url)), "weir login NAME --site shop")
	s.Clock.Advance(30 * time.Minute)
	code := s.loginCode("ann")
	wantText(t, ann.submit("code", code), "has expired", "No sign-in code was used up")
	ann.goOn()
	ann.submit("code", code)
	reply := c.exchange(c.answer(ann.submit("decision", "allow")).Get("code"), "resource", s.url)
	want(t, "scope", reply.String("scope"), "read")
}

func TestASignInLinkLeadsToTheWaitingClient(t *testing.T) {
	s := start(t, setup{})
	s.user("ann", everything)
	c := s.client("Assistant")
	link := func() string { return s.url + "/oauth/sign-in?code=" + s.loginCode("ann") }

	pasting := s.visitor()
	pasting.open(c.authorizeURL())
	wantText(t, pasting.submit("code", s.shop().url+"/oauth/sign-in?code=x"), "for another site")
	wantText(t, pasting.submit("code", " "+link()+"\n"), "Assistant")

	opening := s.visitor()
	opening.open(c.authorizeURL())
	opening.open(link())
	wantText(t, opening.submit(), "Assistant")
	opening.submit("decision", "deny")
	opening.open(link())
	wantText(t, opening.submit(), "Your account")
}

func TestAFailureAtTheProviderKeepsTheWaitingClient(t *testing.T) {
	p := newProvider(t)
	s := start(t, setup{main: p.signIn()})
	s.user("ann", everything)
	ann := s.visitor()
	provider := html.UnescapeString(providerLink.FindStringSubmatch(ann.open(s.client("Assistant").authorizeURL()).Body)[1])
	back := ann.send(http.MethodGet, ann.send(http.MethodGet, provider, nil).Header.Get("Location"), nil).Header.Get("Location")
	elsewhere := s.visitor()
	wantText(t, elsewhere.open(back), "not started in this browser", `id="provider"`)
	wantText(t, elsewhere.submit("code", s.loginCode("ann")), "Assistant")
}

func TestTheRootLeadsABrowserToSignIn(t *testing.T) {
	main := start(t, setup{})
	for _, s := range []*site{main, main.shop()} {
		wantText(t, s.visitor().open(s.url+"/"), "One-time code")
		wantStatus(t, s.as("").Get("/"), http.StatusNotFound)
	}
}
