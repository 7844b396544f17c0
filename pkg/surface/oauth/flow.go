package oauth

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"time"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/surface/request"
	"github.com/weir/weir/pkg/surface/web"
)

const (
	flowLifetime = 30 * time.Minute // long enough to ask an operator for a code
	flowKept     = day              // after its end, so that its page can say what became of it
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
	return web.URL(r, web.ConsentPath) + "?request=" + f.id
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
