package operation

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/core/queue"
	"github.com/weir/weir/pkg/telemetry/activity"
)

// recordsAtOnce lets a page's records be read in one round trip.
const recordsAtOnce = 64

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
