package oauth

import (
	"context"
	"crypto/subtle"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/surface/request"
	"github.com/weir/weir/pkg/wire/clientid"
	"github.com/weir/weir/pkg/wire/redirect"
)

const (
	day                  = 24 * time.Hour
	unusedClientLifetime = 30 * day // anyone can register, so what is never used must go
	usedClientLifetime   = 365 * day
	maxClientName        = 80 // characters
)

// client is a registered client, or one that a metadata document describes.
type client struct {
	id, name     string
	redirectURIs []string
	secretHash   string    // empty for a public client
	expires      time.Time // zero for a document
}

func clientKey(site, id string) dynamo.Key { return dynamo.Key{PK: dynamo.Join("client", site, id)} }

func unknownClient() *refusalError {
	return refuse(invalidClient, "This client is not registered here, or its registration has expired. "+
		"Remove the connection in the client and add it again")
}

func (s *server) registeredClient(ctx context.Context, site, id string) (*client, error) {
	if len(id) != clientIDLength {
		return nil, unknownClient()
	}
	item, err := s.Table.Get(ctx, clientKey(site, id))
	if err != nil {
		return nil, err
	}
	expires := time.Unix(item.Int(dynamo.AttrTTL), 0)
	if !s.Now().Before(expires) {
		return nil, unknownClient()
	}
	return &client{
		id:           id,
		name:         item.String("name"),
		redirectURIs: item.Set("redirect_uris"),
		secretHash:   item.String("secret"),
		expires:      expires,
	}, nil
}

// describeClient finds the client that starts an authorization.
func (s *server) describeClient(r *http.Request, id string) (*client, error) {
	if !clientid.IsURL(id) {
		return s.registeredClient(r.Context(), request.From(r.Context()).Site.Name, id)
	}
	document, err := s.findDocument(r, id)
	if err != nil {
		return nil, err
	}
	usable := slices.DeleteFunc(slices.Clone(document.RedirectURIs), func(uri string) bool {
		return redirect.Check(uri) != nil
	})
	return &client{id: id, name: shortened(document.Name), redirectURIs: usable}, nil
}

func shortened(name string) string {
	if letters := []rune(name); len(letters) > maxClientName {
		return string(letters[:maxClientName-1]) + "…"
	}
	return name
}

// claim is who a request to the token or revocation endpoint says that its client is.
type claim struct{ id, secret string }

// claimedClient reads the claim. A public client need not name itself where the token that it sends does.
func (s *server) claimedClient(r *http.Request, token string) (claim, error) {
	id, secret, err := clientCredentials(r)
	switch {
	case err != nil || id != "":
	case token == "":
		err = refuse(invalidClient, "client_id is required")
	default:
		id, err = s.Identity.ClientOf(r.Context(), request.From(r.Context()).Site.Name, token)
	}
	return claim{id, secret}, err
}

// authenticate returns the client, if the claim is true.
func (s *server) authenticate(ctx context.Context, c claim) (*client, error) {
	// One without an id holds no grant. A document was checked when the person consented.
	if c.id == "" || clientid.CheckURL(c.id) == nil {
		return &client{id: c.id}, nil
	}
	found, err := s.registeredClient(ctx, request.From(ctx).Site.Name, c.id)
	if err != nil {
		return nil, err
	}
	matches := subtle.ConstantTimeCompare([]byte(dynamo.Hash(c.secret)), []byte(found.secretHash)) == 1
	if found.secretHash != "" && !matches {
		return nil, refuse(invalidClient, "The client secret is missing or wrong")
	}
	return found, nil
}

func clientCredentials(r *http.Request) (id, secret string, _ error) {
	id = r.PostForm.Get("client_id")
	secret = r.PostForm.Get("client_secret")
	user, password, basic := r.BasicAuth()
	if !basic {
		return id, secret, nil
	}
	user, userErr := url.QueryUnescape(user)
	password, passwordErr := url.QueryUnescape(password)
	if userErr != nil || passwordErr != nil || id != "" && id != user || secret != "" && secret != password {
		return "", "", refuse(invalidRequest,
			"The Authorization header is broken, or names another client or secret than the form")
	}
	return user, password, nil
}

// keep extends the registration of a client that is in use, about once a month.
func (s *server) keep(ctx context.Context, site string, c *client) error {
	if c.expires.IsZero() || c.expires.Sub(s.Now()) > usedClientLifetime-unusedClientLifetime {
		return nil
	}
	_, err := s.Table.Update(ctx, clientKey(site, c.id), dynamo.Change{
		Set: dynamo.Attrs{dynamo.AttrTTL: s.Now().Add(usedClientLifetime).Unix()}, If: dynamo.Present(dynamo.AttrPK),
	})
	return err
}

// clientName returns what a registered client calls itself, or "" if that cannot be had.
func (s *server) clientName(ctx context.Context, site, id string) string {
	client, err := s.registeredClient(ctx, site, id)
	if err != nil {
		return ""
	}
	return client.name
}
