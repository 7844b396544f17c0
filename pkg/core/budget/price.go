package budget

import (
	"math"

	"github.com/weir/weir/pkg/limit"
	"github.com/weir/weir/pkg/policy"
)

// Limits gives the limit that is in force for one caller on one site.
type Limits interface {
	Limit(policy.Budget) policy.Limit
}

// Price returns the charges for the uses on a site, in the order of the uses. That is the account's
// own site, or one that it delegates to, where the address pays nothing more.
func (a Account) Price(uses []Use, site *policy.Site, limits Limits) (charges []limit.Budget) {
	for _, use := range uses {
		for _, row := range use.rows(site) {
			if !a.isAmong(row.Callers) {
				continue
			}
			if row.BeforeCredential() && site.Name != a.Site {
				continue
			}
			charge := a.Limited(row, site.Name, limits)
			charge.Cost = use.Amount
			charges = append(charges, charge)
		}
	}
	return charges
}

// builtInByKind holds the built-in budgets that each kind of use spends, in their order.
var builtInByKind = func() map[Kind][]Row {
	rows := map[Kind][]Row{}
	for _, row := range builtIn {
		for _, kind := range row.On {
			rows[kind] = append(rows[kind], row)
		}
	}
	return rows
}()

// rows returns the site's budgets that the use spends.
func (u Use) rows(site *policy.Site) []Row {
	if u.Budget == "" {
		return builtInByKind[u.Kind]
	}
	if row, ok := Find(site, u.Budget); ok && u.Site == site.Name {
		return []Row{row}
	}
	return nil
}

func (a Account) isAmong(callers Callers) bool {
	switch callers {
	case SignedIn:
		return a.UserID != ""
	case Anonymous:
		return a.UserID == ""
	default:
		return true
	}
}

// Limited is Counter with the limit that is in force.
func (a Account) Limited(row Row, site string, limits Limits) limit.Budget {
	counter := a.Counter(row, site)
	allowed := limits.Limit(row.Name)
	counter.Limit = allowed.N
	counter.Shadow = allowed.Shadow
	switch {
	case allowed.Off && row.Own && row.Listed():
		// Its use may be billed, so it is counted even where nothing else needs the write.
		counter.Limit = math.MaxInt
		counter.Shadow = true
	case allowed.Off:
		counter.Limit = limit.Unlimited
	}
	return counter
}

// BeforeCredential reports whether a charge is of a budget that the address alone decides.
func BeforeCredential(charge limit.Budget) bool {
	row, _ := Find(nil, policy.Budget(charge.Name))
	return row.BeforeCredential()
}
