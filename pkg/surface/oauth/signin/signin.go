// Package signin is the pages on which people sign in, by a one-time code or at the site's OpenID
// provider, and sign out. Whatever goes wrong, they keep their way to the page that they came for.
package signin

import (
	"embed"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/weir/weir/pkg/core"
	"github.com/weir/weir/pkg/surface/request"
	"github.com/weir/weir/pkg/surface/web"
	"github.com/weir/weir/pkg/wire/apierror"
	"github.com/weir/weir/pkg/wire/redirect"
)

const maxNext = 1024

//go:embed sign-in.html
var files embed.FS

var templates = web.Set{Files: files}

// Pages has the handlers.
type Pages struct {
	*core.Services
	Flows Flows
}

// Flows knows the clients' requests that wait for someone to sign in. next is the page that they are
// on their way to, which may be such a request's consent page.
type Flows interface {
	// ReportEnded answers the request if next is that of one that has ended.
	ReportEnded(w *request.Reply, r *http.Request, next string) (ended bool, err error)
	// NoteWaiting has the browser remember it, for a sign-in in another tab.
	NoteWaiting(w *request.Reply, r *http.Request, next string)
	// Waiting returns the page of the one that the browser remembers, or "".
	Waiting(r *http.Request) string
}

type signInView struct {
	Code, Next string
	Provider   string // its host, if the site has one
	Command    string // that makes a code
}

// ownPage returns next if it is one of this site's pages, and otherwise "".
func ownPage(r *http.Request, next string) string {
	u, err := url.Parse(next)
	if err != nil || len(next) > maxNext || path.Clean(u.Path) != strings.TrimSuffix(u.Path, "/") ||
		strings.Contains(u.Path, `\`) {
		return ""
	}
	for _, prefix := range []string{web.ConsentPath, web.ApprovalPath, web.AccountPath, web.ConsolePath} {
		if strings.HasPrefix(next, web.URL(r, prefix)) {
			return next
		}
	}
	return ""
}

// RedeemsCode reports whether a request for the sign-in page tries a code.
func RedeemsCode(r *http.Request) bool {
	return r.Method == http.MethodPost || r.Method == http.MethodGet && r.URL.Query().Has("now")
}

// Offer shows a button for the code in a link, since mail scanners and chat previews open links
// too. Only the link that `weir dev` prints signs in at once, and to the console.
func (p *Pages) Offer(w *request.Reply, r *http.Request) error {
	query := r.URL.Query()
	view := signInView{Code: query.Get("code"), Next: ownPage(r, query.Get("next"))}
	person := web.Current(w, r)
	notice := web.TakeNotice(w, r)
	switch {
	case notice.Bad:
		view.show(w, r, http.StatusUnauthorized, person, notice)
	case RedeemsCode(r) && person != nil && person.Caller.IsAdmin():
		web.Redirect(w, web.URL(r, web.ConsolePath))
	case RedeemsCode(r):
		user, err := p.Identity.RedeemLoginCode(r.Context(), request.From(r.Context()).Site.Name, view.Code, true)
		if err != nil {
			return p.refuseCode(w, r, view.Next, err)
		}
		return p.startSession(w, r, user, view.Next)
	case person == nil || view.Code != "":
		if ended, err := p.Flows.ReportEnded(w, r, view.Next); ended || err != nil {
			return err
		}
		p.Flows.NoteWaiting(w, r, view.Next)
		view.show(w, r, http.StatusOK, person, notice)
	case view.Next != "":
		web.Redirect(w, view.Next)
	default:
		web.Message{
			Title: "You are signed in", Person: person, Link: web.AccountLink(r),
			Text: "If a client asked you to sign in, go back to it and connect again.",
		}.Show(w, r, http.StatusOK)
	}
	return nil
}

func (v signInView) show(w *request.Reply, r *http.Request, status int, person *web.Person, notice web.Notice) {
	v.Command = web.Command(r, "login NAME")
	if provider := request.From(r.Context()).Site.SignIn; provider != nil {
		v.Provider = redirect.Destination(provider.Issuer)
	}
	templates.Render(w, r, status, "sign-in.html", web.View{Title: "Sign in", Person: person, Notice: notice, Data: v})
}

// RedeemCode takes the sign-in form.
func (p *Pages) RedeemCode(w *request.Reply, r *http.Request) error {
	if err := web.ReadForm(w, r); err != nil {
		return err
	}
	next := ownPage(r, r.PostForm.Get("next"))
	if ended, err := p.Flows.ReportEnded(w, r, next); ended || err != nil {
		return err
	}
	code, err := typedCode(r)
	if err != nil {
		return p.refuseSignIn(w, r, next, err)
	}
	site := request.From(r.Context()).Site.Name
	user, err := p.Identity.RedeemLoginForm(r.Context(), site, code, r.PostForm.Get("attempt"))
	if err != nil {
		return p.refuseCode(w, r, next, err)
	}
	return p.startSession(w, r, user, next)
}

// typedCode returns the form's code, which may have been pasted as its whole link.
func typedCode(r *http.Request) (string, error) {
	typed := r.PostForm.Get("code")
	link, _ := url.Parse(strings.TrimSpace(typed))
	if link == nil || !link.Query().Has("code") {
		return typed, nil
	}
	if link.Path != web.URL(r, web.SignInPath) {
		return "", apierror.New(apierror.Unauthorized, "That link is for another site. Open it in the address bar")
	}
	return link.Query().Get("code"), nil
}

func (p *Pages) refuseCode(w *request.Reply, r *http.Request, next string, err error) error {
	if !apierror.Is(err, apierror.Unauthorized) {
		return err
	}
	return p.refuseSignIn(w, r, next, apierror.New(apierror.Unauthorized,
		"%s. Check it and try again, or ask your operator for a new one", apierror.From(err).Message))
}

// refuseSignIn offers to sign in again, on the way to the same page.
func (p *Pages) refuseSignIn(w *request.Reply, r *http.Request, next string, why error) error {
	failure := w.Note(why)
	notice := web.Notice{Text: failure.Message + ".", Bad: true}
	// In a browser's history, the answer to a form could be reached only by sending the form again.
	if r.Method == http.MethodPost && r.Header.Get("Sec-Fetch-Mode") == "navigate" {
		notice.Redirect(w, r, web.SignInURL(r, next))
		return nil
	}
	signInView{Next: next}.show(w, r, failure.Kind.Status(), web.Current(w, r), notice)
	return nil
}
