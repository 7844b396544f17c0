package console

import (
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/admin"
	"github.com/weir/weir/pkg/core/settings"
	"github.com/weir/weir/pkg/limit"
	"github.com/weir/weir/pkg/telemetry/activity"
	"github.com/weir/weir/pkg/wire/apierror"
)

type activityPage struct {
	activity.Page
	pager
	Outcomes  []string
	Refusals  chart
	Task      *admin.Task // the one whose id was asked for
	ByAddress bool
	ByRange   bool // of several addresses, which has no budgets of its own
}

func recentActivity(r *adminRequest) (any, error) {
	p := activityPage{Outcomes: admin.Outcomes}
	var reads errgroup.Group
	reads.Go(func() (err error) {
		p.Refusals, err = r.refusals()
		return err
	})
	reads.Go(func() error { return p.find(r) })
	err := reads.Wait()
	p.pager = r.pager("after", p.Next)
	return p, err
}

func (p *activityPage) find(r *adminRequest) (err error) {
	filter := activity.Filter{
		Caller: r.asked("caller"), Outcome: r.asked("outcome"), CorrelationID: r.asked("id"),
		Cursor: r.asked("after"), Limit: pageSize,
	}
	if addresses, err := settings.ParseRange(filter.Caller); err == nil && !r.query.Has("anonymous") {
		p.ByAddress = true
		p.ByRange = strings.Contains(filter.Caller, "/")
		filter.From = addresses
		filter.Caller = ""
	}
	if filter.CorrelationID != "" {
		p.Task, err = r.admin.Task(r.Context(), filter.CorrelationID)
		if err == nil {
			filter.CorrelationID = p.Task.CorrelationID
		} else if !apierror.Is(err, apierror.NotFound) {
			return err
		}
	}
	p.Page, err = r.admin.Activity(r.Context(), filter)
	return err
}

func (r *adminRequest) refusals() (chart, error) {
	minutes, err := r.admin.Refusals(r.Context())
	if err != nil {
		return chart{}, err
	}
	counts := make([]int, len(minutes))
	for i, minute := range minutes {
		counts[i] = minute.Refusals
	}
	return newChart(minutes[0].Start, counts, limit.Unlimited, nil), nil
}
