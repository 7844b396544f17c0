package auth

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/tests/harness"
)

func TestFailingStorageIsA503AndUsesNothingUp(t *testing.T) {
	pastTheCounters := func(fail harness.Interceptor) harness.Interceptor {
		return func(call harness.Call, send func() (*http.Response, error)) (*http.Response, error) {
			if call.Touches("limit") || call.Touches("settings") {
				return send()
			}
			return fail(call, send)
		}
	}
	for name, failure := range map[string]harness.Interceptor{
		"down": harness.Down, "hanging": harness.Hanging,
		"down past the counters": pastTheCounters(harness.Down), "hanging past the counters": pastTheCounters(harness.Hanging),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, setup{limits: defaults, impatient: true})
			c, ann, bob, cat := s.client("App"), s.signedIn("ann"), s.signedIn("bob"), s.signedIn("cat")
			issued, code, signIn := c.connect(ann), c.code(ann), url.Values{"code": {s.loginCode("ann")}}
			ann.open(c.authorizeURL())
			s.Tap.Intercept(failure)
			var attempts sync.WaitGroup
			for name, attempt := range map[string]func() harness.Reply{
				"register":  func() harness.Reply { return s.register(map[string]any{"redirect_uris": []string{callback}}) },
				"authorize": func() harness.Reply { return s.visitor().open(c.authorizeURL()) },
				"sign-in":   func() harness.Reply { return s.visitor().send(http.MethodPost, s.url+"/oauth/sign-in", signIn) },
				"consent":   func() harness.Reply { return ann.submit("decision", "allow") },
				"approval":  func() harness.Reply { return bob.open("/oauth/approve/task") },
				"account":   func() harness.Reply { return cat.open("/oauth/account") },
				"exchange":  func() harness.Reply { return c.exchange(code) },
				"refresh":   func() harness.Reply { return c.refresh(issued.refresh) },
				"revoke":    func() harness.Reply { return c.revoke(issued.refresh) },
			} {
				attempts.Go(func() {
					began, reply := time.Now(), attempt()
					want(t, name, reply.Status, http.StatusServiceUnavailable)
					want(t, name+" within 3 s", time.Since(began) < 3*time.Second, true)
					want(t, name+" says when", reply.Header.Get("Retry-After"), "1")
					wantText(t, reply, "Request limiting is temporarily unavailable")
				})
			}
			attempts.Wait()
			s.Tap.Intercept(nil)
			s.Clock.NextMinute()
			c.issued(c.refresh(issued.refresh))
			c.issued(c.exchange(code))
			wantStatus(t, s.visitor().send(http.MethodPost, s.url+"/oauth/sign-in", signIn), http.StatusSeeOther)
		})
	}
}

// The SDK resends a write whose reply was lost, and it must not then lose to its own first attempt.
func TestAWriteThatArrivesTwiceCountsOnce(t *testing.T) {
	s := start(t, setup{})
	s.Tap.Intercept(func(call harness.Call, send func() (*http.Response, error)) (*http.Response, error) {
		if call.Write() {
			first, err := send()
			if err != nil {
				return nil, err
			}
			first.Body.Close()
			call.Request.Body = io.NopCloser(strings.NewReader(call.Body))
		}
		return send()
	})
	c := s.client("App")
	issued := c.connect(s.signedIn("ann"))
	want(t, "works", s.works(c.issued(c.refresh(issued.refresh)).access), true)
}

func TestNoSecretIsStoredOrLogged(t *testing.T) {
	s := start(t, setup{})
	s.user("ann", everything)
	var secrets []string
	var compressed string // what the calls' bodies do not show
	cost := s.Tap.Count(func() {
		key, _, err := s.Instances[0].Identity.CreateKey(t.Context(), s.name, "ann", identity.Scopes)
		harness.Must(t, err)
		login, _, err := s.Instances[0].Identity.CreateLoginCode(t.Context(), s.name, "ann", "")
		harness.Must(t, err)
		ann := s.visitor()
		ann.open(s.url + "/oauth/sign-in?code=" + login)
		ann.submit()
		registered := s.register(map[string]any{"redirect_uris": []string{callback}, "token_endpoint_auth_method": "client_secret_post"})
		c := client{s, registered.String("client_id"), registered.String("client_secret")}
		code := c.code(ann)
		issued := c.issued(c.exchange(code))
		for i, credential := range []string{key, issued.access} {
			task := s.as(credential).Tool("write_task", fmt.Sprintf(`{"n":%d}`, i)).Task("task_id")
			record, err := s.App.Operations.Get(t.Context(), task)
			harness.Must(t, err)
			request, err := s.App.Operations.Request(t.Context(), record)
			harness.Must(t, err)
			expanded, err := json.Marshal([]any{record, request, string(request.Body)})
			harness.Must(t, err)
			compressed += string(expanded)
		}
		c.revoke(issued.refresh)
		secrets = []string{login, strings.ReplaceAll(login, "-", ""), key, ann.jar.Cookies(ann.address)[0].Value, c.secret, code, issued.access, issued.refresh}
	})
	seen := compressed + strings.Join(s.Log.Lines(), "\n")
	for _, call := range cost.Calls {
		seen += call.Body
	}
	for _, secret := range secrets {
		want(t, secret, strings.Contains(strings.ToLower(seen), strings.ToLower(secret[len(secret)-20:])), false)
	}
}

func TestRoundTripsOfTheTokenEndpoint(t *testing.T) {
	s := start(t, setup{limits: "ip: 100"})
	c := s.client("App")
	var issued tokens
	exchange := func(user string) int {
		code := c.code(s.signedIn(user))
		return s.Tap.Measure(func() { issued = c.issued(c.exchange(code)) }).RoundTrips
	}
	want(t, "a client's first code, which extends its registration", exchange("ann"), 4)
	want(t, "another person's", exchange("bob"), 3)
	want(t, "one that replaces a grant", exchange("bob"), 5)
	want(t, "a refresh", s.Tap.Measure(func() { c.issued(c.refresh(issued.refresh)) }).RoundTrips, 3)
}
