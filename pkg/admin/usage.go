package admin

import (
	"context"
	"maps"
	"net/netip"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/core/settings"
	"github.com/weir/weir/pkg/wire/apierror"
)

// maxConnections bounds the keys, and the clients, that one view of a user reads.
const maxConnections = 20

const maxNameBytes = 1000

// Usage is one caller's use of budgets, from the counters themselves: in the last hour, and in the
// present window of those that have a longer one than a minute.
type Usage struct {
	Caller string `json:"caller"`
	identity.Membership
	Start   time.Time `json:"start"` // of the first of 60 minutes
	Budgets []Use     `json:"budgets"`
	Partial bool      `json:"partial,omitempty"` // the user has more keys or clients than were read
	// NoUser is what CheckUser says of the caller.
	NoUser error `json:"-"`
}

func (a *Admin) newUsage(caller string) *Usage {
	return &Usage{Caller: caller, Start: a.Now().UTC().Truncate(time.Minute).Add(-59 * time.Minute), Budgets: []Use{}}
}

// Usage returns what a user or an address has spent. client may name a key or client of the user
// to read in any case, even a revoked one. Of a delegated user, it has only what was spent here.
func (a *Admin) Usage(ctx context.Context, caller, client string) (*Usage, error) {
	usage := a.newUsage(caller)
	if addr, err := netip.ParseAddr(caller); err == nil {
		series, err := a.core.Gate.AddressHistory(ctx, a.site.Name, addr.Unmap(), usage.Start)
		usage.add(settings.Target{Kind: settings.ForRange, Name: caller}, series)
		return usage, err
	}
	if _, err := netip.ParsePrefix(caller); err == nil {
		return nil, apierror.Invalid("%s is a range, and budgets are counted for each address. Name one of them", caller)
	}
	if _, name := a.origin(caller); name == "" || len(caller) > maxNameBytes || len(client) > maxNameBytes {
		return nil, apierror.Invalid("Name a user or an IP address")
	}
	found, err := a.readSpender(ctx, caller)
	if err != nil {
		return nil, err
	}
	user := found.user
	usage.Membership = user.MembershipOn(a.site)
	usage.Partial = found.moreKeys != "" || found.moreGrants != ""
	usage.NoUser = found.noUser
	series, err := a.core.Gate.History(ctx, a.site.Name, found.settings, user, found.connections(client), usage.Start)
	self := settings.Target{Kind: settings.ForUser, Name: caller}
	usage.add(self, series)
	for i, use := range usage.Budgets {
		isConnection := use.Counted.Kind == settings.ForKey || use.Counted.Kind == settings.ForClient
		if isConnection && user.Site != a.site.Name { // this site knows nothing of their keys and clients
			usage.Budgets[i].Override = self
		}
	}
	return usage, err
}

// TenantUsage returns what a tenant has spent of the budgets that are counted per tenant.
func (a *Admin) TenantUsage(ctx context.Context, tenant string) (*Usage, error) {
	member, err := a.memberOf(ctx, tenant)
	if err != nil {
		return nil, err
	}
	usage := a.newUsage(tenant)
	usage.Membership = member.MembershipOn(a.site)
	series, err := a.core.Gate.TenantHistory(ctx, a.site.Name, member, usage.Start)
	usage.add(settings.Target{Kind: settings.ForTenant, Name: tenant}, series)
	return usage, err
}

// spender is what must be known of a user to find their counters.
type spender struct {
	user                 *identity.Caller
	noUser               error
	settings             *settings.Snapshot
	keys                 []*identity.Key
	grants               []*identity.Grant
	moreKeys, moreGrants string
}

func (a *Admin) readSpender(ctx context.Context, nameHere string) (*spender, error) {
	site, name := a.origin(nameHere)
	page := identity.Page{Limit: maxConnections}
	var s spender
	var reads errgroup.Group
	reads.Go(func() (err error) {
		s.user, err = a.callerNamed(ctx, nameHere)
		if apierror.Is(err, apierror.NotFound) {
			s.noUser = err
			s.user, err = a.unrecorded(ctx, nameHere)
		}
		return err
	})
	reads.Go(func() (err error) {
		s.settings, err = a.core.Settings.Refresh(ctx, a.site.Name)
		return err
	})
	reads.Go(func() (err error) {
		s.keys, s.moreKeys, err = a.core.Identity.Keys(ctx, site, name, page)
		return err
	})
	reads.Go(func() (err error) {
		s.grants, s.moreGrants, err = a.core.Identity.Grants(ctx, site, name, page)
		return err
	})
	return &s, reads.Wait()
}

// connections returns the user through each of their keys and clients, and through the one named also.
func (s *spender) connections(also string) (connections []*identity.Caller) {
	// Whether each id is a key's. A JWT's connection has none.
	isKey := map[string]bool{also: !identity.IsClientID(also)}
	isKey[""] = false
	for _, key := range s.keys {
		isKey[key.ID] = true
	}
	for _, grant := range s.grants {
		isKey[grant.Client] = false
	}
	for _, id := range slices.Sorted(maps.Keys(isKey)) {
		connection := *s.user
		connection.Client = id
		if isKey[id] {
			connection.Kind = identity.KindKey
			connection.CredentialID = id
		}
		connections = append(connections, &connection)
	}
	return connections
}
