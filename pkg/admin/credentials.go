package admin

import (
	"context"
	"fmt"
	"net/url"
	"time"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/wire/apierror"
)

// LoginCode returns a code that signs the user in once. The attempt may be empty.
func (a *Admin) LoginCode(ctx context.Context, name string, attempt identity.Attempt) (string, error) {
	code, repeated, err := a.core.Identity.CreateLoginCode(ctx, a.site.Name, name, attempt)
	if err == nil && !repeated {
		a.record(ctx, "login", "Made a sign-in code for %s", name)
	}
	return code, err
}

// SignInLink is the address that takes a sign-in code on that site.
func SignInLink(siteURL, code string) string {
	return siteURL + "/oauth/sign-in?code=" + url.QueryEscape(code)
}

// Keys lists a user's keys, or with an empty name all of the site's.
func (a *Admin) Keys(
	ctx context.Context, user string, page identity.Page,
) (keys []*identity.Key, next string, err error) {
	return a.core.Identity.Keys(ctx, a.site.Name, user, page)
}

// CreateKey makes a key. Its secret cannot be had again.
func (a *Admin) CreateKey(
	ctx context.Context, user string, scopes []policy.Right, options ...identity.KeyOption,
) (secret string, key *identity.Key, err error) {
	secret, key, err = a.core.Identity.CreateKey(ctx, a.site.Name, user, scopes, options...)
	if err != nil || key.Repeated {
		return secret, key, err
	}
	details := ""
	if key.Label != "" {
		details += fmt.Sprintf(", labelled %q", key.Label)
	}
	if key.Toolset != "" {
		details += ", confined to the toolset " + key.Toolset
	}
	if !key.Expires.IsZero() {
		details += ", until " + key.Expires.Format(time.RFC3339)
	}
	a.record(ctx, "key create", "Created key %s of %s%s, with the scopes: %s", key.ID, user, details, Rights(key.Scopes))
	return secret, key, nil
}

// ParseExpiry reads a length of time from now, an RFC 3339 time, or a date, which stands for its start in UTC.
func ParseExpiry(text string, now time.Time) (time.Time, error) {
	if length, err := ParseDuration(text); err == nil {
		return now.Add(length), nil
	}
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		// The zero time would mean never.
		if expiry, err := time.Parse(layout, text); err == nil && expiry.Unix() > 0 {
			return expiry, nil
		}
	}
	return time.Time{}, apierror.Invalid("%q is not an expiry; write a length of time of up to ten years such as 12h "+
		"or 90d, "+
		"a date such as 2030-01-31, or a time such as 2030-01-31T18:00:00Z", text)
}

// RevokeKey removes a key, given its id or the key itself, and cancels its unstarted tasks.
func (a *Admin) RevokeKey(ctx context.Context, id string) (*identity.Key, error) {
	key, err := a.core.Identity.RevokeKey(ctx, a.site.Name, id)
	if err == nil {
		a.record(ctx, "key revoke", "Revoked key %s of %s", key.ID, key.User)
		a.cancelRevoked(ctx, key.User, key.ID)
	}
	return key, err
}

// Clients lists a user's connected clients, or with an empty name all of the site's.
func (a *Admin) Clients(
	ctx context.Context, user string, page identity.Page,
) (grants []*identity.Grant, next string, err error) {
	return a.core.Identity.Grants(ctx, a.site.Name, user, page)
}

// RevokeClient removes a connected client's grant, with all its tokens and unstarted tasks.
func (a *Admin) RevokeClient(ctx context.Context, id string) (*identity.Grant, error) {
	grant, err := a.core.Identity.RevokeGrant(ctx, a.site.Name, id)
	if err == nil {
		a.record(ctx, "user revoke", "Disconnected client %s from %s", grant.Client, grant.User)
		a.cancelRevoked(ctx, grant.User, grant.Client)
	}
	return grant, err
}
