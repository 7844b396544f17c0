package admin

import (
	"context"
	"net/netip"
	"slices"
	"strings"

	"github.com/weir/weir/pkg/core/operation"
	"github.com/weir/weir/pkg/telemetry/activity"
	"github.com/weir/weir/pkg/wire/apierror"
)

// Outcomes are what activity can be filtered by.
var Outcomes = slices.Concat(
	[]string{
		activity.Refused,
		activity.Shadow,
		activity.Denied,
		activity.Held,
		activity.Invalid,
		activity.Changed,
		activity.Delegated,
	},
	operation.Outcomes,
)

// Activity returns a page of the site's recent activity.
func (a *Admin) Activity(ctx context.Context, filter activity.Filter) (activity.Page, error) {
	filter.Site = a.site.Name
	filter.Caller = strings.TrimSpace(filter.Caller)
	filter.CorrelationID = strings.ToLower(strings.Trim(filter.CorrelationID, " \t….")) // as copied from a table
	if addr, err := netip.ParseAddr(filter.Caller); err == nil {
		filter.Caller = addr.Unmap().String()
	}
	if filter.Outcome != "" && !slices.Contains(Outcomes, filter.Outcome) {
		return activity.Page{}, apierror.Invalid("There is no outcome %q; the outcomes are %s",
			filter.Outcome, strings.Join(Outcomes, ", "))
	}
	return a.core.Operations.Activity(ctx, filter)
}

// Refusals returns the site's refusals in each of the last 60 minutes.
func (a *Admin) Refusals(ctx context.Context) ([]activity.Minute, error) {
	return a.activity.Refusals(ctx, a.site.Name)
}
