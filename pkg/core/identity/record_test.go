package identity_test

import (
	"context"
	"errors"
	"testing"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/wire/apierror"
	"github.com/weir/weir/tests/faults/model"
)

func (f *fixture) authorize() identity.TokenRequest {
	f.t.Helper()
	consent := identity.Consent{Client: "app", Resource: identity.ResourceREST, Scopes: identity.Scopes, Challenge: "c"}
	code, err := f.Authorize(f.t.Context(), f.ann.Caller(identity.KindSession), consent)
	f.must(err)
	return identity.TokenRequest{Site: site, Client: "app", Secret: code, Challenge: "c"}
}

// beforeNextPut lets a rival in between a read and the write that rests on it.
func (f *fixture) beforeNextPut(rival func()) {
	f.storage.Intercept(func(_ context.Context, operation string, apply func() error) error {
		if operation == "PutItem" {
			f.storage.Intercept(nil)
			rival()
		}
		return apply()
	})
}

func TestAResentWriteCountsOnce(t *testing.T) {
	run(t, func(f *fixture) {
		ctx := f.t.Context()
		f.storage.Intercept(model.Resending)
		_, err := f.AddUser(ctx, site, "bob", nil)
		f.must(err)
		_, err = f.AddUser(ctx, site, "bob", nil)
		want(f, "a second bob", apierror.Is(err, apierror.Conflict), true)
		f.wantAdmitted(f.key(), 0)

		tokens, err := f.Exchange(ctx, f.authorize())
		f.must(err)
		f.wantAdmitted(tokens.Access, 0)

		code, _, err := f.CreateLoginCode(ctx, site, "ann", "")
		f.must(err)
		_, err = f.RedeemLoginCode(ctx, site, code, false)
		f.must(err)
		_, err = f.RedeemLoginCode(ctx, site, code, false)
		want(f, "a second use", apierror.Is(err, apierror.Unauthorized), true)
	})
}

func TestTwoExchangesOfOneCodeEndTheGrant(t *testing.T) {
	run(t, func(f *fixture) {
		request := f.authorize()
		var first *identity.Tokens
		f.beforeNextPut(func() {
			var err error
			first, err = f.Exchange(f.t.Context(), request)
			f.must(err)
		})
		_, err := f.Exchange(f.t.Context(), request)
		want(f, "the second is refused", errors.Is(err, identity.ErrInvalidGrant), true)
		f.wantRefused(first.Access, apierror.Unauthorized, "revoked")
	})
}

func TestARefreshRevivesNoGrant(t *testing.T) {
	run(t, func(f *fixture) {
		request := f.authorize()
		tokens, err := f.Exchange(f.t.Context(), request)
		f.must(err)
		f.beforeNextPut(func() {
			_, err := f.RevokeGrant(f.t.Context(), site, tokens.Caller.CredentialID)
			f.must(err)
		})
		request.Secret = tokens.Refresh
		_, err = f.Refresh(f.t.Context(), request)
		want(f, "refused", errors.Is(err, identity.ErrInvalidGrant), true)
		f.wantRefused(tokens.Access, apierror.Unauthorized, "revoked")
	})
}
