package oauth

import (
	"cmp"
	"errors"
	"mime"
	"net/http"
	"sync"

	"golang.org/x/oauth2"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/surface/request"
)

// readForm fills r.PostForm. Parameters in the URL do not count, since URLs end up in logs.
func readForm(w *request.Reply, r *http.Request) *refusalError {
	r.Body = http.MaxBytesReader(w, r.Body, maxRequestBytes)
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if mediaType != "application/x-www-form-urlencoded" || r.ParseForm() != nil {
		return refuse(invalidRequest, "The body must be application/x-www-form-urlencoded, of at most 16 KiB")
	}
	return once(r.PostForm, "client_id", "client_secret", "grant_type", "code",
		"code_verifier", "redirect_uri", "refresh_token", "scope", "token")
}

func readTokenRequest(r *http.Request) (asked identity.TokenRequest, refusal *refusalError) {
	info := request.From(r.Context())
	form := r.PostForm
	asked.Site = info.Site.Name
	switch form.Get("grant_type") {
	case "authorization_code":
		asked.Secret = form.Get("code")
		if asked.Secret == "" || form.Get("code_verifier") == "" {
			return asked, refuse(invalidRequest, "code and code_verifier are required")
		}
		if !isPKCE(form.Get("code_verifier"), 43, 128) {
			return asked, refuse("invalid_grant", "code_verifier must be 43 to 128 letters, digits and -._~")
		}
		asked.Challenge = oauth2.S256ChallengeFromVerifier(form.Get("code_verifier"))
		asked.RedirectURI = form.Get("redirect_uri")
	case "refresh_token":
		asked.Secret = form.Get("refresh_token")
		if asked.Secret == "" {
			return asked, refuse(invalidRequest, "refresh_token is required")
		}
		asked.Scopes, refusal = readScopes(form.Get("scope"))
		if refusal != nil {
			return asked, refusal
		}
	case "":
		return asked, refuse(invalidRequest, "grant_type is required")
	default:
		return asked, refuse("unsupported_grant_type", "grant_type must be authorization_code or refresh_token")
	}
	asked.Resource, refusal = readResource(info.SiteURL, form["resource"])
	return asked, refusal
}

func (s *server) token(w *request.Reply, r *http.Request) error {
	if refusal := readForm(w, r); refusal != nil {
		return refusal
	}
	asked, refusal := readTokenRequest(r)
	if refusal != nil {
		return refusal
	}
	tokens, client, err := s.redeem(r, asked)
	switch {
	case errors.Is(err, identity.ErrInvalidGrant):
		return refuse("invalid_grant", err.Error())
	case errors.Is(err, identity.ErrInvalidScope):
		return refuse(invalidScope, err.Error())
	case errors.Is(err, identity.ErrInvalidTarget):
		return refuse(invalidTarget, err.Error())
	case err != nil:
		return err
	}
	w.SignedIn(tokens.Caller)
	// The old token is spent, so the new ones must go out whatever else fails.
	if err := s.keep(r.Context(), asked.Site, client); err != nil {
		s.Log.WarnContext(r.Context(), "a client's registration was not extended", "client", client.id, "error", err)
	}
	w.Header().Set("Pragma", "no-cache")
	request.WriteJSON(w, http.StatusOK, map[string]any{
		"access_token": tokens.Access, "token_type": "Bearer", "expires_in": int(tokens.ExpiresIn.Seconds()),
		"refresh_token": tokens.Refresh, "scope": identity.JoinRights(tokens.Scopes),
	})
	return nil
}

// redeem authenticates the client while the grant is read.
func (s *server) redeem(r *http.Request, asked identity.TokenRequest) (*identity.Tokens, *client, error) {
	redeem := s.Identity.Exchange
	refreshToken := ""
	if r.PostForm.Get("grant_type") == "refresh_token" {
		redeem = s.Identity.Refresh
		refreshToken = asked.Secret
	}
	claimed, err := s.claimedClient(r, refreshToken)
	if err != nil {
		return nil, nil, err
	}
	authenticate := sync.OnceValues(func() (*client, error) { return s.authenticate(r.Context(), claimed) })
	asked.Client = claimed.id
	asked.Authenticated = func() error {
		_, err := authenticate()
		return err
	}
	tokens, err := redeem(r.Context(), asked)
	client, clientErr := authenticate()
	return tokens, client, cmp.Or(clientErr, err)
}

// revoke is RFC 7009's endpoint. A token says what kind it is, so token_type_hint is not read.
func (s *server) revoke(w *request.Reply, r *http.Request) error {
	if refusal := readForm(w, r); refusal != nil {
		return refusal
	}
	token := r.PostForm.Get("token")
	if token == "" {
		return refuse(invalidRequest, "token is required")
	}
	claimed, err := s.claimedClient(r, token)
	if err != nil {
		return err
	}
	client, err := s.authenticate(r.Context(), claimed)
	if err != nil {
		return err
	}
	if err := s.Identity.Revoke(r.Context(), request.From(r.Context()).Site.Name, client.id, token); err != nil {
		return err
	}
	request.WriteJSON(w, http.StatusOK, struct{}{})
	return nil
}
