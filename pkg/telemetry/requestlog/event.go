package requestlog

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"

	"github.com/weir/weir/pkg/limit"
	"github.com/weir/weir/pkg/platform/clip"
	"github.com/weir/weir/pkg/telemetry/activity"
	"github.com/weir/weir/pkg/wire/apierror"
)

// How many entries of one outcome an instance records in a minute, other than refusals by a budget.
const (
	perCaller   = 5
	perStranger = 3 // for all callers of a site that have no valid credential, together
	// perBusyBudget is for all callers that a budget refuses while it takes hundreds of charges a second.
	// Thousands may share it, and an entry for each on each instance would have the indexes throttled.
	perBusyBudget = 1
)

// event is something that may become an entry.
type event struct {
	entry activity.Entry
	// repeat is equal for events that tell an operator the same, and group for those that share a
	// quota. A quota of zero has no bound.
	repeat, group topic
	quota         int
	each          bool // it is not sampled
}

type topic struct{ site, outcome, caller, subject string }

func events(r *Request) []event {
	if is(r, apierror.TooManyRequests) && r.Err.Budget != "" {
		detail := fmt.Sprintf("Over the %s limit of %d", r.Err.Budget, r.Err.Limit)
		return onItsSites(r, r.Refused, refusal(r, activity.Refused, r.Err.Budget, r.Err.PerIP, detail))
	}
	var found []event
	for _, usage := range r.Spent {
		if usage.Shadow && usage.Over() {
			found = append(found, onItsSites(r, &usage, refusal(r, activity.Shadow, usage.Name, false,
				fmt.Sprintf("Let through over the %s limit of %d, which is in shadow mode", usage.Name, usage.Limit)))...)
		}
	}
	if outcome := outcome(r); outcome != "" && !r.Recorded {
		found = append(found, failureEvent(r, outcome))
	}
	if r.Delegated != "" && r.Recorded {
		found = append(found, asDelegated(r, event{
			entry: entry(r, activity.Delegated, "Task "+r.TaskID+" of the main site"),
			each:  true,
		}))
	}
	return found
}

func outcome(r *Request) string {
	if r.Err == nil {
		if r.Status >= http.StatusInternalServerError {
			return activity.Failed
		}
		return ""
	}
	switch kind := r.Err.Kind; {
	case kind == apierror.Unauthorized || kind == apierror.Forbidden:
		return activity.Denied
	case kind == apierror.QueueFull || kind == apierror.UpstreamUnavailable || kind == apierror.TooManyRequests:
		return activity.Refused
	case kind == apierror.DuplicateHeld:
		return activity.Held
	case kind.Status() >= http.StatusInternalServerError:
		return activity.Failed
	case r.Caller != nil && !r.Console:
		return activity.Invalid
	default:
		return "" // strangers' stray requests would drown the rest
	}
}

func refusal(r *Request, outcome, budget string, perIP bool, detail string) event {
	e := event{entry: entry(r, outcome, detail), repeat: topic{r.Site, outcome, caller(r), budget}}
	e.entry.Budget = budget
	if perIP {
		e.repeat.subject += " " + limit.IPKey(r.IP)
	}
	return e
}

func failureEvent(r *Request, outcome string) event {
	class := "The upstream answered " + strconv.Itoa(r.Status)
	detail := class
	if r.Err != nil {
		class = string(r.Err.Kind)
		detail = cmp.Or(reason(r.Err), class)
	}
	e := event{
		entry: entry(r, outcome, detail), repeat: topic{r.Site, outcome, caller(r), class},
		group: topic{site: r.Site, outcome: outcome}, quota: perStranger,
	}
	if r.Caller != nil {
		e.repeat.subject += " " + clip.Text(r.Action, 100)
		e.group.caller = r.Caller.Account()
		e.quota = perCaller
	}
	return e
}

func entry(r *Request, outcome, detail string) activity.Entry {
	e := activity.Entry{
		Site: r.Site, Outcome: outcome, IP: address(r), CorrelationID: r.CorrelationID, Detail: detail,
		Action: scrub(cmp.Or(r.Action, r.Method+" "+r.Path)),
	}
	if r.Caller != nil {
		e.User = r.Caller.User
		e.Client = r.Caller.Client
	}
	return e
}

// caller names who is counted: a connection, or without a credential an address.
func caller(r *Request) string {
	if r.Caller == nil {
		return limit.IPKey(r.IP)
	}
	return r.Caller.Account() + " " + r.Caller.Client
}
