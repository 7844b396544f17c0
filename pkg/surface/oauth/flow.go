package oauth

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/surface/request"
	"github.com/weir/weir/pkg/surface/web"
)

const (
	consentPath  = "/oauth/consent"
	flowLifetime = 30 * time.Minute // long enough to ask an operator for a code
	flowKept     = day              // after its end, so that its page can say what became of it
	// flowCookie names the request for which this browser was last asked to sign in.
	flowCookie web.Cookie = "flow"
)

// flow is a checked authorization request that waits for a person. Storing it means that the later
// pages carry nothing that could be changed, and cost no further start.
type flow struct {
	identity.Consent
	State string

	id       string
	expires  time.Time // once it is answered, the end of the time to repeat that answer
	answered string    // see answerOf
	grant    string    // the id of the one that its answer made
	unticked []policy.Right
}

func flowKey(ctx context.Context, id string) dynamo.Key {
	return dynamo.Key{PK: dynamo.Join("flow", request.From(ctx).Site.Name, dynamo.Hash(id))}
}

func (s *server) saveFlow(ctx context.Context, f *flow) error {
	encoded, _ := json.Marshal(f) // strings always encode
	attrs := dynamo.Attrs{
		dynamo.AttrVersion: 1, dynamo.AttrTTL: f.expires.Add(flowKept).Unix(),
		"request": string(encoded), "expires": f.expires, "answered": f.answered, "grant": f.grant,
	}
	for _, scope := range f.unticked {
		attrs[untickedAttr(scope)] = true
	}
	return s.Table.Put(ctx, flowKey(ctx, f.id), attrs, nil)
}

// loadFlow returns an empty flow for one that is not known.
func (s *server) loadFlow(ctx context.Context, id string) (*flow, error) {
	item, err := s.Table.Get(ctx, flowKey(ctx, id))
	forgotten := time.Unix(item.Int(dynamo.AttrTTL), 0)
	if err != nil || !s.Now().Before(forgotten) {
		return &flow{}, err
	}
	f := &flow{id: id, expires: item.Time("expires"), answered: item.String("answered"), grant: item.String("grant")}
	if f.expires.IsZero() { // as release 0.1.0 stored it
		f.expires = forgotten
	}
	for _, scope := range identity.Scopes {
		if item.Bool(untickedAttr(scope)) {
			f.unticked = append(f.unticked, scope)
		}
	}
	return f, json.Unmarshal([]byte(item.String("request")), f)
}

func (s *server) waits(f *flow) bool { return f.answered == "" && s.Now().Before(f.expires) }

func (s *server) repeats(f *flow, answer string) bool {
	return f.answered == answer && s.Now().Before(f.expires)
}

func (f *flow) page(r *http.Request) string {
	return request.From(r.Context()).SitePath() + consentPath + "?request=" + f.id
}

// flowAt returns the id of the flow whose consent page has that address, or "".
func flowAt(address string) string {
	page, err := url.Parse(address)
	if err != nil || !strings.HasSuffix(page.Path, consentPath) {
		return ""
	}
	return page.Query().Get("request")
}

// showEnded says why the flow no longer waits, and how to go on.
func (f *flow) showEnded(w *request.Reply, r *http.Request, person *web.Person, reassurance string) {
	message := web.Message{Person: person, Link: web.AccountLink(r)}
	switch {
	case f.answered != "":
		message.Title = "This request was already answered"
		message.Text = "If your client is not connected, connect again from there."
	case f.id == "":
		message.Title = "This request has expired, or was already answered"
		message.Text = "Connect again from your client."
	default:
		message.Title = "This request has expired"
		message.Text = "If your client is still waiting, start again here. If it has given up, connect again from there."
		message.Link = web.Link{Text: "Start again", URL: f.restartURL(r)}
	}
	message.Text += reassurance
	message.Show(w, r, http.StatusNotFound)
}

// restartURL makes the client's request anew, to be checked and charged like the first.
func (f *flow) restartURL(r *http.Request) string {
	info := request.From(r.Context())
	return info.SitePath() + "/oauth/authorize?" + url.Values{
		"response_type": {"code"}, "client_id": {f.Client}, "redirect_uri": {f.RedirectURI}, "state": {f.State},
		"code_challenge": {f.Challenge}, "code_challenge_method": {"S256"},
		"scope": {identity.JoinRights(f.Scopes)}, "resource": {f.resourceURL(r)},
	}.Encode()
}

func (f *flow) resourceURL(r *http.Request) string {
	if f.Resource == identity.ResourceMCP {
		return request.From(r.Context()).SiteURL + "/mcp"
	}
	return request.From(r.Context()).SiteURL
}

// reportEndedFlow answers the request if signing in would lead to a flow that has ended, so that no
// code is spent on it.
func (s *server) reportEndedFlow(w *request.Reply, r *http.Request, next string) (ended bool, err error) {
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

// noteWaitingFlow lets a sign-in link that is opened in another tab lead to the waiting client.
func noteWaitingFlow(w *request.Reply, r *http.Request, next string) {
	if id := flowAt(next); id != "" {
		flowCookie.Set(w, r, id, flowLifetime)
	}
}

// waitingFlow returns the consent page of the noted flow while it waits, and otherwise "".
func (s *server) waitingFlow(r *http.Request) string {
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
