package identity

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/wire/apierror"
)

// Why an exchange or a refresh is refused. Any other error is storage's.
var (
	ErrInvalidGrant  = errors.New("invalid grant")
	ErrInvalidScope  = errors.New("the scope exceeds what was granted")
	ErrInvalidTarget = errors.New("the grant is for another resource")

	errUnknownGrant = fmt.Errorf("%w: it is unknown, expired or revoked, or was issued to another client", ErrInvalidGrant)
	errReplayed     = fmt.Errorf("%w: it was used before, so the grant has been revoked", ErrInvalidGrant)
	errBlocked      = fmt.Errorf("%w: its user is blocked", ErrInvalidGrant)

	errGrantContended = errors.New("too many changes of one grant at once")
)

// Consent is what a person agreed to.
type Consent struct {
	Client, ClientName string
	Resource           Resource
	Scopes             []policy.Right
	Challenge          string // of PKCE
	RedirectURI        string
}

// Authorize records the consent of a signed-in person, and returns its authorization code. The
// client's earlier grants lose at once any scope that this one lacks, and end when the code is exchanged.
func (s *Store) Authorize(ctx context.Context, person *Caller, consent Consent) (code string, err error) {
	if person.Kind != KindSession || person.Blocked {
		return "", apierror.New(apierror.Forbidden, "Only a person who is signed in can connect a client")
	}
	now := s.now().UTC().Truncate(time.Second)
	record := &grantRecord{Grant: Grant{
		ID: newRecordID(person.UserID), Site: person.Site, User: person.User,
		Client: consent.Client, ClientName: consent.ClientName, Resource: consent.Resource,
		Scopes: Intersect(Scopes, consent.Scopes), Created: now, Expires: now.Add(CodeLifetime),
	}}
	code = newSecret(prefixCode, record.Site, record.ID)
	record.Code = digest(code)
	record.Challenge = consent.Challenge
	record.Redirect = digest(consent.RedirectURI)
	if err := s.narrowEarlier(ctx, &record.Grant); err != nil {
		return "", err
	}
	return code, s.saveGrant(ctx, record)
}

// TokenRequest is a client's request for tokens.
type TokenRequest struct {
	Site, Client string
	Secret       string   // the code, or the refresh token
	Resource     Resource // empty for that of the grant
	// With a code: the challenge that follows from the client's verifier, and the redirect URI if it sent one.
	Challenge, RedirectURI string
	// With a refresh token: fewer scopes than were granted, or none for all.
	Scopes []policy.Right
	// Authenticated, if set, checks the client beside each reading of the grant. Nothing is changed
	// before it has returned nil.
	Authenticated func() error
}

// Exchange trades a code for tokens, once. A second request that is right in every other way revokes
// the grant; a wrong one changes nothing, so that whoever only saw the code can do no harm with it.
func (s *Store) Exchange(ctx context.Context, r TokenRequest) (issued *Tokens, err error) {
	err = s.changeGrant(ctx, prefixCode, r, func(record *grantRecord, user *User) error {
		switch {
		case !matches(r.Secret, record.Code):
			return errUnknownGrant
		case r.Challenge != record.Challenge:
			return fmt.Errorf("%w: code_verifier does not match the code_challenge", ErrInvalidGrant)
		case r.RedirectURI != "" && !matches(r.RedirectURI, record.Redirect):
			return fmt.Errorf("%w: redirect_uri differs from that of the authorization request", ErrInvalidGrant)
		case record.redeemed():
			return errReplayed
		}
		if err := r.permitted(record, user); err != nil {
			return err
		}
		issued = record.issue(user, newSecret(prefixRefresh, r.Site, record.ID), record.Scopes, s.now())
		return s.replaceEarlier(ctx, &record.Grant, record.beside)
	})
	return issued, err
}

// Refresh rotates a refresh token. Within RefreshGrace it can be used again, and each use starts a
// line of tokens that goes on working. Any later use revokes the grant.
func (s *Store) Refresh(ctx context.Context, r TokenRequest) (issued *Tokens, err error) {
	err = s.changeGrant(ctx, prefixRefresh, r, func(record *grantRecord, user *User) error {
		if !matches(family(r.Secret), record.Family) {
			return errUnknownGrant
		}
		now := s.now()
		used := record.Refresh.find(r.Secret)
		if used == nil || now.Unix() >= used.Expires {
			return errReplayed
		}
		used.Expires = min(used.Expires, now.Add(RefreshGrace).Unix())
		scopes := record.Scopes
		if len(r.Scopes) > 0 {
			// Clients repeat the scopes they first asked for, of which the person may have given only some.
			scopes = Intersect(scopes, r.Scopes)
			if len(scopes) == 0 {
				return ErrInvalidScope
			}
		}
		issued = record.issue(user, r.Secret, scopes, now)
		return r.permitted(record, user)
	})
	return issued, err
}

func (r TokenRequest) permitted(record *grantRecord, user *User) error {
	if r.Resource != "" && r.Resource != record.Resource {
		return ErrInvalidTarget
	}
	if user.Blocked {
		return errBlocked
	}
	return nil
}

// Revoke ends a client's access token, or with a refresh token its whole grant. A token that is
// unknown, or another client's, is no error.
func (s *Store) Revoke(ctx context.Context, site, client, secret string) error {
	r := TokenRequest{Site: site, Client: client, Secret: secret}
	prefix := prefixAccess
	if _, ok := recordID(prefixRefresh, site, secret); ok {
		prefix = prefixRefresh
	}
	err := s.changeGrant(ctx, prefix, r, func(record *grantRecord, _ *User) error {
		if prefix == prefixRefresh && matches(family(secret), record.Family) {
			return errReplayed
		}
		if record.Access.find(secret) == nil {
			return errUnknownGrant
		}
		record.Access = slices.DeleteFunc(record.Access, func(t token) bool { return matches(secret, t.Digest) })
		return nil
	})
	if errors.Is(err, ErrInvalidGrant) {
		return nil
	}
	return err
}
