package identity

import (
	"context"

	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/wire/apierror"
)

// UserChange is what an admin sets of a user. What is nil stays as it is.
type UserChange struct {
	// Can replaces the capabilities. An outside user's then stop following the policy.
	Can *[]policy.Right
	// FollowPolicy undoes that.
	FollowPolicy bool
	// Plan and Tenant outrank an outside user's claims. An empty one is taken away.
	Plan, Tenant *string
	// Seen, unless empty, is the user's Version that the admin saw. Another by now is an apierror.Conflict.
	Seen string
}

// ChangeUser makes all of the change, or none of it.
func (s *Store) ChangeUser(ctx context.Context, site, name string, c UserChange) (*User, error) {
	change, err := s.asStored(site, name, c)
	if err != nil {
		return nil, err
	}
	if c.Seen != "" {
		return s.changeAsSeen(ctx, site, name, c, change)
	}
	return s.changeUser(ctx, site, name, change)
}

func (s *Store) asStored(site, name string, c UserChange) (dynamo.Change, error) {
	change := dynamo.Change{Set: dynamo.Attrs{}}
	switch {
	case c.FollowPolicy && !isOutside(name):
		return change, apierror.Invalid("%q is a local user: the policy gives capabilities only to outside users", name)
	case c.FollowPolicy:
		change.Remove = []string{"can"}
	case c.Can != nil:
		change.Set["can"] = JoinRights(*c.Can)
	}
	if c.Plan != nil {
		if err := s.CheckPlan(site, *c.Plan); err != nil && *c.Plan != "" {
			return change, err
		}
		change.Set[attrPlan] = *c.Plan
	}
	if c.Tenant != nil {
		if err := CheckTenantName(*c.Tenant); err != nil && *c.Tenant != "" {
			return change, err
		}
		change.Set[attrTenant] = *c.Tenant
	}
	return change, nil
}
