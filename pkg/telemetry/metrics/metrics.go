// Package metrics puts CloudWatch metrics on a JSON log line, in the embedded metric format, so they
// cost no call. The only dimension is the stack. A line has one value for each dimension while a
// request spends several budgets, so the budget is part of the metric's name: Refused.money.
package metrics

import (
	"log/slog"
	"time"
)

// Namespace holds all of Weir's metrics.
const Namespace = "Weir"

// Dimension is the attribute that tells stacks apart. Attrs leaves its value to the logger.
const Dimension = "Stack"

// The metrics. Admitted, Refused and ShadowRefused also exist for each budget, as NAME.BUDGET.
const (
	NameAdmitted           = "Admitted"
	NameRefused            = "Refused"
	NameShadowRefused      = "ShadowRefused"
	NameLimiterUnavailable = "LimiterUnavailable"
	NameQueueDepth         = "QueueDepth"
	NameOldestTaskAge      = "OldestTaskAge" // seconds
	NameUncertainWrites    = "UncertainWrites"
)

// Value is one or more measurements.
type Value []measurement

type measurement struct {
	Name   string
	Unit   string
	amount int64
}

func count(name string, n int) measurement { return measurement{name, "Count", int64(n)} }

func byBudget(name string, budgets []string) Value {
	if len(budgets) == 0 {
		return nil
	}
	value := Value{count(name, 1)}
	for _, budget := range budgets {
		value = append(value, count(name+"."+budget, 1))
	}
	return value
}

// Admitted counts a request that those budgets let through.
func Admitted(budgets ...string) Value { return byBudget(NameAdmitted, budgets) }

// Refused counts a request that the budget refused, whatever its HTTP status.
func Refused(budget string) Value { return byBudget(NameRefused, []string{budget}) }

// ShadowRefused counts a request that those budgets would have refused, were they enforced.
func ShadowRefused(budgets ...string) Value { return byBudget(NameShadowRefused, budgets) }

// LimiterUnavailable counts a request that did not run because storage could not be reached.
func LimiterUnavailable() Value { return Value{count(NameLimiterUnavailable, 1)} }

// Uncertain counts a write whose outcome became unknown.
func Uncertain() Value { return Value{count(NameUncertainWrites, 1)} }

// Queue reports the number of unfinished tasks, and the age of the oldest.
func Queue(depth int, oldest time.Duration) Value {
	return Value{count(NameQueueDepth, depth), {NameOldestTaskAge, "Seconds", int64(oldest.Seconds())}}
}

type metadata struct {
	Timestamp         int64
	CloudWatchMetrics []directive
}

type directive struct {
	Namespace  string
	Dimensions [][]string
	Metrics    []measurement
}

// Attrs returns the attributes that make a log line carry the values, or none without values. They
// must stand at the top level of the line. Measurements of one name are added up.
func Attrs(now time.Time, values ...Value) []slog.Attr {
	var measurements []measurement
	position := map[string]int{}
	for _, value := range values {
		for _, m := range value {
			if i, seen := position[m.Name]; seen {
				measurements[i].amount += m.amount
				continue
			}
			position[m.Name] = len(measurements)
			measurements = append(measurements, m)
		}
	}
	if len(measurements) == 0 {
		return nil
	}
	attrs := make([]slog.Attr, 0, len(measurements)+2)
	attrs = append(attrs, slog.String(Dimension, ""))
	for _, m := range measurements {
		attrs = append(attrs, slog.Int64(m.Name, m.amount))
	}
	return append(attrs, slog.Any("_aws", metadata{
		Timestamp:         now.UnixMilli(),
		CloudWatchMetrics: []directive{{Namespace, [][]string{{Dimension}}, measurements}},
	}))
}
