package signin

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"net/http"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/surface/request"
	"github.com/weir/weir/pkg/surface/web"
	"github.com/weir/weir/pkg/wire/apierror"
)

const (
	providerTimeout = 10 * time.Second
	providerVisit   = 30 * time.Minute // how long a person may take there
	// browserCookie ties a sign-in at the provider to the browser that started it.
	browserCookie web.Cookie = "browser"
)

// attempt is one sign-in at the provider. Its state, nonce and PKCE verifier all follow from the
// browser's cookie, so nothing is stored, and several tabs can sign in at once.
type attempt struct{ browser, salt, next string }

func (a attempt) derive(purpose string) string {
	return dynamo.Hash(purpose, a.browser, a.salt, a.next)
}

func (a attempt) state() string {
	return a.salt + "." + a.derive("state") + "." + base64.RawURLEncoding.EncodeToString([]byte(a.next))
}

func returningAttempt(r *http.Request) (attempt, bool) {
	state := r.URL.Query().Get("state")
	salt, _, _ := strings.Cut(state, ".")
	next, _ := base64.RawURLEncoding.DecodeString(state[strings.LastIndexByte(state, '.')+1:])
	a := attempt{browser: browserCookie.Get(r), salt: salt, next: string(next)}
	return a, a.browser != "" && subtle.ConstantTimeCompare([]byte(a.state()), []byte(state)) == 1
}

func (p *Pages) providerConfig(ctx context.Context) (*oauth2.Config, error) {
	info := request.From(ctx)
	settings := info.Site.SignIn
	if settings == nil {
		return nil, apierror.New(apierror.NotFound, "This site has no sign-in provider")
	}
	provider, err := p.Identity.Issuer(settings.Issuer, "").Provider(ctx)
	if err != nil {
		return nil, err
	}
	return &oauth2.Config{
		ClientID:    settings.ClientID,
		Endpoint:    provider.Endpoint(),
		Scopes:      settings.Scopes,
		RedirectURL: info.SiteURL + "/oauth/callback",
	}, nil
}

// LeaveForProvider sends the browser to sign in there.
func (p *Pages) LeaveForProvider(w *request.Reply, r *http.Request) error {
	return p.orSignInAgain(w, r, p.leave(w, r))
}

// ReturnFromProvider takes the provider's answer.
func (p *Pages) ReturnFromProvider(w *request.Reply, r *http.Request) error {
	return p.orSignInAgain(w, r, p.comeBack(w, r))
}

// orSignInAgain answers a failed step by the sign-in page, which still knows where the person was going.
func (p *Pages) orSignInAgain(w *request.Reply, r *http.Request, failure error) error {
	if failure == nil || !web.Wanted(r) {
		return failure
	}
	r, cancel := web.WithStorageDeadline(r, p.Gate)
	defer cancel()
	returning, _ := returningAttempt(r)
	next := ownPage(r, cmp.Or(returning.next, r.URL.Query().Get("next")))
	return p.refuseSignIn(w, r, next, apierror.OrStorageDown(failure))
}

func (p *Pages) leave(w *request.Reply, r *http.Request) error {
	config, err := p.providerConfig(web.WithoutStorageDeadline(r))
	if err != nil {
		return err
	}
	a := attempt{browser: browserCookie.Get(r), salt: rand.Text(), next: ownPage(r, r.URL.Query().Get("next"))}
	if len(a.browser) != len(a.salt) {
		a.browser = rand.Text()
	}
	browserCookie.Set(w, r, a.browser, providerVisit)
	challenge := oauth2.S256ChallengeOption(a.derive("verifier"))
	web.Redirect(w, config.AuthCodeURL(a.state(), oidc.Nonce(a.derive("nonce")), challenge))
	return nil
}

func (p *Pages) comeBack(w *request.Reply, r *http.Request) error {
	info := request.From(r.Context())
	a, ours := returningAttempt(r)
	if !ours {
		return apierror.New(apierror.BadRequest,
			"This sign-in was not started in this browser, or took too long. Start again")
	}
	next := ownPage(r, a.next)
	if query := r.URL.Query(); query.Has("error") {
		return apierror.New(apierror.Unauthorized, "The provider did not sign you in: %.80s", query.Get("error"))
	}
	claims, err := p.askProvider(r, a)
	if err != nil {
		return err
	}
	r, cancel := web.WithStorageDeadline(r, p.Gate)
	defer cancel()
	user, err := p.Identity.SignIn(r.Context(), info.Site.Name, claims)
	if err != nil {
		return err
	}
	return p.startSession(w, r, user, next)
}
