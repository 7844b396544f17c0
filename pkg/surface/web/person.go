package web

import (
	"context"
	"net/http"

	"github.com/weir/weir/pkg/admin"
	"github.com/weir/weir/pkg/core"
	"github.com/weir/weir/pkg/core/budget"
	"github.com/weir/weir/pkg/core/gate"
	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/surface/request"
	"github.com/weir/weir/pkg/wire/apierror"
)

// Person is who is signed in.
type Person = identity.Session

type personKey struct{}

// Enter admits a request for a page, and returns it with who is signed in to its site. Only the session
// cookie counts, never a key or a token.
func Enter(w *request.Reply, r *http.Request, g *gate.Gate, also ...budget.Kind) (*http.Request, error) {
	arrival := request.From(r.Context()).At(gate.Page)
	receipt, person, err := g.EnterWithSession(r.Context(), arrival, SessionCookie.Get(r), also...)
	w.Charged(receipt)
	return r.WithContext(context.WithValue(r.Context(), personKey{}, person)), err
}

// Current returns who was signed in when the request entered, or nil.
func Current(w *request.Reply, r *http.Request) *Person {
	person, _ := r.Context().Value(personKey{}).(*Person)
	if person != nil {
		w.SignedIn(person.Caller)
	}
	return person
}

// Require returns who is signed in, or answers the request and returns nil: a GET is sent to sign in
// and come back. Any other request must be that person's own form, which is then in r.PostForm.
func Require(w *request.Reply, r *http.Request) *Person {
	person := Current(w, r)
	reading := r.Method == http.MethodGet || r.Method == http.MethodHead
	var err error
	switch {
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
