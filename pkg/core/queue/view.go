package queue

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// View is the whole queue, as it was read.
type View struct {
	Tally Tally
	Board Board
	// Line was read after the tally, so it lacks no slot that the tally counts without a promise.
	Line []Entry

	began  time.Time // before any of it was read
	passed map[Slot]bool
}

// Glance reads the tally and the board, in one round trip.
func (q *Queue) Glance(ctx context.Context) (*View, error) {
	view := &View{began: q.now()}
	var reads errgroup.Group
	reads.Go(func() (err error) {
		view.Tally, err = q.Tally(ctx)
		return err
	})
	reads.Go(func() (err error) {
		view.Board, err = q.board(ctx)
		return err
	})
	err := reads.Wait()
	view.VacateCleared()
	return view, err
}

// VacateCleared removes from the view's board the seats that ended when the queue was cleared.
func (v *View) VacateCleared() {
	v.Board.Vacate(func(seat Seat) bool { return v.Tally.Cleared(seat.Ticket) })
}

// ReadLine completes a glance. It reads nothing where the tally counts no task but the front, or shows
// that no slot has come or gone since an earlier view, which may be nil. So a lone worker reads a
// backlog only once.
func (q *Queue) ReadLine(ctx context.Context, view, earlier *View) error {
	front, held := view.Tally.Front()
	switch {
	case earlier != nil && earlier.lineHoldsFor(view.Tally):
		view.Line = earlier.Line
	case held && view.Tally.Depth() == 1:
		view.Line = []Entry{front}
	default:
		return q.readWholeLine(ctx, view)
	}
	return nil
}

func (q *Queue) readWholeLine(ctx context.Context, view *View) error {
	line, err := q.line(ctx)
	view.setLine(line)
	return err
}

func (v *View) setLine(stored []Entry) {
	v.Line = stored
	if front, held := v.Tally.Front(); held {
		v.Add(front)
	}
}

func (v *View) lineHoldsFor(later Tally) bool {
	same := func(attr string) bool { return v.Tally.count(attr) == later.count(attr) }
	onTheirWay := v.Tally.promises()
	if front, held := v.Tally.Front(); held {
		delete(onTheirWay, promiseOf(front.Slot))
	}
	return same(attrTickets) && same(attrEpoch) && len(onTheirWay) == 0
}

// Look reads the whole queue, and so also finds entries that are not counted.
func (q *Queue) Look(ctx context.Context) (*View, error) {
	view, err := q.Glance(ctx)
	if err != nil {
		return nil, err
	}
	return view, q.readWholeLine(ctx, view)
}

// Peek is Look in one round trip, for those who only show what they see. Its view must not be recounted,
// since its line may be older than its tally.
func (q *Queue) Peek(ctx context.Context) (*View, error) {
	var line []Entry
	var reading errgroup.Group
	reading.Go(func() (err error) {
		line, err = q.line(ctx)
		return err
	})
	view, err := q.Glance(ctx)
	err = cmp.Or(reading.Wait(), err)
	view.setLine(line)
	return view, err
}

// Idle reports whether the queue has no task and no seat, and nothing to put right.
func (v *View) Idle() bool {
	return len(v.Line) == 0 && len(v.Board.Seats) == 0 && changesNothing(v.correction())
}

// Forget drops from the view a slot that has been removed from the line.
func (v *View) Forget(slot Slot) {
	v.Line = slices.DeleteFunc(v.Line, func(entry Entry) bool { return entry.Slot == slot })
}

// Slots returns those of the line, or of one owner in it.
func (v *View) Slots(owner string) (slots []Slot) {
	for _, entry := range v.Line {
		if owner == "" || entry.Owner == owner {
			slots = append(slots, entry.Slot)
		}
	}
	return slots
}

// Has reports whether the line has that task.
func (v *View) Has(task string) bool {
	return slices.ContainsFunc(v.Line, func(entry Entry) bool { return entry.Slot.Task() == task })
}

// Add puts into the view an entry that has been enlisted since.
func (v *View) Add(entry Entry) {
	v.Line = append(v.Line, entry)
	slices.SortFunc(v.Line, byTicket)
}

// Share is how many slots an owner has, and all owners.
type Share struct {
	Own, All  int
	Allowance Allowance
}

// Share counts them.
func (v *View) Share(owner string) Share {
	holders, _ := v.holders()
	share := Share{All: len(holders), Allowance: Allowance{epoch: v.Tally.sameEpoch()}}
	for _, holder := range holders {
		if holder == owner {
			share.Own++
		} else if bucketOf(holder) == bucketOf(owner) {
			share.Allowance.others++
		}
	}
	return share
}
