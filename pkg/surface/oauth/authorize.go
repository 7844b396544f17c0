package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"net/url"
	"slices"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/surface/request"
	"github.com/weir/weir/pkg/surface/web"
	"github.com/weir/weir/pkg/wire/redirect"
)

const maxState = 4096

func (s *server) authorize(w *request.Reply, r *http.Request) error {
	info := request.From(r.Context())
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil || query.Get("client_id") == "" || len(query.Get("state")) > maxState {
		return refuse(invalidRequest,
			"The request needs a well-formed query with a client_id, and a state of at most 4096 bytes")
	}
	if refusal := once(query, "client_id", "redirect_uri", "state"); refusal != nil {
		return refusal
	}
	client, err := s.describeClient(r, query.Get("client_id"))
	if err != nil {
		return err
	}
	if client.expires.IsZero() { // its document may have been slow to come
		var cancel context.CancelFunc
		r, cancel = web.WithStorageDeadline(r, s.Gate)
		defer cancel()
	}
	f := flow{
		State:   query.Get("state"),
		Consent: identity.Consent{Client: client.id, ClientName: client.name, RedirectURI: query.Get("redirect_uri")},
	}
	if f.RedirectURI == "" && len(client.redirectURIs) == 1 {
		f.RedirectURI = client.redirectURIs[0]
	}
	if !slices.ContainsFunc(client.redirectURIs, func(uri string) bool { return redirect.Matches(uri, f.RedirectURI) }) {
		return refuse(invalidRequest, "The redirect_uri is not one that this client has registered")
	}
	if refusal := f.read(info.SiteURL, query); refusal != nil {
		f.refuse(w, r, refusal)
		return nil
	}
	f.id = rand.Text()
	f.expires = s.Now().Add(flowLifetime)
	if err := s.saveFlow(r.Context(), &f); err != nil {
		return err
	}
	web.Redirect(w, f.page(r))
	return nil
}

// read takes the parameters whose errors are reported to the client, not to the person.
func (f *flow) read(siteURL string, query url.Values) (refusal *refusalError) {
	refusal = once(query, "response_type", "response_mode", "code_challenge", "code_challenge_method", "scope")
	if refusal != nil {
		return refusal
	}
	f.Challenge = query.Get("code_challenge")
	switch {
	case query.Get("response_type") == "":
		return refuse(invalidRequest, "response_type is required")
	case query.Get("response_type") != "code":
		return refuse("unsupported_response_type", "response_type must be code")
	case cmp.Or(query.Get("response_mode"), "query") != "query":
		return refuse(invalidRequest, "response_mode must be query")
	case query.Get("code_challenge_method") != "S256" || !isPKCE(f.Challenge, 43, 43):
		return refuse(invalidRequest,
			"PKCE is required, with code_challenge_method S256 and a code_challenge of 43 base64url characters")
	}
	f.Scopes, refusal = readScopes(query.Get("scope"))
	if refusal != nil {
		return refusal
	}
	if len(f.Scopes) == 0 {
		f.Scopes = identity.Scopes
	}
	f.Resource, refusal = readResource(siteURL, query["resource"])
	f.Resource = cmp.Or(f.Resource, identity.ResourceMCP)
	return refusal
}

// answer is the URL that takes the outcome back to the client.
func (f *flow) answer(r *http.Request, outcome url.Values) string {
	outcome.Set("iss", request.From(r.Context()).SiteURL)
	if f.State != "" {
		outcome.Set("state", f.State)
	}
	return redirect.With(f.RedirectURI, outcome)
}

func (e *refusalError) values() url.Values {
	return url.Values{"error": {e.Code}, "error_description": {e.Description}}
}

// refuse reports a faulty request to its client. Anyone can register any site, so a browser is not
// sent to one without a click: Weir's address would otherwise lend itself to phishing links.
func (f *flow) refuse(w *request.Reply, r *http.Request, refusal *refusalError) {
	status := refusal.note(w, r)
	back := f.answer(r, refusal.values())
	if !redirect.IsWeb(f.RedirectURI) || !web.Wanted(r) {
		web.Redirect(w, back)
		return
	}
	web.Message{
		Title: "The client's request is faulty", Text: refusal.Description + ".",
		Link: web.Link{Text: "Go back to " + redirect.Destination(f.RedirectURI), URL: back},
	}.Show(w, r, status)
}
