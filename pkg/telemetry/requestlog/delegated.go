package requestlog

import (
	"strings"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/limit"
)

// onItsSites returns the event about a budget. If that is a limit of the site that the call was
// delegated to, both sites are told, and the caller's learns where to look for it.
func onItsSites(r *Request, usage *limit.Usage, e event) []event {
	if usage != nil && usage.Split {
		e.group = topic{site: r.Site, outcome: e.entry.Outcome, caller: usage.Key, subject: usage.Name}
		e.quota = perBusyBudget
	}
	if r.Delegated == "" || usage == nil {
		return []event{e}
	}
	if site, _, _ := strings.Cut(usage.Scope, "#"); site != r.Delegated { // the gate begins a scope with its site
		return []event{e}
	}
	there := asDelegated(r, e)
	e.entry.Detail += ", on site " + r.Delegated
	e.repeat.subject += " " + r.Delegated
	return []event{e, there}
}

// asDelegated is the event as the site that the call was delegated to sees it.
func asDelegated(r *Request, e event) event {
	e.entry.Site = r.Delegated
	e.entry.User = identity.DelegatedName(e.entry.User)
	e.repeat.site = r.Delegated
	e.group.site = r.Delegated
	return e
}
