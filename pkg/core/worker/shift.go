package worker

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/weir/weir/pkg/core/operation"
	"github.com/weir/weir/pkg/core/queue"
	"github.com/weir/weir/pkg/core/timing"
)

const (
	// adoptionTime is enough to move a full queue of format 1.
	adoptionTime = time.Minute
	// longestAlarm keeps a message well within the 12 hours for which SQS can hide it.
	longestAlarm = 10 * time.Minute
)

// errAgain means that the queue has changed, and must be looked at again.
var errAgain = errors.New("the queue has changed")

// shift is what a worker does for one delivery.
type shift struct {
	*Worker
	delivery events.SQSMessage
	receives int
	id       string

	view    *queue.View // the latest with a line
	seated  bool        // the board may have a seat of this shift
	adopted bool        // it has looked for tasks of format 1
	ran     bool        // it has had a task
	// vacated says that the view's board has lost a seat since it was stored.
	vacated bool

	// What has been read ahead, to be used once.
	glanced  *queue.View
	foreseen *operation.Record
}

// work runs tasks for as long as one can start. Without an error, its message is no longer needed.
func (s *shift) work(ctx context.Context, m operation.Message) error {
	if m.Former() {
		if err := s.adopt(ctx, m.ID); err != nil {
			return err
		}
	}
	for {
		task, err := s.takeTurn(ctx)
		if task != nil {
			s.ran = true
			err = s.run(ctx, task)
		}
		switch {
		case err == nil && task != nil && s.view.Tally.Cleared(task.entry.Ticket):
			return nil // that ended its seat, and any later task has a message of its own
		case errors.Is(err, errAgain), err == nil && task != nil:
		case err != nil && s.seated:
			s.leave(ctx)
			return err
		default:
			return err
		}
	}
}

// adopt takes over what instances of format 1 have queued, the task of a message among it.
func (s *shift) adopt(ctx context.Context, task string) error {
	ctx, cancel := context.WithTimeout(ctx, adoptionTime)
	defer cancel()
	s.adopted = true
	if err := s.Queue.PrepareFormerTurn(ctx); err != nil {
		return err
	}
	if err := s.Operations.AdoptFormer(ctx); err != nil || task == "" {
		return err
	}
	view, err := s.Queue.Look(ctx)
	if err != nil {
		return err
	}
	return s.Operations.Reenlist(ctx, view, task)
}

// takeTurn returns the next task, with a seat. Without a task or an error, the shift is over.
func (s *shift) takeTurn(ctx context.Context) (*turn, error) {
	view, err := s.look(ctx)
	if err != nil || view == nil {
		return nil, err
	}
	if view.Board.New() && !s.adopted {
		s.view = nil
		return nil, cmp.Or(s.adopt(ctx, ""), errAgain)
	}
	for view.Open(s.Seats) {
		entry, due := view.Next(s.Now())
		if entry == nil {
			return nil, s.rest(ctx, view, due)
		}
		if s.stopping() {
			return nil, s.handOver(ctx, view)
		}
		next, err := s.examine(ctx, view, *entry)
		switch {
		case err != nil:
			return nil, err
		case next == nil:
		case s.ran && !fits(ctx, next.task):
			return nil, s.handOver(ctx, view)
		default:
			return s.sit(ctx, view, next)
		}
	}
	return nil, s.rest(ctx, view, time.Time{})
}

// look reads the queue, and frees in that view the seats that it knows to be idle. It returns no view
// where there is plainly nothing to do, which is what most messages find.
func (s *shift) look(ctx context.Context) (*queue.View, error) {
	ctx, cancel := context.WithTimeout(ctx, timing.Setup)
	defer cancel()
	view, err := s.glance(ctx)
	if err != nil {
		return nil, err
	}
	s.seated = view.Board.Vacate(s.owns)
	inherited, err := s.inheritSeat(ctx, &view.Board)
	if err != nil {
		return nil, err
	}
	s.vacated = view.Board.VacateLapsed(s.Now()) || s.seated || inherited
	idle := !view.Open(s.Seats) || view.Tally.Depth() == 0 && !s.adopted
	if idle && !s.vacated && s.view == nil {
		return nil, nil
	}
	if err := s.Queue.ReadLine(ctx, view, s.view); err != nil {
		return nil, err
	}
	s.view = view
	return view, nil
}

func (s *shift) glance(ctx context.Context) (*queue.View, error) {
	if view := s.glanced; view != nil {
		s.glanced = nil
		return view, nil
	}
	s.Chores.CatchUp(ctx)
	return s.Queue.Glance(ctx)
}

// inheritSeat deals with the seat that an earlier delivery of this message took. While a task may be
// running in it, the message must stay: nothing else would come back in time if that worker dies.
func (s *shift) inheritSeat(ctx context.Context, board *queue.Board) (vacated bool, err error) {
	for _, seat := range board.Seats {
		if seat.Message != s.delivery.MessageId {
			continue
		}
		until, err := s.Operations.SeatedUntil(ctx, seat)
		if err != nil {
			return false, err
		}
		if s.Now().Before(until) {
			return false, waitError{until.Add(timing.Redelivery)}
		}
		return board.Vacate(func(other queue.Seat) bool { return other.Worker == seat.Worker }), nil
	}
	return false, nil
}

func (s *shift) stopping() bool {
	select {
	case <-s.Stop:
		return s.ran
	default:
		return false
	}
}

// fits reports whether the task can end before the delivery must.
func fits(ctx context.Context, task *operation.Record) bool {
	deadline, bounded := ctx.Deadline()
	return !bounded || time.Until(deadline) > task.Timeout+timing.HoldUp
}
