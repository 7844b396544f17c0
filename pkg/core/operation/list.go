package operation

import (
	"context"
	"slices"
	"time"

	"github.com/weir/weir/pkg/telemetry/activity"
)

// Settled is the outcome under which an uncertain operation is listed once it has a Settlement.
const Settled = "settled"

// Outcomes are what operations are listed under: their states, and Settled.
var Outcomes = []string{
	string(AwaitingApproval), string(Queued), string(Running),
	string(Succeeded), string(Failed), string(Uncertain), string(Cancelled), Settled,
}

// Listed reports whether the record shows in recent activity. A keyed REST write shows only when
// it needs attention: each index costs a write unit.
func (r *Record) Listed() bool {
	if r.Background {
		return r.State != Reserved
	}
	return r.State == Uncertain || r.Tool && r.State.Terminal()
}

func (r *Record) entry() activity.Entry {
	entry := activity.Entry{
		ID: r.ID, Time: r.Created, Site: r.Caller.Site, Outcome: string(r.State), Operation: true,
		User: r.Caller.User, Client: r.Caller.Client, IP: r.Caller.IP, Action: r.Action, Detail: r.Reason,
		CorrelationID: r.CorrelationID, Expires: r.Expires(),
	}
	if r.Settlement != nil {
		entry.Outcome = Settled
		entry.Detail = r.Settlement.String()
	}
	return entry
}

// List returns a site's operations with those outcomes, newest first, and where to continue ("" at
// the end). It reads an index, which may lag by a moment; Get is exact.
func (e *Engine) List(
	ctx context.Context, site string, outcomes []string, after string, limit int,
) (entries []activity.Entry, next string, err error) {
	page, err := e.Activity(ctx, activity.Filter{Site: site, Operations: outcomes, Cursor: after, Limit: limit})
	return page.Entries, page.Next, err
}

// CreatedBy lists a site's operations in that state that were asked for by then, oldest first. Of running
// tasks, it has only those of format 1.
func (e *Engine) CreatedBy(ctx context.Context, site string, state State, latest time.Time) ([]activity.Entry, error) {
	if state != Queued {
		return e.activity.Until(ctx, site, string(state), latest)
	}
	var entries []activity.Entry
	filter := activity.Filter{Site: site, Outcome: string(Queued), OldestFirst: true, Limit: activity.MaxLimit}
	for {
		page, err := e.Activity(ctx, filter)
		entries = append(entries, page.Entries...)
		if err != nil || page.Next == "" {
			return slices.DeleteFunc(entries, func(entry activity.Entry) bool { return entry.Time.After(latest) }), err
		}
		filter.Cursor = page.Next
	}
}
