//go:build browser

package auth

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/weir/weir/tests/harness"
	"github.com/weir/weir/tests/harness/chromium"
)

// tab is a person at a browser.
type tab struct{ chromium.Tab }

func newTab(t *testing.T) tab {
	t.Helper()
	return tab{chromium.Open(t, 1000, 700)}
}

func (b tab) shown() harness.Reply {
	b.T.Helper()
	return harness.Reply{Body: b.Text("body")}
}

func (b tab) signIn(code string) int {
	b.T.Helper()
	b.Do(chromedp.SendKeys(chromedp.CSS("[name=code]"), code))
	return b.Click("main button")
}

// authorize allows a client, and returns the URL that it is called at. The first time, ann signs in
// and withholds money; asked again, she allows all.
func (b tab) authorize(s *site, address string) *url.URL {
	b.T.Helper()
	b.Do(chromedp.Navigate(address))
	if strings.Contains(b.shown().Body, "One-time code") {
		s.user("ann", everything)
		b.signIn(s.loginCode("ann"))
		b.Click("button[value=money]")
	}
	want(b.T, "the client's page", b.Click("[value=allow]"), http.StatusOK)
	back, err := url.Parse(chromium.Ask(b.Tab, chromedp.Location()))
	harness.Must(b.T, err)
	return back
}

// pageAt serves one HTML page on another origin than Weir's.
func pageAt(t *testing.T, html string) string {
	t.Helper()
	return harness.NewUpstream(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		_, _ = io.WriteString(w, html)
	}).URL
}

// inspect checks the page wide and light, then narrow and dark.
func (b tab) inspect(name string) {
	b.T.Helper()
	for width, scheme := range map[int64]string{1000: "light", 360: "dark"} {
		b.Do(chromedp.EmulateViewport(width, 560))
		_, err := chromedp.Call(b.Context, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		harness.Must(b.T, err)
		b.Inspect(fmt.Sprintf("%s-%d", name, width), "!document.querySelector('script, img, iframe, b')")
	}
}
