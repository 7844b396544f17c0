package identity

import (
	"cmp"
	"context"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/wire/apierror"
)

func (k *Key) check() error {
	switch {
	case len(k.Scopes) == 0 || len(Intersect(k.Scopes, Scopes)) != len(k.Scopes):
		return apierror.New(apierror.BadRequest,
			"A key needs one or more of the scopes read, write and money, and can have no other")
	case utf8.RuneCountInString(k.Label) > maxLabel || !utf8.ValidString(k.Label) || strings.ContainsFunc(k.Label, unfit):
		return apierror.New(apierror.BadRequest, "A key's label is one line of at most %d printable characters", maxLabel)
	case hasPassed(k.Expires, k.Created):
		return apierror.New(apierror.BadRequest, "The expiry %s has passed already", k.Expires.Format(time.RFC3339))
	default:
		return nil
	}
}

// unfit reports whether a label cannot have the character. Emoji and several scripts need the two joiners.
func unfit(r rune) bool { return !unicode.IsPrint(r) && !unicode.Is(unicode.Join_Control, r) }

func (s *Store) checkToolset(key *Key) error {
	site := s.policy.Sites[key.Site]
	if key.Toolset == "" || site == nil || site.Toolset(key.Toolset) != nil {
		return nil
	}
	var names []string
	for _, set := range site.Toolsets {
		names = append(names, set.Name)
	}
	return apierror.New(apierror.BadRequest, "The running policy has no toolset %.64q on site %s; it has %.500s",
		key.Toolset, key.Site, cmp.Or(strings.Join(names, ", "), "none"))
}

// CreateKey makes a key for an existing user. The secret cannot be had again.
func (s *Store) CreateKey(
	ctx context.Context, site, user string, scopes []policy.Right, options ...KeyOption,
) (secret string, key *Key, err error) {
	key = &Key{Site: site, User: user, Scopes: scopes, Created: s.now().UTC()}
	for _, option := range options {
		option(key)
	}
	if err := key.check(); err != nil {
		return "", nil, err
	}
	if err := s.checkToolset(key); err != nil {
		return "", nil, err
	}
	owner, err := s.User(ctx, site, user)
	if err != nil {
		return "", nil, err
	}
	key.Scopes = Intersect(Scopes, scopes)
	attempt := key.attempt.of("key", owner.ID)
	key.ID = owner.ID + attempt.random("id", recordIDLength-userIDLength)
	secret = prefixKey + site + "_" + key.ID + attempt.random("secret", randomLength)
	repeated, err := s.once(ctx, attempt, func() error { return s.storeKey(ctx, key, secret) })
	if err == nil && repeated {
		key, err = s.keyMadeBefore(ctx, site, key.ID)
	}
	if err != nil {
		return "", nil, err
	}
	return secret, key, nil
}

func (s *Store) storeKey(ctx context.Context, key *Key, secret string) error {
	if err := s.put(ctx, keyKey(key.Site, key.ID), key.attrs(secret), dynamo.Absent(dynamo.AttrPK)); err != nil {
		return err
	}
	return s.keepWithinLimit(ctx, key)
}

func (s *Store) keyMadeBefore(ctx context.Context, site, id string) (*Key, error) {
	key, err := s.Key(ctx, site, id)
	if apierror.Is(err, apierror.NotFound) {
		return nil, apierror.New(apierror.Conflict, "This form was sent before, and its key was refused or has been revoked")
	}
	if err != nil {
		return nil, err
	}
	key.Repeated = true
	return key, nil
}

// keepWithinLimit takes a stored key back if it is one too many. Counting after the write holds the
// limit when several are made at once.
func (s *Store) keepWithinLimit(ctx context.Context, key *Key) error {
	if key.atMost == 0 {
		return nil
	}
	keys, _, err := s.Keys(ctx, key.Site, key.User, Page{Limit: key.atMost + 1})
	if err == nil && len(keys) <= key.atMost {
		return nil
	}
	var tooMany error = apierror.New(apierror.Conflict,
		"No key was made: you may have %d. Revoke one first.", key.atMost)
	return cmp.Or(s.table.Delete(ctx, keyKey(key.Site, key.ID), nil), err, tooMany)
}
