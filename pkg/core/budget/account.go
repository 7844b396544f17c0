package budget

import (
	"net/netip"
	"time"

	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/limit"
	"github.com/weir/weir/pkg/platform/dynamo"
)

const (
	// userCountsKept lets a user's counters name every idempotency key that is still in use.
	userCountsKept = timing.KeyKept + time.Hour
	// UsageKept is how far back the use of a daily or monthly budget can be listed.
	UsageKept = 400 * Day
)

// Account is who pays for a request. All of one owner's counts for one window are in one item, and a
// user's holds its connections' too.
type Account struct {
	Site string // the caller's own
	IP   netip.Addr
	// UserID and User are empty without a credential. Connection is the id of the key or the OAuth client.
	UserID, User, Connection string
	// Tenant is the user's on the site whose budgets are charged, if it has one.
	Tenant string
}

// Counter says where the account's use of a site's budget is counted. What several callers share
// is Spread, so that one of them cannot have it throttled for the others.
func (a Account) Counter(row Row, site string) limit.Budget {
	counter := limit.Budget{Name: string(row.Name), Scope: site, Window: row.Window}
	var listed owner
	switch {
	case row.Per == PerEveryone:
		counter.Key = dynamo.Join(site, "everyone")
		counter.Spread = true
		listed = owner{site: site, per: PerEveryone}
	case row.Per == PerIP || a.UserID == "":
		counter.Key = a.AddressKey()
		counter.Spread = row.Per == PerIP && row.Callers == Anyone
		listed = owner{site: a.Site, per: PerIP, name: limit.IPKey(a.IP)}
	case row.Per == PerTenant && a.Tenant != "":
		counter.Key = dynamo.Join(site, "tenant:"+a.Tenant)
		counter.Spread = true
		listed = owner{site: site, per: PerTenant, name: a.Tenant}
	case row.Per == PerConnection && row.Listed(): // an item is listed under one owner
		counter.Key = dynamo.Join(a.Site, "user:"+a.UserID, a.Connection)
		listed = owner{site: a.Site, per: PerConnection, name: a.User + " " + a.Connection}
	default:
		counter.Key = a.Key()
		counter.Keep = userCountsKept
		listed = owner{site: a.Site, per: PerUser, name: a.User}
	}
	if row.Listed() {
		counter.Owner = listed.encode()
		counter.Keep = UsageKept + Day
	} else if row.Per == PerConnection {
		counter.Scope = dynamo.Join(site, a.Connection)
	}
	return counter
}

// AddressKey is the key of the address's counters.
func (a Account) AddressKey() string { return dynamo.Join(a.Site, "ip", limit.IPKey(a.IP)) }

// Key is the key of the caller's counters: the user's, or without a credential the address's.
func (a Account) Key() string {
	if a.UserID == "" {
		return a.AddressKey()
	}
	return dynamo.Join(a.Site, "user:"+a.UserID)
}
