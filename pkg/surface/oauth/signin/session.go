package signin

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/surface/request"
	"github.com/weir/weir/pkg/surface/web"
)

func (p *Pages) startSession(w *request.Reply, r *http.Request, user *identity.User, next string) error {
	secret, err := p.Identity.CreateSession(r.Context(), user, web.SessionCookie.Get(r))
	if err != nil {
		return err
	}
	w.SignedIn(user.Caller(identity.KindSession))
	web.SessionCookie.Set(w, r, secret, identity.SessionLifetime)
	home := web.AccountURL(r)
	if slices.Contains(user.Can, policy.Admin) {
		home = web.URL(r, web.ConsolePath)
	}
	if next == "" {
		next = p.Flows.Waiting(r)
	}
	web.Redirect(w, cmp.Or(next, home))
	return nil
}

// SignOut ends the browser's session.
func (p *Pages) SignOut(w *request.Reply, r *http.Request) error {
	person := web.Current(w, r)
	passes := func(token string) bool { return person == nil || person.IsFromThisBrowser(token) }
	if err := web.ReadFormOf(w, r, passes); err != nil {
		web.FailAs(w, r, person, err)
		return nil
	}
	if person != nil {
		if err := p.Identity.EndSession(r.Context(), web.SessionCookie.Get(r)); err != nil {
			return err
		}
		web.SessionCookie.Clear(w, r)
	}
	web.Redirect(w, web.SignInURL(r, ownPage(r, r.PostForm.Get("next"))))
	return nil
}

// ToAccount is for someone who opens the address that Sign out posts to.
func ToAccount(w *request.Reply, r *http.Request) error {
	web.Redirect(w, web.AccountURL(r))
	return nil
}
