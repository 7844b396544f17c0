package admin

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/core/operation"
	"github.com/weir/weir/pkg/core/queue"
	"github.com/weir/weir/pkg/telemetry/activity"
)

// Queue is the installation's one queue, with only this site's tasks named. What waits for a person
// comes from an index, so a new task may take a moment to show there. One that has moved on never does.
type Queue struct {
	Depth, Capacity int           // of all sites
	OldestWait      time.Duration // of the tasks of all sites that have not started
	Busy            bool          // a task of some site has a worker
	MayPause        bool
	Paused          bool

	Approvals, Uncertain TaskList // what waits for a person, the oldest first
	Running, Queued      TaskList // the queued ones in the order of their turns

	view *queue.View
}

// TaskList is the start of a list of tasks.
type TaskList struct {
	Entries []activity.Entry
	More    bool
}

// QueueSummary returns the queue without its running and queued tasks, and up to limit in each other list.
func (a *Admin) QueueSummary(ctx context.Context, limit int) (*Queue, error) {
	return a.readQueue(ctx, limit, a.measure)
}

// Queue returns the queue, with up to limit tasks in each list.
func (a *Admin) Queue(ctx context.Context, limit int) (*Queue, error) {
	return a.readQueue(ctx, limit, func(ctx context.Context, q *Queue) error {
		if err := a.measure(ctx, q); err != nil {
			return err
		}
		return a.arrange(ctx, q, limit)
	})
}

func (a *Admin) readQueue(
	ctx context.Context, limit int, readLine func(context.Context, *Queue) error,
) (*Queue, error) {
	q := &Queue{Capacity: a.core.Policy.Queue.Capacity, MayPause: a.MayPause()}
	var reads errgroup.Group
	reads.Go(func() error { return readLine(ctx, q) })
	reads.Go(func() (err error) {
		q.Approvals, err = a.waiting(ctx, operation.AwaitingApproval, limit)
		return err
	})
	reads.Go(func() (err error) {
		q.Uncertain, err = a.waiting(ctx, operation.Uncertain, limit)
		return err
	})
	return q, reads.Wait()
}

// arrange lists the site's tasks as the line and the board have them, which do not lag.
func (a *Admin) arrange(ctx context.Context, q *Queue, limit int) error {
	var tasks []queue.Entry
	ours := 0
	for _, entry := range q.view.Line {
		if entry.MayBeOf(a.site.Name) {
			ours++
			if q.view.Seated(entry.Slot.Task()) {
				tasks = append(tasks, entry)
			}
		}
	}
	wanted := len(tasks) + limit + 1 // one more tells whether there are more
	for turn := range q.view.Turns(a.Now()) {
		if len(tasks) == min(ours, wanted+limit) { // some may have ended, or not be stored yet
			break
		}
		if turn.MayBeOf(a.site.Name) {
			tasks = append(tasks, turn)
		}
	}
	entries, err := a.core.Operations.Describe(ctx, q.view, a.site.Name, tasks, wanted)
	for _, entry := range entries {
		switch {
		case q.view.Seated(entry.ID) || entry.Outcome == string(operation.Running):
			entry.Outcome = string(operation.Running)
			q.Running.Entries = append(q.Running.Entries, entry)
		case len(q.Queued.Entries) == limit:
			q.Queued.More = true
		default:
			q.Queued.Entries = append(q.Queued.Entries, entry)
		}
	}
	return err
}

// waiting returns the oldest operations in that state, each checked against its record.
func (a *Admin) waiting(ctx context.Context, state operation.State, limit int) (TaskList, error) {
	page, err := a.Activity(ctx, activity.Filter{Outcome: string(state), OldestFirst: true, Limit: limit})
	if err != nil {
		return TaskList{}, err
	}
	records := make([]*operation.Record, len(page.Entries))
	var reads errgroup.Group
	for i, entry := range page.Entries {
		reads.Go(func() (err error) {
			records[i], err = a.core.Operations.Get(ctx, entry.ID)
			return err
		})
	}
	err = reads.Wait()
	list := TaskList{More: page.Next != ""}
	for i, record := range records {
		if record != nil && record.State == state && record.Settlement == nil {
			list.Entries = append(list.Entries, page.Entries[i])
		}
	}
	return list, err
}

func (a *Admin) measure(ctx context.Context, q *Queue) (err error) {
	q.view, err = a.core.Queue.Peek(ctx)
	if err != nil {
		return err
	}
	q.view.Board.VacateLapsed(a.Now())
	q.Depth = len(q.view.Line)
	q.Paused = q.view.Tally.Paused()
	for _, entry := range q.view.Line {
		if q.view.Seated(entry.Slot.Task()) {
			q.Busy = true
		} else {
			q.OldestWait = max(q.OldestWait, a.Now().Sub(entry.Slot.Taken()))
		}
	}
	return nil
}
