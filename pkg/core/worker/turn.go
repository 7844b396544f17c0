package worker

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/weir/weir/pkg/core/gate"
	"github.com/weir/weir/pkg/core/operation"
	"github.com/weir/weir/pkg/core/queue"
	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/upstream"
	"github.com/weir/weir/pkg/wire/apierror"
)

// turn is a task that is about to start.
type turn struct {
	entry   queue.Entry
	task    *operation.Record
	request *upstream.Request
	// admitted says that its write may go to an upstream that has lately been unwell.
	admitted bool

	// began is when its seat was taken. The run's deadline counts from then, so that the seat outlasts it.
	began  time.Time
	rights gate.Rights
}

// examine reads the entry's task. If that cannot start, it tells the view why, and returns nil.
func (s *shift) examine(ctx context.Context, view *queue.View, entry queue.Entry) (*turn, error) {
	ctx, cancel := context.WithTimeout(ctx, timing.Setup)
	defer cancel()
	task, abandoned, err := s.holderOf(ctx, entry.Slot)
	switch {
	case apierror.Is(err, apierror.Unreadable):
		s.Log.ErrorContext(ctx, "a task is left to the release that wrote it", "task_id", entry.Slot.Task(), "error", err)
		view.Pass(entry.Slot)
		return nil, nil
	case err != nil:
		return nil, err
	case abandoned:
		return nil, s.Queue.Retire(ctx, view, entry.Slot)
	case task == nil:
		view.Pass(entry.Slot)
		return nil, nil
	case task.State == operation.Running:
		// Another worker was quicker, or is of format 1, or has lost its seat and will send nothing.
		view.Delay(entry.Slot, s.Now().Add(timing.Redelivery))
		return nil, nil
	}
	request, err := s.Operations.Request(ctx, task)
	authority := task.Caller.Authority
	if apierror.Is(err, apierror.Unreadable) || authority == nil || authority.Caller == nil {
		return nil, s.disallow(ctx, task, "Its stored arguments could not be read.")
	}
	if err != nil {
		return nil, err
	}
	t := &turn{entry: entry, task: task, request: request}
	ready, err := s.upstreamReady(ctx, t)
	if err != nil {
		return nil, err
	}
	if !ready.After(s.Now()) {
		return t, nil
	}
	again, err := s.Operations.Hold(ctx, task, ready)
	if err != nil {
		return nil, err
	}
	if again.IsZero() {
		return nil, errAgain
	}
	view.Delay(entry.Slot, again)
	return nil, nil
}

// holderOf may return a task as it was a moment ago. Any change to it is made on that condition.
func (s *shift) holderOf(ctx context.Context, slot queue.Slot) (task *operation.Record, abandoned bool, err error) {
	foreseen := s.foreseen
	s.foreseen = nil
	if foreseen != nil && foreseen.Slot == slot {
		return foreseen, false, nil
	}
	return s.Operations.HolderOf(ctx, slot)
}

// sit takes a seat for the task, and reads its caller's rights in the same round trip.
func (s *shift) sit(ctx context.Context, view *queue.View, t *turn) (*turn, error) {
	ctx, cancel := context.WithTimeout(ctx, timing.Setup)
	defer cancel()
	t.began = s.Now()
	lasts := timing.Setup + t.task.Timeout + timing.Grace
	seat := queue.Seat{
		Task: t.task.ID, Ticket: t.entry.Ticket, Owner: t.entry.Owner, Worker: s.id, Message: s.delivery.MessageId,
		Taken: t.began, Until: t.began.Add(lasts),
	}
	s.seated = true

	var rightsErr, formerErr error
	var calls sync.WaitGroup
	calls.Go(func() { s.redeliverIn(ctx, s.delivery.ReceiptHandle, lasts+timing.Redelivery) })
	calls.Go(func() { t.rights, rightsErr = s.Gate.ReadRights(ctx, t.task.Caller.Authority) })
	calls.Go(func() { formerErr = s.holdFormerTurn(ctx, seat.Until) })
	err := s.storeSeat(ctx, view, t.entry, seat)
	calls.Wait()
	if err := cmp.Or(err, formerErr, rightsErr); err != nil {
		return nil, err
	}
	return t, nil
}

// storeSeat tries again at once where another worker was quicker, but has left it this task.
func (s *shift) storeSeat(ctx context.Context, view *queue.View, entry queue.Entry, seat queue.Seat) error {
	for {
		view.Seat(entry, seat, s.Seats)
		stored, err := s.Queue.Store(ctx, &view.Board)
		if stored || err != nil {
			return err
		}
		view.Board.Vacate(s.owns)
		view.VacateCleared()
		if !view.StillNext(entry.Slot, s.Seats, s.Now()) {
			return errAgain
		}
	}
}

func (s *shift) owns(seat queue.Seat) bool { return seat.Worker == s.id }

// holdFormerTurn keeps a worker of format 1 from running anything until then, or waits for its task.
func (s *shift) holdFormerTurn(ctx context.Context, until time.Time) error {
	var lapsed *queue.FormerTurn
	for {
		held, err := s.Queue.HoldFormerTurn(ctx, until, lapsed)
		if held == nil {
			return err
		}
		inUse, err := s.Operations.FormerTurnInUse(ctx, *held)
		if err != nil {
			return err
		}
		if inUse {
			return waitError{}
		}
		lapsed = held
	}
}

// announce tells the tally of a start, and wakes another worker if a free seat has work.
func (s *shift) announce(ctx context.Context) {
	_, err := s.Queue.Recount(ctx, s.view)
	next, due := s.view.Next(s.Now())
	hasWork := next != nil || !due.IsZero() && !s.othersAlarm(s.view, due)
	if hasWork && s.view.Open(s.Seats) {
		err = cmp.Or(s.Operations.Wake(ctx), err)
	}
	if err != nil {
		s.Log.WarnContext(ctx, "the queue's counts or its other workers may lag", "error", err)
	}
}
