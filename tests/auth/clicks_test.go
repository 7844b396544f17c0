//go:build browser

package auth

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/chromedp"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/tests/harness"
	"github.com/weir/weir/tests/harness/chromium"
)

const (
	latency = 500 * time.Millisecond
	// The second click of a double click comes before the first one's answer, or after it.
	quickly, slowly = 100 * time.Millisecond, 2 * latency
)

// app is a client's redirect URI.
type app struct {
	t      *testing.T
	url    string
	server *harness.Upstream
}

func newApp(t *testing.T) app {
	server := harness.NewUpstream(t, nil)
	return app{t: t, url: server.URL + "/callback", server: server}
}

func (a app) lastCode() (code string) {
	a.t.Helper()
	for _, received := range a.server.Received() {
		if _, query, ok := strings.Cut(received.URI, "/callback?"); ok {
			parameters, err := url.ParseQuery(query)
			harness.Must(a.t, err)
			code = parameters.Get("code")
		}
	}
	return code
}

func (b tab) ticks() string {
	b.T.Helper()
	return chromium.Ask(b.Tab, chromedp.Evaluate[string](`[...document.querySelectorAll("[aria-checked=true]")].map(e => e.value).join(" ")`))
}

// back goes back in the history, and waits for a page whose text matches.
func (b tab) back(pattern string) {
	b.T.Helper()
	b.Do(chromedp.Evaluate[chromedp.Void](`history.back()`))
	b.Await(`document.readyState === "complete" && /` + pattern + `/.test(document.body.innerText)`)
}

func posts(s *site, path string) (count int) {
	for _, line := range s.Log.Lines() {
		if strings.Contains(line, `"POST `+path) {
			count++
		}
	}
	return count
}

func TestBrowserDoubleClicks(t *testing.T) {
	s, b, app := start(t, setup{main: userKeys}), newTab(t), newApp(t)
	s.user("ann", everything)
	c := s.client("Assistant", app.url)
	b.Do(chromedp.Navigate(c.authorizeURL("redirect_uri", app.url)))
	s.SetLatency(latency)

	b.Fill("[name=code]", s.loginCode("ann"))
	b.DoubleClick("main button", quickly)
	wantText(t, b.shown(), "act for you")
	want(t, "sign-in forms that arrived", posts(s, "/oauth/sign-in"), 2)
	b.DoubleClick("[value=allow]", quickly)
	want(t, "consent forms that arrived", posts(s, "/oauth/consent"), 2)
	agent := s.as(c.issued(c.exchange(app.lastCode(), "redirect_uri", app.url)).access)

	b.Do(chromedp.Navigate(s.ask(agent, "money_approved", "{}").url))
	b.DoubleClick("[value=approve]", quickly)
	wantText(t, b.shown(), "Approved by ann")
	wantNoText(t, b.shown(), "cannot be")

	b.Do(chromedp.Navigate(s.url + "/oauth/account"))
	b.Fill("[name=label]", "nightly job")
	b.DoubleClick("[value=create-key]", quickly)
	s.SetLatency(0)
	made := b.Text("#secret")
	b.inspect("new-key")
	s.key("ann")
	s.key("ann")
	count := func() int {
		keys, _, err := s.App.Identity.Keys(t.Context(), s.name, "ann", identity.Page{})
		harness.Must(t, err)
		return len(keys)
	}
	want(t, "keys", count(), 3)
	want(t, "the one that was shown", s.works(made), true)

	s.ask(agent, "write_approved", "{}")
	b.Do(chromedp.Navigate(s.url + "/oauth/account"))
	b.inspect("account")
	s.SetLatency(latency / 2)
	for left, pause := range []time.Duration{quickly, slowly} {
		// A click would close it, if the last double click's second half has opened it.
		b.Do(chromedp.Evaluate[chromedp.Void](`document.querySelector("#keys details").open = true`))
		b.DoubleClick("#keys li:first-child button", pause)
		want(t, "keys after revoking one", count(), 2-left)
	}
	namesIt := `document.querySelector("#notice").innerText.startsWith("The key ")`
	b.Inspect("revoked", `location.hash === "#keys"`, namesIt, `document.querySelector("#notice").getBoundingClientRect().bottom <= innerHeight`)
	b.Do(chromedp.Reload())
	wantNoText(t, b.shown(), "is revoked")
}

func TestBrowserKeepsConsentTicks(t *testing.T) {
	s, b, app := start(t, setup{}), newTab(t), newApp(t)
	s.user("ann", everything)
	c := s.client("Assistant", app.url)
	b.Do(chromedp.Navigate(c.authorizeURL("redirect_uri", app.url)))
	b.signIn(s.loginCode("ann"))
	s.SetLatency(latency / 2)

	b.DoubleClick("button[value=money]", quickly)
	want(t, "after a double click", b.ticks(), "read write")
	b.Do(chromedp.Reload())
	want(t, "after a reload", b.ticks(), "read write")
	b.inspect("unticked")
	want(t, "what a screen reader is told", b.checkboxes(), "Read true, Write true, Spend false")
	want(t, "the rest of a double click is ignored", chromium.Ask(b.Tab, chromedp.Evaluate[bool](`(() => {
		const pressed = document.querySelector("[autofocus]")
		pressed.removeAttribute("autofocus")
		const deaf = () => [pressed, document.querySelector("[value=allow]")].map(e => getComputedStyle(e).pointerEvents)
		const before = deaf().join()
		pressed.setAttribute("autofocus", "")
		return before === "auto,auto" && deaf().join() === "none,none"
	})()`)), true)

	for _, ticks := range []string{everything, "read write"} {
		b.Await(`document.activeElement.value === "money"`)
		chromium.Ask(b.Tab, chromedp.Evaluate[bool](`window.left = true`))
		b.Do(chromedp.KeyEvent(" "))
		b.Await(`!window.left && document.readyState === "complete"`)
		want(t, "after the space bar", b.ticks(), ticks)
	}
	b.Do(chromedp.EmulateViewport(375, 500))
	for _, button := range []string{"read", "write", "allow"} {
		b.Click("button[value=" + button + "]")
	}
	b.Inspect("none-ticked", `document.querySelector("#notice.bad").getBoundingClientRect().top >= 0`)
	b.Click("button[value=read]")
	b.Click("[value=allow]")
	want(t, "scope", c.exchange(app.lastCode(), "redirect_uri", app.url).String("scope"), "read")
}

// checkboxes returns the first word and the state of each in the accessibility tree.
func (b tab) checkboxes() string {
	b.T.Helper()
	tree, err := chromedp.Call(b.Context, accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{})
	harness.Must(b.T, err)
	var found []string
	for _, node := range tree.Nodes {
		for _, property := range node.Properties {
			if property.Name == "checked" && string(node.Role.Value) == `"checkbox"` {
				found = append(found, strings.Fields(string(node.Name.Value))[0]+" "+string(property.Value.Value))
			}
		}
	}
	return strings.ReplaceAll(strings.Join(found, ", "), `"`, "")
}

func TestBrowserTabsReloadAndBack(t *testing.T) {
	s, first, app := start(t, setup{}), newTab(t), newApp(t)
	s.user("ann", everything)
	one, two := s.client("One", app.url), s.client("Two", app.url)
	second := tab{first.NewTab()}
	second.Do(chromedp.Navigate(two.authorizeURL("redirect_uri", app.url)))
	first.Front()
	first.Do(chromedp.Navigate(one.authorizeURL("redirect_uri", app.url)))
	s.SetLatency(latency / 10)

	want(t, "a mistyped code", first.signIn("WRONG"), http.StatusUnauthorized)
	first.Do(chromedp.Reload())
	wantNoText(t, first.shown(), "is wrong")
	first.signIn("WRONG")
	code := s.loginCode("ann")
	first.signIn(code)
	want(t, "attempts", posts(s, "/oauth/sign-in"), 3)
	first.Do(chromedp.Evaluate[chromedp.Void](`window.left = true; history.back()`))
	first.Await(`!window.left && document.readyState === "complete" && document.body.innerText.includes("“One”")`)

	second.Front()
	second.signIn(code)
	second.inspect("used-code")
	second.Click("#continue")
	wantText(t, second.shown(), "“Two”")
	for _, scope := range strings.Fields(everything) {
		second.Click("button[value=" + scope + "]")
	}
	want(t, "Allow with nothing ticked", second.Click("[value=allow]"), http.StatusUnprocessableEntity)
	want(t, "ticks", second.ticks(), "")
	second.Do(chromedp.Reload())
	want(t, "ticks after a reload", second.ticks(), "")
	second.Do(chromedp.Navigate(s.url + "/oauth/sign-in?code=" + s.loginCode("ann")))
	second.Click("main button")

	first.Front()
	first.Click(".who button")
	wantText(t, first.shown(), "One-time code")
	second.Front()
	second.Do(chromedp.Navigate(s.url + "/"))
	wantText(t, second.shown(), "One-time code")

	first.Front()
	s.Clock.Advance(30 * time.Minute)
	code = s.loginCode("ann")
	first.signIn(code)
	first.inspect("expired")
	first.Click("main a.button")
	first.signIn(code)
	first.Click("[value=allow]")
	one.issued(one.exchange(app.lastCode(), "redirect_uri", app.url))
	// The browser may bring the form back from memory, to be sent once more.
	first.back("already answered|act for you")
	first.Do(chromedp.Evaluate[chromedp.Void](`document.querySelector("[value=allow]")?.click()`))
	first.Await(`/already answered|The client is connected/.test(document.body.innerText)`)
}
