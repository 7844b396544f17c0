package identity

import (
	"cmp"
	"context"
	"time"

	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/wire/apierror"
)

// SessionLifetime is how long a person stays signed in.
const SessionLifetime = 12 * time.Hour

// Session is a person signed in with a browser.
type Session struct {
	Caller *Caller
	Label  string // what to call them on a page
	// Token goes into each of their forms. It is no credential without the cookie. Its first part lasts
	// while anyone is signed in with that browser, and the rest while the same user is.
	Token string
}

const (
	attrFormToken     = "form_token"
	browserPartLength = 26
)

// IsOwnForm reports whether a form with that token was made for this person in this browser.
func (s *Session) IsOwnForm(token string) bool { return matches(token, digest(s.Token)) }

// IsFromThisBrowser reports whether it was made for them, or for someone whose session theirs replaced.
func (s *Session) IsFromThisBrowser(token string) bool {
	return len(token) > browserPartLength && matches(token[:browserPartLength], digest(s.Token[:browserPartLength]))
}

func sessionKey(secret string) dynamo.Key {
	return dynamo.Key{PK: dynamo.Join("session", digest(secret))}
}

// CreateSession signs a user in, and returns the secret for their cookie. If the browser holds a session
// already, that one ends, and the forms in its open tabs go on working.
func (s *Store) CreateSession(ctx context.Context, user *User, formerSecret string) (secret string, err error) {
	if user.Blocked {
		return "", apierror.New(apierror.Forbidden, "This user is blocked")
	}
	former, err := s.Session(ctx, user.Site, formerSecret)
	if err != nil {
		return "", err
	}
	secret = newSecret(prefixSession, user.Site, newRecordID(user.ID))
	attrs := dynamo.Attrs{dynamo.AttrTTL: s.now().Add(SessionLifetime).Unix()}
	if former != nil {
		attrs[attrFormToken] = former.Token
		if former.Caller.UserID != user.ID {
			attrs[attrFormToken] = former.Token[:browserPartLength] + random(browserPartLength)
		}
		if err := s.EndSession(ctx, formerSecret); err != nil {
			return "", err
		}
	}
	return secret, s.put(ctx, sessionKey(secret), attrs, dynamo.Absent(dynamo.AttrPK))
}

// Session returns who holds the secret, or nil if nobody does or they are blocked. It is never
// cached, and takes no key or token.
func (s *Store) Session(ctx context.Context, site, secret string) (*Session, error) {
	id, ok := recordID(prefixSession, site, secret)
	if !ok {
		return nil, nil
	}
	item, user, err := s.withUser(ctx, site, id, sessionKey(secret))
	if user == nil || user.Blocked {
		return nil, err
	}
	return &Session{
		Caller: user.Caller(KindSession),
		Label:  cmp.Or(user.Label, user.Name),
		Token:  cmp.Or(item.String(attrFormToken), dynamo.Hash("form", secret)),
	}, nil
}

// EndSession signs its holder out.
func (s *Store) EndSession(ctx context.Context, secret string) error {
	return s.table.Delete(ctx, sessionKey(secret), nil)
}
