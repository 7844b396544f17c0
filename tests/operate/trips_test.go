package operate_test

import (
	"net/http"
	"strings"
	"testing"
)

// A page's first round trip charges its address and reads its session.
func TestPagesAndCommandsReadSideBySide(t *testing.T) {
	f := start(t, 1)
	root := f.signIn("main", "root", "admin")
	read(f.Client(f.Key("alice")))
	for path, trips := range map[string]int{"/limits": 2, "/users": 3, "/user?name=alice": 2, "/caller?name=alice": 3} {
		equal(t, "round trips of /console"+path, f.Tap.Measure(func() { root.html(path) }).RoundTrips, trips)
	}
}

func TestASessionOpensNoPageForAnAddressOverItsBudget(t *testing.T) {
	f := start(t, 2)
	root := f.signIn("main", "root", "admin")
	f.weir("limits set ip 1")
	f.Clock.NextMinute()
	f.Clock.Advance(propagation)
	root.html("/limits")

	elsewhere := root.At(f.URLs[1] + "/console")
	reply := elsewhere.Get("/limits") // this instance must ask storage, and reads the session meanwhile
	equal(t, "status", reply.Status, http.StatusTooManyRequests)
	equal(t, "the page has the person's form token", strings.Contains(reply.Body, root.token), false)

	for _, call := range f.Tap.Count(func() { reply = elsewhere.Get("/limits") }).Calls {
		equal(t, call.Operation+" reads the session", call.Touches("session#"), false)
	}
	equal(t, "status, from memory", reply.Status, http.StatusTooManyRequests)
}

func TestEndpointsThatAnyOriginMayCallReadNoSession(t *testing.T) {
	f := start(t, 1)
	browser := f.signIn("main", "root", "admin").At(f.URL)
	for path, readsSession := range map[string]bool{
		"/oauth/account": true, "/oauth/token": false, "/.well-known/oauth-authorization-server": false,
	} {
		touched := false
		for _, call := range f.Tap.Count(func() { browser.Get(path) }).Calls {
			touched = touched || call.Touches("session#")
		}
		equal(t, path+" reads the session", touched, readsSession)
	}
}
