// Package worker runs tasks from the queue.
//
// A message only wakes a worker. That worker then takes a seat for the task whose turn it is, runs it,
// and goes on until no task can start. Just before a task starts, the gate judges it again by the
// present rights and policy.
//
// # On failure
//
// A worker hides its message for as long as its seat lasts. So if it dies, the message comes back when
// its run counts as lost. If it dies before that, the sweeper frees its seat and wakes another. A
// message that no release of this format can use goes to the dead-letter queue at once.
package worker

import (
	"context"
	"errors"
	"log/slog"
	"strconv"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/core/gate"
	"github.com/weir/weir/pkg/core/health"
	"github.com/weir/weir/pkg/core/operation"
	"github.com/weir/weir/pkg/core/queue"
	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/platform/chores"
	"github.com/weir/weir/pkg/platform/dynamo"
)

// maxRedeliveryWait keeps a message from staying away long after a fault is over.
const maxRedeliveryWait = 30 * time.Second

// Worker runs tasks from the queue.
type Worker struct {
	Gate       *gate.Gate
	Operations *operation.Engine
	Queue      *queue.Queue
	Health     *health.Monitor
	Chores     *chores.List
	Log        *slog.Logger
	Now        func() time.Time
	Seats      int // queue.workers
	// Stop, once it is closed, makes each delivery leave all tasks but its first to another.
	Stop <-chan struct{}
}

// waitError keeps a message, to wake a worker again.
type waitError struct {
	until time.Time // zero for soon
}

func (waitError) Error() string { return "a task cannot start yet" }

// Handle is the Lambda handler of the queue.
func (w *Worker) Handle(ctx context.Context, event events.SQSEvent) (events.SQSEventResponse, error) {
	failures := []events.SQSBatchItemFailure{}
	for _, delivery := range event.Records {
		// In a FIFO batch, all behind a failure must come back too.
		if len(failures) > 0 || !w.deliver(ctx, delivery) {
			failures = append(failures, events.SQSBatchItemFailure{ItemIdentifier: delivery.MessageId})
		}
	}
	return events.SQSEventResponse{BatchItemFailures: failures}, nil
}

// deliver handles one message, and reports whether it can be deleted.
func (w *Worker) deliver(ctx context.Context, delivery events.SQSMessage) (done bool) {
	receives, _ := strconv.Atoi(delivery.Attributes["ApproximateReceiveCount"])
	m, err := operation.ParseMessage(delivery.Body)
	if err == nil {
		s := shift{Worker: w, delivery: delivery, receives: receives, id: dynamo.NewMark()}
		err = s.begin(ctx, m)
	} else {
		err = w.bury(ctx, delivery, err)
	}
	if err == nil {
		return true
	}
	waiting, expected := errors.AsType[waitError](err)
	if !expected {
		w.Log.WarnContext(ctx, "a message will come back", "message_id", delivery.MessageId, "error", err)
	}
	wait := min(time.Duration(receives)*time.Second, maxRedeliveryWait)
	if !waiting.until.IsZero() {
		wait = waiting.until.Sub(w.Now())
	}
	ctx, cancel := detach(ctx, timing.Setup)
	defer cancel()
	w.redeliverIn(ctx, delivery.ReceiptHandle, wait)
	w.Chores.CatchUp(ctx) // this instance may never be called again
	return false
}

// begin works, but not on a restored table that is not adopted yet, whose tasks may have run since.
func (s *shift) begin(ctx context.Context, m operation.Message) error {
	inUse, err := s.firstReads(ctx, m)
	switch {
	case err != nil:
		return err
	case !inUse:
		return waitError{}
	default:
		return s.work(ctx, m)
	}
}

// firstReads asks in one round trip for all that a shift usually needs before its first seat.
func (s *shift) firstReads(ctx context.Context, m operation.Message) (inUse bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, timing.Setup)
	defer cancel()
	s.Chores.CatchUp(ctx)
	var reads errgroup.Group
	reads.Go(func() (err error) {
		inUse, err = s.Gate.Installation.InUse(ctx)
		return err
	})
	if !m.Former() { // whose task is not in the line yet
		reads.Go(func() (err error) {
			s.glanced, err = s.Queue.Glance(ctx)
			return err
		})
		reads.Go(func() error {
			s.foreseen = s.Operations.Foresee(ctx, m)
			return nil
		})
	}
	err = reads.Wait()
	return inUse, err
}

func (w *Worker) bury(ctx context.Context, delivery events.SQSMessage, why error) error {
	w.Log.ErrorContext(ctx, "a message goes to the dead-letter queue", "message_id", delivery.MessageId, "error", why)
	ctx, cancel := detach(ctx, timing.Setup)
	defer cancel()
	return w.Queue.Bury(ctx, delivery.MessageId, delivery.Body)
}

func (w *Worker) redeliverIn(ctx context.Context, receipt string, wait time.Duration) {
	if err := w.Queue.RedeliverIn(ctx, receipt, wait); err != nil {
		w.Log.WarnContext(ctx, "a message may come back late", "error", err)
	}
}

// detach gives work its own time, after the delivery's may have run out.
func detach(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), timeout)
}
