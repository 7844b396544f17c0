package oauth

import (
	"embed"
	"net/http"
	"net/url"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/surface/request"
	"github.com/weir/weir/pkg/surface/web"
	"github.com/weir/weir/pkg/wire/apierror"
	"github.com/weir/weir/pkg/wire/clientid"
	"github.com/weir/weir/pkg/wire/redirect"
)

//go:embed consent.html
var files embed.FS

var templates = web.Set{Files: files}

type consentView struct {
	*flow
	Target      string // the resource's URL
	Publisher   string // the host of the client's metadata document, if it has one
	Destination string
	Local       bool
	Choices     []choice
	Possible    bool     // the person holds one of the rights asked for
	Delegated   []string // other sites whose tools come with this one's
}

func (s *server) consent(w *request.Reply, r *http.Request) error {
	person := web.Require(w, r)
	if person == nil {
		return nil
	}
	f, err := s.loadFlow(r.Context(), r.URL.Query().Get("request"))
	switch {
	case err != nil:
		return err
	case r.Method == http.MethodPost && s.repeats(f, answerOf(r, person)):
		return s.answerAgain(w, r, person, f)
	case !s.waits(f):
		f.showEnded(w, r, person, "")
	case pressedPermission(r):
		return s.keepTick(w, r, f)
	case r.Method == http.MethodPost:
		return s.decideConsent(w, r, person, f)
	default:
		s.showConsent(w, r, person, f, http.StatusOK, "")
	}
	return nil
}

// answerOf is equal only for the same choices by the same person in the same browser.
func answerOf(r *http.Request, person *web.Person) string {
	return dynamo.Hash(person.Token, r.PostForm.Get("decision"), identity.JoinRights(web.Scopes(r)))
}

func (s *server) decideConsent(w *request.Reply, r *http.Request, person *web.Person, f *flow) error {
	var outcome url.Values
	switch r.PostForm.Get("decision") {
	case "deny":
		outcome = refuse("access_denied", "The user declined").values()
	case "allow":
		given := f.Consent
		given.Scopes = f.ticked(r, person)
		if len(given.Scopes) == 0 {
			s.showConsent(w, r, person, f, http.StatusUnprocessableEntity, "Tick at least one permission, or deny the request.")
			return nil
		}
		code, err := s.Identity.Authorize(r.Context(), person.Caller, given)
		if err != nil {
			return err
		}
		f.grant = identity.GrantID(person.Caller.Site, code)
		outcome = url.Values{"code": {code}}
	default:
		return apierror.New(apierror.BadRequest, "The decision must be allow or deny")
	}
	if f.answered == "" {
		f.expires = s.Now().Add(identity.RepeatWindow)
	}
	f.answered = answerOf(r, person)
	if err := s.saveFlow(r.Context(), f); err != nil {
		return err
	}
	web.Redirect(w, f.answer(r, outcome))
	return nil
}

// answerAgain follows a double click. The browser has usually dropped the first answer, so the client
// gets a new code, unless it has used the first.
func (s *server) answerAgain(w *request.Reply, r *http.Request, person *web.Person, f *flow) error {
	grant, err := s.Identity.Grant(r.Context(), person.Caller.Site, f.grant)
	if err != nil && !apierror.Is(err, apierror.NotFound) {
		return err
	}
	if grant == nil || grant.Refreshed.IsZero() {
		return s.decideConsent(w, r, person, f)
	}
	web.Notice{Text: "The client is connected. You can go back to it."}.Redirect(w, r, web.AccountURL(r))
	return nil
}

func (s *server) showConsent(
	w *request.Reply, r *http.Request, person *web.Person, f *flow, status int, problem string,
) {
	info := request.From(r.Context())
	view := consentView{
		flow:        f,
		Target:      f.resourceURL(r),
		Destination: redirect.Destination(f.RedirectURI),
		Local:       !redirect.IsWeb(f.RedirectURI),
		Choices:     f.choices(r, person),
		Possible:    len(identity.Intersect(f.Scopes, person.Caller.Can)) > 0,
	}
	if f.Resource == identity.ResourceMCP && info.Site.Name == policy.MainSite {
		view.Delegated = s.Policy.Delegate
	}
	if clientid.IsURL(f.Client) {
		view.Publisher = redirect.Destination(f.Client)
	}
	templates.Render(w, r, status, "consent.html", web.View{
		Title:  "Connect a client",
		Person: person,
		Leaves: true,
		Notice: web.Notice{Text: problem, Bad: true},
		Data:   view,
	})
}
