package identity

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/wire/apierror"
)

// User is a person or a service of one site.
type User struct {
	ID      string         `json:"id"`
	Site    string         `json:"site"`
	Name    string         `json:"name"`            // for an outside user, ISSUER#SUBJECT
	Label   string         `json:"label,omitempty"` // an outside user's address or name, for display only
	Outside bool           `json:"outside"`
	Can     []policy.Right `json:"can"`
	Pinned  bool           `json:"pinned"` // Can was set by an admin, and does not follow the policy
	Blocked bool           `json:"blocked"`
	Created time.Time      `json:"created"`
	// Membership is what an admin has set, and Claimed what the last sign-in gave, which it outranks.
	Membership
	Claimed Membership `json:"claimed,omitzero"`

	formerKeys []string
}

// UserID returns the id that a user of that name has, or would have.
func UserID(site, name string) string { return dynamo.Hash("user", site, name)[:userIDLength] }

// DelegatedName is what a user of the main site is called on a site that it delegates to.
func DelegatedName(user string) string { return policy.MainSite + "/" + user }

func userKey(site, id string) dynamo.Key { return dynamo.Key{PK: dynamo.Join("user", site, id)} }

// The directory lists a site's users by name.
func directory(site string) string { return dynamo.Join("users", site) }

func (s *Store) readUser(site string, item dynamo.Item) *User {
	name := item.String("name")
	user := &User{
		ID: UserID(site, name), Site: site, Name: name, Label: item.String("label"), Outside: isOutside(name),
		Can: s.byPolicy(site, item), Blocked: item.Bool("blocked"), Created: item.Time("created"),
		Membership: Membership{Plan: item.String(attrPlan), Tenant: item.String(attrTenant)},
		Claimed:    s.claimedAtSignIn(site, item),
		formerKeys: item.Set(attrFormerKeys),
	}
	_, user.Pinned = item["can"]
	if user.Pinned {
		user.Can = SplitRights(item.String("can"))
	}
	return user
}

// Caller is the user as a caller of that kind, without a credential's scopes, and with only its own plan.
func (u *User) Caller(kind Kind) *Caller {
	own := u.or(u.Claimed)
	return &Caller{
		Site: u.Site, Kind: kind, UserID: u.ID, User: u.Name, Can: u.Can, Blocked: u.Blocked, formerKeys: u.formerKeys,
		Tenant: own.Tenant, Plan: own.Plan,
	}
}

// callerThrough is the user as the caller that a key or a grant makes of them.
func (u *User) callerThrough(kind Kind, credentialID, client string, scopes []policy.Right) *Caller {
	caller := u.Caller(kind)
	caller.CredentialID = credentialID
	caller.Client = client
	caller.Scopes = scopes
	return caller
}

// A local name has no slash, colon or hash, so it cannot imitate an outside or a delegated user.
func isLocalName(name string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	if name == "" || len(name) > 64 {
		return false
	}
	return strings.Contains(letters, name[:1]) && strings.Trim(name, letters+"._-@+") == ""
}

// AddUser creates a local user.
func (s *Store) AddUser(ctx context.Context, site, name string, can []policy.Right) (*User, error) {
	return s.AddMember(ctx, site, name, can, Membership{})
}

// AddMember creates a local user with a plan or a tenant.
func (s *Store) AddMember(ctx context.Context, site, name string, can []policy.Right, m Membership) (*User, error) {
	if !isLocalName(name) {
		return nil, apierror.New(apierror.BadRequest,
			"%q is not a user name: use up to 64 letters, digits and . _ - @ +, beginning with a letter or digit", name)
	}
	change, err := s.asStored(site, name, UserChange{Can: &can, Plan: &m.Plan, Tenant: &m.Tenant})
	if err != nil {
		return nil, err
	}
	err = s.createUser(ctx, site, name, change.Set)
	if errors.Is(err, dynamo.ErrCondition) {
		return nil, apierror.New(apierror.Conflict, "User %q already exists on site %s", name, site)
	}
	if err != nil {
		return nil, err
	}
	return s.User(ctx, site, name)
}

// createUser writes the directory's entry first, so that no user can exist unlisted.
func (s *Store) createUser(ctx context.Context, site, name string, attrs dynamo.Attrs) error {
	entry := dynamo.Key{PK: directory(site), SK: name}
	if err := s.table.Put(ctx, entry, dynamo.Attrs{dynamo.AttrVersion: 1}, nil); err != nil {
		return err
	}
	attrs["name"] = name
	attrs["created"] = s.now()
	return s.put(ctx, userKey(site, UserID(site, name)), attrs, dynamo.Absent(dynamo.AttrPK))
}

// findUser returns nil when there is no such user.
func (s *Store) findUser(ctx context.Context, site, id string) (*User, error) {
	item, err := s.table.Get(ctx, userKey(site, id))
	if item == nil {
		return nil, err
	}
	return s.readUser(site, item), nil
}

func noUser(site, name string) error {
	return apierror.New(apierror.NotFound, "There is no user %q on site %s", name, site)
}

// User returns the user of that name, or apierror.NotFound.
func (s *Store) User(ctx context.Context, site, name string) (*User, error) {
	user, err := s.findUser(ctx, site, UserID(site, name))
	if err == nil && user == nil {
		return nil, noUser(site, name)
	}
	return user, err
}

// Users lists a site's users by name. Those who only ever sent a JWT have no record, and are not listed.
func (s *Store) Users(ctx context.Context, site string, page Page) (users []*User, next string, err error) {
	entries, next, err := s.list(ctx, directory(site), "", page)
	if err != nil {
		return nil, "", err
	}
	keys := make([]dynamo.Key, len(entries))
	for i, entry := range entries {
		keys[i] = userKey(site, UserID(site, entry.String(dynamo.AttrSK)))
	}
	items, err := s.table.GetAll(ctx, keys)
	if err != nil {
		return nil, "", err
	}
	users = make([]*User, len(items))
	for i, item := range items {
		users[i] = s.readUser(site, item)
	}
	slices.SortFunc(users, func(a, b *User) int { return strings.Compare(a.Name, b.Name) })
	return users, next, nil
}

// Block blocks or unblocks a user, with every key, token and session of theirs.
func (s *Store) Block(ctx context.Context, site, name string, blocked bool) (*User, error) {
	return s.changeUser(ctx, site, name, dynamo.Change{Set: dynamo.Attrs{"blocked": blocked}})
}

// changeUser gives an outside user a record if they have none yet.
func (s *Store) changeUser(ctx context.Context, site, name string, change dynamo.Change) (*User, error) {
	key := userKey(site, UserID(site, name))
	change.If = dynamo.Equal("name", name)
	item, err := s.table.Update(ctx, key, change)
	if errors.Is(err, dynamo.ErrCondition) && s.couldSignIn(site, name) {
		err = s.createUser(ctx, site, name, dynamo.Attrs{})
		if err == nil || errors.Is(err, dynamo.ErrCondition) {
			item, err = s.table.Update(ctx, key, change)
		}
	}
	if errors.Is(err, dynamo.ErrCondition) {
		return nil, noUser(site, name)
	}
	if err != nil {
		return nil, err
	}
	return s.readUser(site, item), nil
}
