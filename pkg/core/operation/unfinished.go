package operation

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/core/queue"
	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/telemetry/activity"
)

// The queue knows which tasks are queued and which run, so the indexes are not paid to know it too.
// They have such a task among its site's as queued, even while it runs, and do not have the front at all.

// filedByQueue reports whether it is such a task. One of format 1 stays filed as that release expects.
func (r *Record) filedByQueue() bool {
	return r.Background && !r.Former() && (r.State == Queued || r.State == Running)
}

func (r *Record) queuedAttrs() dynamo.Attrs {
	entry := r.entry()
	entry.Outcome = string(Queued)
	attrs := entry.Attrs()
	for _, index := range dynamo.Indexes {
		if index == dynamo.ByOutcome || r.Place.Front {
			delete(attrs, string(index))
		}
	}
	return attrs
}

// Activity returns a page of a site's recent activity, with the unfinished tasks as the queue has them.
func (e *Engine) Activity(ctx context.Context, filter activity.Filter) (activity.Page, error) {
	if !filter.Admits(string(Queued)) && !filter.Admits(string(Running)) {
		return e.activity.List(ctx, filter)
	}
	look := e.queue.Glance
	if filter.LooksUp(string(Queued)) {
		look = e.queue.Peek
	}
	var page activity.Page
	var view *queue.View
	var reads errgroup.Group
	reads.Go(func() (err error) {
		page, err = e.activity.List(ctx, filter)
		return err
	})
	reads.Go(func() (err error) {
		view, err = look(ctx)
		return err
	})
	if err := reads.Wait(); err != nil {
		return activity.Page{}, err
	}
	var started, waiting []activity.Entry
	reads.Go(func() (err error) {
		started, err = e.entriesOf(ctx, misfiled(view, filter, page))
		return err
	})
	reads.Go(func() (err error) {
		waiting, err = e.Describe(ctx, view, filter.Site, waitingOnPage(view, filter), filter.PageSize()+1)
		return err
	})
	err := reads.Wait()
	if len(waiting) > filter.PageSize() { // the line may have more
		page = page.Until(filter, waiting[len(waiting)-1].SortKey())
	}
	return page.With(filter, slices.Concat(started, waiting)), err
}

// misfiled returns the tasks that the page may lack, or have as queued while they run.
func misfiled(view *queue.View, filter activity.Filter, page activity.Page) (ids []string) {
	if front, held := view.Tally.Front(); held {
		ids = append(ids, front.Slot.Task())
	}
	sought := filter.Admits(string(Running)) && !filter.Admits(string(Queued)) || filter.LooksUp(string(Queued))
	for _, seat := range view.Board.Seats {
		shown := slices.ContainsFunc(page.Entries, func(entry activity.Entry) bool { return entry.ID == seat.Task })
		if (sought || shown) && !slices.Contains(ids, seat.Task) {
			ids = append(ids, seat.Task)
		}
	}
	return ids
}

// waitingOnPage returns the other tasks of the view's line that follow the filter's cursor, in its order.
func waitingOnPage(view *queue.View, filter activity.Filter) (waiting []queue.Entry) {
	for _, entry := range view.Line {
		if !entry.Front && !view.Seated(entry.Slot.Task()) && filter.Follows(sortKey(entry)) {
			waiting = append(waiting, entry)
		}
	}
	slices.SortFunc(waiting, func(a, b queue.Entry) int { return filter.Compare(sortKey(a), sortKey(b)) })
	return waiting
}

func sortKey(entry queue.Entry) string {
	return activity.Entry{ID: entry.Slot.Task(), Time: entry.Asked}.SortKey()
}
