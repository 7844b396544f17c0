package admin

import (
	"context"
	"strings"

	"github.com/weir/weir/pkg/core/gate"
	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/core/settings"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/wire/apierror"
)

// withoutSecret takes a key for its id, since a key is all that its maker was given. No secret may
// be stored in a rule, or repeated in a message.
func (a *Admin) withoutSecret(target settings.Target) (settings.Target, error) {
	if target.Kind == settings.ForKey {
		target.Name = identity.KeyID(a.site.Name, target.Name)
	}
	if identity.IsSecret(target.Name) {
		return target, apierror.Invalid("That is a key or token. Give a key as a key, on its own site; this is site %s",
			a.site.Name)
	}
	return target, nil
}

// who returns a caller that the target stands for. It refuses a mistyped user or key, whose
// override would silently do nothing.
func (a *Admin) who(ctx context.Context, target settings.Target) (settings.Who, error) {
	switch target.Kind {
	case settings.ForKey:
		key, err := a.core.Identity.Key(ctx, a.site.Name, target.Name)
		if err != nil {
			return settings.Who{}, err
		}
		who, err := a.who(ctx, settings.Target{Kind: settings.ForUser, Name: key.User})
		who.Key = key.ID
		return who, err
	case settings.ForUser:
		caller, err := a.callerNamed(ctx, target.Name)
		if err != nil {
			return settings.Who{}, err
		}
		return gate.WhoIs(caller, a.site), nil
	case settings.ForTenant:
		caller, err := a.memberOf(ctx, target.Name)
		who := gate.WhoIs(caller, a.site)
		who.User = ""
		return who, err
	case settings.ForClient:
		return settings.Who{Client: target.Name}, nil
	case settings.ForRange:
		prefix, err := settings.ParseRange(target.Name)
		return settings.Who{IP: prefix.Addr()}, err
	default:
		return settings.Who{}, nil
	}
}

// origin returns the site of the user or tenant that has this name here, and its name there.
func (a *Admin) origin(nameHere string) (site, name string) {
	name, delegated := strings.CutPrefix(nameHere, identity.DelegatedName(""))
	if delegated && a.site.Name != policy.MainSite {
		return policy.MainSite, name
	}
	return a.site.Name, nameHere
}

// callerNamed returns a user with its tenant and plan, as far as they are stored: those in a JWT are not.
// It refuses what CheckUser does.
func (a *Admin) callerNamed(ctx context.Context, nameHere string) (*identity.Caller, error) {
	site, name := a.origin(nameHere)
	user, err := a.core.Identity.User(ctx, site, name)
	if apierror.Is(err, apierror.NotFound) && !needsRecord(nameHere) {
		return a.unrecorded(ctx, nameHere)
	}
	if err != nil {
		return nil, err
	}
	return a.core.Identity.Planned(ctx, user.Caller(identity.KindSession))
}

// unrecorded returns a user of whom nothing is stored.
func (a *Admin) unrecorded(ctx context.Context, nameHere string) (*identity.Caller, error) {
	site, name := a.origin(nameHere)
	user := identity.User{ID: identity.UserID(site, name), Site: site, Name: name}
	return a.core.Identity.Planned(ctx, user.Caller(identity.KindSession))
}

// memberOf returns a caller who has nothing but that tenant, and so the tenant's plan.
func (a *Admin) memberOf(ctx context.Context, tenantHere string) (*identity.Caller, error) {
	site, tenant := a.origin(tenantHere)
	if err := identity.CheckTenantName(tenant); err != nil {
		return nil, err
	}
	return a.core.Identity.Planned(ctx, &identity.Caller{Site: site, UserID: identity.UserID(site, ""), Tenant: tenant})
}
