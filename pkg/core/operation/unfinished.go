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

// recordsAtOnce lets a page's records be read in one round trip.
const recordsAtOnce = 64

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

// Describe returns the first few of those entries of the view that are unfinished tasks of the site, as
// recent activity shows them. What it reads grows with that number, and not with the queue.
func (e *Engine) Describe(
	ctx context.Context, view *queue.View, site string, line []queue.Entry, most int,
) (described []activity.Entry, err error) {
	line = slices.DeleteFunc(slices.Clone(line), func(entry queue.Entry) bool { return !entry.MayBeOf(site) })
	for len(line) > 0 && len(described) < most {
		batch := line[:min(most-len(described), len(line))]
		line = line[len(batch):]
		found, err := e.findEntries(ctx, view, site, batch)
		if err != nil {
			return nil, err
		}
		for _, task := range batch {
			entry := found[task.Slot.Task()]
			delete(found, task.Slot.Task()) // a task that was approved twice may have two slots for a while
			if entry.Site == site && (entry.Outcome == string(Queued) || entry.Outcome == string(Running)) {
				described = append(described, entry)
			}
		}
	}
	return described, nil
}

// findEntries takes what it can from the index, where 30 entries cost as much as one record.
func (e *Engine) findEntries(
	ctx context.Context, view *queue.View, site string, tasks []queue.Entry,
) (map[string]activity.Entry, error) {
	var filed, unfiled []string
	for _, task := range tasks {
		if task.Front || view.Seated(task.Slot.Task()) {
			unfiled = append(unfiled, task.Slot.Task())
		} else {
			filed = append(filed, sortKey(task))
		}
	}
	var listed, read []activity.Entry
	var reads errgroup.Group
	reads.Go(func() (err error) {
		listed, err = e.activity.OperationsAt(ctx, site, filed)
		return err
	})
	reads.Go(func() (err error) {
		read, err = e.entriesOf(ctx, unfiled)
		return err
	})
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	listed = slices.DeleteFunc(listed, func(entry activity.Entry) bool { return entry.Outcome != string(Queued) })
	found := map[string]activity.Entry{}
	for _, entry := range slices.Concat(listed, read) {
		found[entry.ID] = entry
	}
	var missing []string
	for _, task := range tasks {
		if id := task.Slot.Task(); found[id].ID == "" && !slices.Contains(unfiled, id) {
			missing = append(missing, id)
		}
	}
	read, err := e.entriesOf(ctx, missing)
	for _, entry := range read {
		found[entry.ID] = entry
	}
	return found, err
}

// entriesOf reads the records, and leaves out those that are not stored or not listed.
func (e *Engine) entriesOf(ctx context.Context, ids []string) ([]activity.Entry, error) {
	entries := make([]activity.Entry, len(ids))
	var reads errgroup.Group
	reads.SetLimit(recordsAtOnce)
	for i, id := range ids {
		reads.Go(func() error {
			r, err := e.load(ctx, id)
			if r != nil && r.Listed() {
				entries[i] = r.entry()
			}
			return unlessUnreadable(err)
		})
	}
	err := reads.Wait()
	return slices.DeleteFunc(entries, func(entry activity.Entry) bool { return entry.ID == "" }), err
}
