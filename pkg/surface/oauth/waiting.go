package oauth

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/weir/weir/pkg/surface/request"
	"github.com/weir/weir/pkg/surface/web"
)

// These methods are signin.Flows: they carry a client's request past the sign-in.

// flowCookie names the request for which this browser was last asked to sign in.
const flowCookie web.Cookie = "flow"

// flowAt returns the id of the flow whose consent page has that address, or "".
func flowAt(address string) string {
	page, err := url.Parse(address)
	if err != nil || !strings.HasSuffix(page.Path, web.ConsentPath) {
		return ""
	}
	return page.Query().Get("request")
}

// ReportEnded answers the request if signing in would lead to a flow that has ended, so that no
// code is spent on it.
func (s *server) ReportEnded(w *request.Reply, r *http.Request, next string) (ended bool, err error) {
	id := flowAt(next)
	if id == "" {
		return false, nil
	}
	f, err := s.loadFlow(r.Context(), id)
	if err != nil || s.waits(f) {
		return false, err
	}
	f.showEnded(w, r, nil, " No sign-in code was used up.")
	return true, nil
}

// NoteWaiting lets a sign-in link that is opened in another tab lead to the waiting client.
func (s *server) NoteWaiting(w *request.Reply, r *http.Request, next string) {
	if id := flowAt(next); id != "" {
		flowCookie.Set(w, r, id, flowLifetime)
	}
}

// Waiting returns the consent page of the noted flow while it waits, and otherwise "".
func (s *server) Waiting(r *http.Request) string {
	id := flowCookie.Get(r)
	if id == "" {
		return ""
	}
	f, err := s.loadFlow(r.Context(), id)
	if err != nil || !s.waits(f) { // the person is signed in all the same
		return ""
	}
	return f.page(r)
}
