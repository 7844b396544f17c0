package admin

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/wire/apierror"
)

// Rights writes rights for people.
func Rights(rights []policy.Right) string { return cmp.Or(identity.JoinRights(rights), "nothing") }

// Membership writes a plan and a tenant for people, to follow other words.
func Membership(member identity.Membership) (text string) {
	if member.Tenant != "" {
		text += ", in the tenant " + member.Tenant
	}
	if member.Plan != "" {
		text += ", on the plan " + member.Plan
	}
	return text
}

// User returns one user.
func (a *Admin) User(ctx context.Context, name string) (*identity.User, error) {
	return a.core.Identity.User(ctx, a.site.Name, name)
}

// Outside and delegated users, whose names alone have a slash, need no record.
func needsRecord(name string) bool { return !strings.Contains(name, "/") }

// CheckUser refuses a mistyped name, which would pass for that of an idle user.
func (a *Admin) CheckUser(ctx context.Context, name string) error {
	if !needsRecord(name) {
		return nil
	}
	_, err := a.User(ctx, name)
	return err
}

// Users lists users by name.
func (a *Admin) Users(ctx context.Context, page identity.Page) (users []*identity.User, next string, err error) {
	return a.core.Identity.Users(ctx, a.site.Name, page)
}

// AddUser creates a local user.
func (a *Admin) AddUser(
	ctx context.Context, name string, can []policy.Right, member identity.Membership,
) (*identity.User, error) {
	user, err := a.core.Identity.AddMember(ctx, a.site.Name, name, can, member)
	if err == nil {
		a.record(ctx, "user add", "Added %s, who can: %s%s", name, Rights(user.Can), Membership(member))
	}
	return user, err
}

// JustAdded reports whether that very user was added a moment ago, as by a double click's first half.
func (a *Admin) JustAdded(ctx context.Context, name string, can []policy.Right, member identity.Membership) bool {
	user, err := a.User(ctx, name)
	if err != nil || a.Now().Sub(user.Created) >= identity.RepeatWindow {
		return false
	}
	return Rights(user.Can) == Rights(can) && user.Membership == member
}

// ChangeUser sets a user's capabilities, plan or tenant.
func (a *Admin) ChangeUser(ctx context.Context, name string, change identity.UserChange) (*identity.User, error) {
	if name == a.actor.Name && change.Can != nil && !slices.Contains(*change.Can, policy.Admin) {
		return nil, errLockout()
	}
	user, err := a.core.Identity.ChangeUser(ctx, a.site.Name, name, change)
	if err != nil {
		return nil, err
	}
	a.record(ctx, "user set", "%s", UserNews(user, change))
	return user, nil
}

// UserNews says for people what a change has made of a user.
func UserNews(user *identity.User, change identity.UserChange) string {
	var news []string
	if change.FollowPolicy {
		news = append(news, "follows the policy again")
	} else if change.Can != nil {
		news = append(news, "now can: "+Rights(user.Can))
	}
	if change.Plan != nil {
		news = append(news, "now has the plan: "+cmp.Or(user.Plan, "none"))
	}
	if change.Tenant != nil {
		news = append(news, "now has the tenant: "+cmp.Or(user.Tenant, "none"))
	}
	return user.Name + " " + strings.Join(news, "; ")
}

// Block blocks or unblocks a user, with every key, token and session of theirs.
func (a *Admin) Block(ctx context.Context, name string, blocked bool) (*identity.User, error) {
	if name == a.actor.Name && blocked {
		return nil, errLockout()
	}
	user, err := a.core.Identity.Block(ctx, a.site.Name, name, blocked)
	switch {
	case err != nil:
	case blocked:
		a.record(ctx, "user block", "Blocked %s", name)
	default:
		a.record(ctx, "user unblock", "Unblocked %s", name)
	}
	return user, err
}

func errLockout() error {
	return apierror.Invalid("That would lock you out of the console. Ask another admin, or use the weir command")
}
