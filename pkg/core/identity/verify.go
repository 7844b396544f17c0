package identity

import (
	"context"
	"crypto/sha256"
	"strings"
	"time"

	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/wire/apierror"
)

type verified struct {
	caller  *Caller
	read    time.Time // when the read began
	expires time.Time // zero for never
}

func (c Credential) fingerprint() [sha256.Size]byte {
	if strings.HasPrefix(c.Secret, prefixKey) {
		c.Resource = "" // a key works on both
	}
	return sha256.Sum256([]byte(c.Site + "\x00" + string(c.Resource) + "\x00" + c.Secret))
}

func badCredential() error {
	return apierror.New(apierror.Unauthorized, "The credential is unknown, expired or revoked, or belongs to another site")
}

// Known returns the caller if this instance has verified the credential and it has not expired since.
// It is fresh for that much longer. At zero, nothing may run before Verify has confirmed it.
func (s *Store) Known(c Credential) (caller *Caller, fresh time.Duration) {
	entry, ok := s.known.Get(c.fingerprint())
	now := s.now()
	if !ok || hasPassed(entry.expires, now) {
		return nil, 0
	}
	if age := now.Sub(entry.read); age >= 0 && age < timing.Fresh {
		fresh = timing.Fresh - age
	}
	return entry.caller, fresh
}

// Verify checks an API key, an access token or a JWT against storage, in one round trip, and a second
// for the plan of a tenant that the credential was not known to have. A bad one
// is apierror.Unauthorized. A blocked user is returned as such, for the gate to refuse.
func (s *Store) Verify(ctx context.Context, c Credential) (*Caller, error) {
	if err := s.screen(ctx, c); err != nil {
		return nil, err
	}
	began := s.now()
	entry, err := s.verify(ctx, c)
	if err != nil {
		if apierror.Is(err, apierror.Unauthorized) {
			s.known.Remove(c.fingerprint())
			s.bad.note(c, began, err)
		}
		return nil, err
	}
	entry.read = began
	s.known.Add(c.fingerprint(), entry)
	return entry.caller, nil
}

func (s *Store) verify(ctx context.Context, c Credential) (verified, error) {
	var lastTenant string
	if last, ok := s.known.Peek(c.fingerprint()); ok {
		lastTenant = last.caller.Tenant
	}
	if id, ok := recordID(prefixKey, c.Site, c.Secret); ok {
		return s.withPlan(ctx, c.Site, lastTenant, func() (verified, error) { return s.verifyKey(ctx, c, id) })
	}
	if id, ok := recordID(prefixAccess, c.Site, c.Secret); ok {
		return s.withPlan(ctx, c.Site, lastTenant, func() (verified, error) { return s.verifyAccessToken(ctx, c, id) })
	}
	return s.verifyJWT(ctx, c, lastTenant)
}

func (s *Store) verifyKey(ctx context.Context, c Credential, id string) (verified, error) {
	item, user, err := s.withUser(ctx, c.Site, id, keyKey(c.Site, id))
	if err != nil {
		return verified{}, err
	}
	if !matches(c.Secret, keyDigest(item)) {
		if item != nil {
			s.bad.noteDigest(id, keyDigest(item))
		}
		return verified{}, badCredential()
	}
	key := s.readKey(c.Site, item)
	if key.Expired {
		return verified{}, apierror.New(apierror.Unauthorized,
			"The API key expired at %s; ask the operator for a new one", key.Expires.Format(time.RFC3339))
	}
	s.noteUse(ctx, key)
	caller := user.callerThrough(KindKey, id, id, key.Scopes)
	caller.Toolset = key.Toolset
	return verified{caller: caller, expires: key.Expires}, nil
}

func (s *Store) verifyAccessToken(ctx context.Context, c Credential, id string) (verified, error) {
	record, user, err := s.loadGrant(ctx, c.Site, id)
	if err != nil {
		return verified{}, err
	}
	if record == nil {
		return verified{}, badCredential()
	}
	token := record.Access.find(c.Secret)
	if token == nil || s.now().Unix() >= token.Expires {
		return verified{}, badCredential()
	}
	if record.Resource != c.Resource {
		return verified{}, apierror.New(apierror.Unauthorized, "The access token was issued for another resource")
	}
	caller := user.callerThrough(KindOAuth, id, record.Client, Intersect(SplitRights(token.Scopes), record.Scopes))
	return verified{caller: caller, expires: time.Unix(token.Expires, 0)}, nil
}

// Reload returns the present rights, tenant and plan of a caller who was verified earlier. It is
// apierror.Unauthorized once the key or grant is revoked; a key's or a token's expiry does not count.
func (s *Store) Reload(ctx context.Context, c *Caller) (*Caller, error) {
	entry, err := s.withPlan(ctx, c.Site, c.Tenant, func() (verified, error) {
		current, err := s.reload(ctx, c)
		return verified{caller: current}, err
	})
	return entry.caller, err
}

func (s *Store) reload(ctx context.Context, c *Caller) (*Caller, error) {
	var user *User
	var grant *grantRecord
	var err error
	switch c.Kind {
	case KindKey:
		_, user, err = s.withUser(ctx, c.Site, c.UserID, keyKey(c.Site, c.CredentialID))
	case KindOAuth:
		grant, user, err = s.grantInForce(ctx, c.Site, c.CredentialID)
	case KindJWT:
		return s.withAdminChanges(ctx, *c)
	default:
		return nil, badCredential()
	}
	if err != nil {
		return nil, err
	}
	if user == nil {
		return nil, apierror.New(apierror.Unauthorized, "The key or grant was revoked")
	}
	current := user.callerThrough(c.Kind, c.CredentialID, c.Client, c.Scopes)
	if grant != nil {
		current.Scopes = Intersect(c.Scopes, grant.Scopes)
	}
	current.Toolset = c.Toolset
	return current, nil
}
