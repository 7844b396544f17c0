package web

import (
	"net/http"

	"github.com/weir/weir/pkg/admin"
	"github.com/weir/weir/pkg/core"
	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/surface/request"
	"github.com/weir/weir/pkg/wire/apierror"
)

// Person is who is signed in.
type Person = identity.Session

// Current returns who is signed in to the request's site, or nil. Only the session cookie counts,
// never a key or a token. The caller sets the deadline for storage.
func Current(w *request.Reply, r *http.Request, identities *identity.Store) (*Person, error) {
	info := request.From(r.Context())
	session, err := identities.Session(r.Context(), info.Site.Name, SessionCookie.Get(r))
	if session == nil {
		return nil, apierror.OrStorageDown(err)
	}
	w.SignedIn(session.Caller)
	return session, nil
}

// Require returns who is signed in, or answers the request and returns nil: a GET is sent to sign in
// and come back. Any other request must be that person's own form, which is then in r.PostForm.
func Require(w *request.Reply, r *http.Request, identities *identity.Store) *Person {
	person, err := Current(w, r, identities)
	reading := r.Method == http.MethodGet || r.Method == http.MethodHead
	switch {
	case err != nil:
	case reading && person == nil:
		Redirect(w, SignInURL(r, Here(r)))
		return nil
	case reading:
	case person == nil:
		err = apierror.New(apierror.Forbidden,
			"You are no longer signed in, so nothing was changed. Open the page again to sign in and go on")
	default:
		err = ReadFormOf(w, r, person.IsOwnForm)
	}
	if err != nil {
		FailAs(w, r, person, err)
		return nil
	}
	return person
}

// ActAs returns the operator's actions on the request's site, to be recorded under the person's name.
// It checks no right.
func ActAs(r *http.Request, person *Person, services *core.Services) (*admin.Admin, error) {
	info := request.From(r.Context())
	actor := admin.Actor{Name: person.Caller.User, IP: info.IP.String(), CorrelationID: info.CorrelationID}
	return admin.New(services, info.Site.Name, actor)
}
