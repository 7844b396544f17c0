// Package requestlog accounts for each request: one log line, its metrics, and for a sample of those
// that went wrong, an entry in the recent activity. It never changes a response, and a failure to store
// an entry is only noted on the line.
package requestlog

import (
	"context"
	"log/slog"
	"net/netip"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/core/gate"
	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/telemetry/activity"
	"github.com/weir/weir/pkg/telemetry/metrics"
	"github.com/weir/weir/pkg/wire/apierror"
)

// Request is a request that has been answered.
type Request struct {
	gate.Receipt
	CorrelationID string
	Site          string
	Console       bool // it came to the console
	MCP           bool // it came to an MCP endpoint
	Method        string
	// FullPath is as requested, and Path the part below the site.
	FullPath, Path string
	IP             netip.Addr

	Err      *apierror.Error
	Status   int
	Duration time.Duration
}

// Log is one instance's account of its requests.
type Log struct {
	activity   *activity.Log
	lines      *slog.Logger
	now        func() time.Time
	sampler    *sampler
	tally      *tally
	admissions admissions
}

// New returns a Log. It makes no call.
func New(table *dynamo.Table, lines *slog.Logger, now func() time.Time) *Log {
	return &Log{activity: activity.New(table, now), lines: lines, now: now, sampler: newSampler(), tally: newTally()}
}

// Write accounts for a request, before its response leaves.
func (l *Log) Write(ctx context.Context, r Request) {
	now := l.now()
	attrs := fields(&r)
	if err := l.record(ctx, &r, now); err != nil {
		attrs = append(attrs, slog.String("activity_error", scrub(err.Error())))
	}
	admitted, trouble := measure(&r)
	attrs = append(attrs, metrics.Attrs(now, l.admissions.report(now, admitted, trouble)...)...)
	l.lines.LogAttrs(ctx, level(&r), "", attrs...)
}

// record makes the writes that are due, side by side. For most requests there are none.
func (l *Log) record(ctx context.Context, r *Request, now time.Time) error {
	if is(r, apierror.Unavailable) {
		return nil
	}
	if is(r, apierror.TooManyRequests) {
		l.tally.add(r.Site, now)
	}
	var writes []func(context.Context) error
	for _, e := range events(r) {
		if !e.each && !l.sampler.take(e, now) {
			continue
		}
		writes = append(writes, func(ctx context.Context) error {
			err := l.activity.Record(ctx, e.entry)
			if err != nil {
				l.sampler.retry(e, now, err)
			}
			return err
		})
	}
	if r.Err != nil || r.Console { // an admitted call never waits for the chart
		for at, refusals := range l.tally.due(now) {
			writes = append(writes, func(ctx context.Context) error {
				return l.activity.AddRefusals(ctx, at.site, activity.Minute{Start: time.Unix(at.start, 0), Refusals: refusals})
			})
		}
	}
	if len(writes) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timing.Record)
	defer cancel()
	var running errgroup.Group
	for _, write := range writes {
		running.Go(func() error { return write(ctx) })
	}
	return running.Wait()
}

func is(r *Request, kind apierror.Kind) bool { return r.Err != nil && r.Err.Kind == kind }
