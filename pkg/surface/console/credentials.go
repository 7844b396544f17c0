package console

import (
	"cmp"
	"context"

	"github.com/weir/weir/pkg/admin"
	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/surface/web"
)

func keys(r *adminRequest) (any, error) { return r.keysOf("") }

func clients(r *adminRequest) (any, error) { return r.clientsOf("") }

func (r *adminRequest) keysOf(user string) (listing[*identity.Key], error) {
	return list(r, "keys_after", func(ctx context.Context, page identity.Page) ([]*identity.Key, string, error) {
		return r.admin.Keys(ctx, user, page)
	})
}

func (r *adminRequest) clientsOf(user string) (listing[*identity.Grant], error) {
	return list(r, "clients_after", func(ctx context.Context, page identity.Page) ([]*identity.Grant, string, error) {
		return r.admin.Clients(ctx, user, page)
	})
}

func createKey(r *adminRequest) (outcome, error) {
	scopes, err := r.rights("scope")
	if err != nil {
		return outcome{}, err
	}
	options := []identity.KeyOption{
		identity.WithLabel(r.field("label")),
		identity.WithToolset(r.field("toolset")),
		identity.WithAttempt(web.Attempt(r.Request)),
	}
	if text := r.field("expires"); text != "" {
		expiry, err := admin.ParseExpiry(text, r.admin.Now())
		if err != nil {
			return outcome{}, err
		}
		options = append(options, identity.WithExpiry(expiry))
	}
	secret, key, err := r.admin.CreateKey(r.Context(), r.PostForm.Get("name"), scopes, options...)
	if err != nil {
		return outcome{}, err
	}
	created := done("Created key %s of %s, with the scopes: %s.", key.ID, key.User, admin.Rights(key.Scopes))
	created.secret = secret
	return created, nil
}

func signInLink(r *adminRequest) (outcome, error) {
	name := r.PostForm.Get("name")
	code, err := r.admin.LoginCode(r.Context(), name, web.Attempt(r.Request))
	made := done("The link signs %s in once, within %.0f minutes.", name, identity.LoginCodeLifetime.Minutes())
	made.secret = admin.SignInLink(r.info.SiteURL, code)
	return made.unless(err)
}

func revokeKey(r *adminRequest) (outcome, error) {
	key, err := r.admin.RevokeKey(r.Context(), r.field("id"))
	if err != nil {
		return done("Key %s no longer exists.", identity.KeyID(r.info.Site.Name, r.field("id"))).unlessLeft(err)
	}
	return done("Key %s of %s is revoked. It stops working within 5 seconds.", key.ID, key.User), nil
}

func revokeClient(r *adminRequest) (outcome, error) {
	grant, err := r.admin.RevokeClient(r.Context(), r.field("id"))
	if err != nil {
		return done("The client of grant %.24s is no longer connected.", r.field("id")).unlessLeft(err)
	}
	name := cmp.Or(grant.ClientName, grant.Client)
	return done("%s is disconnected from %s. Its tokens stop working within 5 seconds.", name, grant.User), nil
}
