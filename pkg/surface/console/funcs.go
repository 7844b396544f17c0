package console

import (
	"fmt"
	"html/template"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weir/weir/pkg/admin"
	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/core/operation"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/surface/web"
	"github.com/weir/weir/pkg/telemetry/activity"
)

// part is what a shared template is given: its own value, and the page around it.
type part struct {
	web.View
	Value any
}

func funcs() template.FuncMap {
	return template.FuncMap{
		"part":      func(v web.View, value any) part { return part{v, value} },
		"clock":     func(t time.Time) string { return t.UTC().Format("15:04") },
		"moment":    func(t time.Time) string { return t.UTC().Format("Jan 2 15:04:05") },
		"day":       func(t time.Time) string { return t.UTC().Format("Jan 2, 2006") },
		"span":      span,
		"between":   func(a, b time.Time) string { return span(b.Sub(a)) },
		"words":     func(name any) string { return strings.ReplaceAll(fmt.Sprint(name), "_", " ") },
		"tone":      tone,
		"number":    number,
		"size":      size,
		"typed":     func(l policy.Limit) string { return policy.Limit{N: l.N, Off: l.Off}.String() },
		"allRights": func() []policy.Right { return policy.Rights },
		"allScopes": func() []policy.Right { return identity.Scopes },
		"shortID":   activity.ShortID,
		"has":       slices.Contains[[]policy.Right],
	}
}

// span rounds a length of time to the unit that a person would use.
func span(d time.Duration) string {
	d = max(d, 0)
	switch {
	case d < 2*time.Minute:
		return fmt.Sprintf("%.0f s", d.Seconds())
	case d < 100*time.Minute:
		return fmt.Sprintf("%.0f min", d.Minutes())
	case d < 48*time.Hour:
		return fmt.Sprintf("%.0f h", d.Hours())
	default:
		return fmt.Sprintf("%.0f days", d.Hours()/24)
	}
}

// number groups the digits of a count.
func number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", number(n/1000), n%1000)
}

// size is the length of a list of which only one page was read.
func size(p admin.TaskList) string {
	if p.More {
		return strconv.Itoa(len(p.Entries)) + "+"
	}
	return strconv.Itoa(len(p.Entries))
}

// tone is the class that colours an outcome.
func tone(outcome any) string {
	switch fmt.Sprint(outcome) {
	case string(operation.Succeeded):
		return "ok"
	case activity.Refused, activity.Shadow, activity.Held, string(operation.AwaitingApproval):
		return "warn"
	case activity.Denied, activity.Failed, string(operation.Uncertain):
		return "bad"
	case activity.Invalid, string(operation.Cancelled), operation.Settled:
		return "plain"
	default:
		return ""
	}
}
