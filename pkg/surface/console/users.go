package console

import (
	"net/url"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/admin"
	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/wire/apierror"
)

func users(r *adminRequest) (any, error) {
	page, err := list(r, "after", r.admin.Users)
	return struct {
		Users listing[*identity.User]
		Plans []admin.Plan
	}{page, r.admin.Plans()}, err
}

func user(r *adminRequest) (any, error) {
	p := struct {
		User     *identity.User
		Plans    []admin.Plan
		Toolsets []policy.Toolset
		Keys     listing[*identity.Key]
		Clients  listing[*identity.Grant]
	}{Plans: r.admin.Plans(), Toolsets: r.info.Site.Toolsets}
	name := r.asked("name")
	var reads errgroup.Group
	reads.Go(func() (err error) {
		p.User, err = r.admin.User(r.Context(), name)
		return err
	})
	reads.Go(func() (err error) {
		p.Keys, err = r.keysOf(name)
		return err
	})
	reads.Go(func() (err error) {
		p.Clients, err = r.clientsOf(name)
		return err
	})
	return &p, reads.Wait()
}

// rights returns those that are ticked in that field.
func (r *adminRequest) rights(field string) ([]policy.Right, error) {
	ticked, err := policy.ParseRights(strings.Join(r.PostForm[field], ","))
	if err != nil {
		return nil, apierror.Invalid("%v", err)
	}
	return ticked, nil
}

func addUser(r *adminRequest) (outcome, error) {
	can, err := r.rights("can")
	if err != nil {
		return outcome{}, err
	}
	name := r.field("name")
	member := identity.Membership{Plan: r.field("plan"), Tenant: r.field("tenant")}
	_, err = r.admin.AddUser(r.Context(), name, can, member)
	if apierror.Is(err, apierror.Conflict) && r.admin.JustAdded(r.Context(), name, can, member) {
		err = nil
	}
	added := done("Added %s, who can: %s%s.", name, admin.Rights(can), admin.Membership(member))
	added.next = r.console() + "/user?name=" + url.QueryEscape(name)
	return added.unless(err)
}

func setUser(r *adminRequest) (outcome, error) {
	can, err := r.rights("can")
	if err != nil {
		return outcome{}, err
	}
	return r.changeUser(identity.UserChange{Can: &can})
}

func setMembership(r *adminRequest) (outcome, error) {
	return r.changeUser(identity.UserChange{Plan: new(r.field("plan")), Tenant: new(r.field("tenant"))})
}

func followPolicy(r *adminRequest) (outcome, error) {
	return r.changeUser(identity.UserChange{FollowPolicy: true})
}

func (r *adminRequest) changeUser(change identity.UserChange) (outcome, error) {
	change.Seen = r.field("seen")
	user, err := r.admin.ChangeUser(r.Context(), r.PostForm.Get("name"), change)
	if err != nil {
		return outcome{}, err
	}
	return done("%s."+soon, admin.UserNews(user, change)), nil
}

func block(blocked bool, news string) action {
	return func(r *adminRequest) (outcome, error) {
		name := r.PostForm.Get("name")
		_, err := r.admin.Block(r.Context(), name, blocked)
		return done("%s is %s."+soon, name, news).unless(err)
	}
}
