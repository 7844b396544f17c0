package identity

import (
	"cmp"
	"context"
	"time"

	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/policy"
)

const (
	attrDigest = "digest"
	// A key that expires has its digest here. Release 0.1.0 knows nothing of expiry, and finds no
	// digest, so an instance of it refuses the key rather than honour it for ever.
	attrExpiringDigest = "expiring_digest"
	// Likewise for a key that is confined to a toolset, whether or not it expires.
	attrConfinedDigest = "confined_digest"
	attrToolset        = "toolset"
	// Not the item's TTL: an expired key stays, to be listed and to keep its queued tasks.
	attrExpires  = "expires"
	attrLastUsed = "last_used"

	maxLabel = 100 // characters
)

// Key describes an API key. Its ID is public, and can be read in the key after the site's name.
type Key struct {
	ID       string         `json:"id"`
	Site     string         `json:"site"`
	User     string         `json:"user"`
	Label    string         `json:"label,omitempty"`
	Scopes   []policy.Right `json:"scopes"`
	Toolset  string         `json:"toolset,omitempty"`
	Created  time.Time      `json:"created"`
	Expires  time.Time      `json:"expires,omitzero"`   // zero for never
	Expired  bool           `json:"expired"`            // when it was read
	LastUsed time.Time      `json:"last_used,omitzero"` // to within LastUsePrecision; zero if no use is known
	// Repeated says that CreateKey had made it before, for the same attempt.
	Repeated bool `json:"-"`

	attempt Attempt
	atMost  int
}

// KeyOption sets something that a new key can do without.
type KeyOption func(*Key)

// WithLabel says what the key is for.
func WithLabel(label string) KeyOption {
	return func(key *Key) { key.Label = label }
}

// WithExpiry ends the key at that time. The zero time is never.
func WithExpiry(expires time.Time) KeyOption {
	return func(key *Key) { key.Expires = expires.UTC().Truncate(time.Millisecond) }
}

// WithToolset confines the key to the tools and routes of that toolset.
func WithToolset(name string) KeyOption {
	return func(key *Key) { key.Toolset = name }
}

// WithAtMost refuses the key if its user would then have more than that many, expired ones included.
func WithAtMost(keys int) KeyOption {
	return func(key *Key) { key.atMost = keys }
}

func keyKey(site, id string) dynamo.Key { return dynamo.Key{PK: dynamo.Join("keys", site), SK: id} }

func (s *Store) readKey(site string, item dynamo.Item) *Key {
	expires := item.Time(attrExpires)
	return &Key{
		ID: item.String(dynamo.AttrSK), Site: site, User: item.String("user"), Label: item.String("label"),
		Scopes: SplitRights(item.String("scopes")), Toolset: item.String(attrToolset), Created: item.Time("created"),
		Expires: expires, Expired: hasPassed(expires, s.now()), LastUsed: item.Time(attrLastUsed),
	}
}

func keyDigest(item dynamo.Item) string {
	return cmp.Or(item.String(attrDigest), item.String(attrExpiringDigest), item.String(attrConfinedDigest))
}

func (k *Key) attrs(secret string) dynamo.Attrs {
	attrs := dynamo.Attrs{"user": k.User, "scopes": JoinRights(k.Scopes), "created": k.Created}
	if k.Label != "" {
		attrs["label"] = k.Label
	}
	digestAt := attrDigest
	if !k.Expires.IsZero() {
		digestAt = attrExpiringDigest
		attrs[attrExpires] = k.Expires
	}
	if k.Toolset != "" {
		digestAt = attrConfinedDigest
		attrs[attrToolset] = k.Toolset
	}
	attrs[digestAt] = digest(secret)
	return attrs
}

// KeyID returns the id in a key of that site, and any other text as it is.
func KeyID(site, idOrKey string) string {
	if id, ok := recordID(prefixKey, site, idOrKey); ok {
		return id
	}
	return idOrKey
}

// Key returns a key, given its id or the key itself, or apierror.NotFound.
func (s *Store) Key(ctx context.Context, site, id string) (*Key, error) {
	item, err := s.recordByID(ctx, "key", site, keyKey(site, KeyID(site, id)))
	if err != nil {
		return nil, err
	}
	return s.readKey(site, item), nil
}

// Keys lists the keys of a user, or with an empty name those of the whole site.
func (s *Store) Keys(ctx context.Context, site, user string, page Page) (keys []*Key, next string, err error) {
	items, next, err := s.list(ctx, keyKey(site, "").PK, ownedBy(site, user), page)
	for _, item := range items {
		keys = append(keys, s.readKey(site, item))
	}
	return keys, next, err
}

// RevokeKey removes a key, given its id or the key itself, and returns what it was.
func (s *Store) RevokeKey(ctx context.Context, site, id string) (*Key, error) {
	key, err := s.Key(ctx, site, id)
	if err != nil {
		return nil, err
	}
	return key, s.table.Delete(ctx, keyKey(site, key.ID), nil)
}
