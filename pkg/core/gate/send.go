package gate

import (
	"cmp"
	"context"
	"errors"

	"github.com/weir/weir/pkg/core/catalog"
	"github.com/weir/weir/pkg/core/operation"
	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/upstream"
	"github.com/weir/weir/pkg/wire/apierror"
)

// confirm is the last step before a send. If the admission took so long that a right may have been
// taken away five seconds ago, it reads the facts again.
func (a *admission) confirm(ctx context.Context, f facts, action catalog.Action) (facts, error) {
	for f.olderThan(a.Now().Add(-timing.LastSend)) {
		var err error
		f, err = a.refresh(ctx, f, rereading{olderThan: a.staleLimit()})
		if err != nil {
			return f, err
		}
	}
	a.confirmed = confirmation{f, action}
	return f, cmp.Or(f.rejected, forbidden(f, &action))
}

// confirmation is what a call was last allowed on.
type confirmation struct {
	facts  facts
	action catalog.Action
}

// lastCheck confirms a call once more as it leaves: its client may first have had to shake hands.
func (a *admission) lastCheck(ctx context.Context) error {
	_, err := a.confirm(ctx, a.confirmed.facts, a.confirmed.action)
	return err
}

// sendRead makes a call that changes nothing.
func (a *admission) sendRead(
	ctx context.Context, action catalog.Action, request *upstream.Request,
) (*upstream.Response, error) {
	ctx, cancel := context.WithTimeout(ctx, action.Timeout)
	defer cancel()
	result := a.Sender.Send(ctx, request)
	a.Health.ObserveCall(ctx, request, result)
	if result.Verdict == upstream.NotSent {
		a.giveBackSpends(ctx, action)
	}
	var failure *apierror.Error
	switch {
	case result.Stopped() != nil:
		return nil, result.Stopped()
	case result.Response != nil && result.Response.Cut:
		failure = apierror.New(apierror.BadGateway,
			"The upstream's response is over the limit of %d MiB. Ask for less.", policy.MaxBodyBytes>>20)
	case result.Response != nil:
		return result.Response, nil
	case errors.Is(result.Cause, context.DeadlineExceeded):
		failure = apierror.New(apierror.GatewayTimeout, "The upstream did not answer within %s.", action.Timeout)
	default:
		failure = apierror.New(apierror.BadGateway, "The upstream could not be reached, or gave no usable answer.")
	}
	failure.Cause = result.Cause
	return nil, failure
}

// runReserved starts a paid write, unless its charge has, and sends it.
func (a *admission) runReserved(
	ctx context.Context, f facts, q ask, reservation *operation.Reservation,
) (facts, Outcome, error) {
	err := a.roundTrip(ctx, reservation.Start)
	if err == nil {
		f, err = a.confirm(ctx, f, *q.action)
	}
	if err != nil {
		a.abandon(ctx, reservation)
		return f, Outcome{}, err
	}
	record, result := reservation.Run(ctx)
	if err := result.Stopped(); err != nil {
		a.abandon(ctx, reservation)
		return f, Outcome{}, err
	}
	outcome, err := written(record, result)
	return f, outcome, err
}

// written is the outcome of an immediate write. Only one without an answer is sure to have a record.
func written(record *operation.Record, result upstream.Result) (Outcome, error) {
	outcome := Outcome{Operation: record, Response: result.Response}
	if record != nil && record.Listed() {
		outcome.TaskID = record.ID
		outcome.Succeeded = record.State == operation.Succeeded
		outcome.Recorded = true
	}
	if result.Response == nil {
		return outcome, unanswered(record, result.Cause)
	}
	return outcome, nil
}

// unanswered is what a caller is told of an immediate write that has no answer to hand over.
func unanswered(record *operation.Record, cause error) error {
	if record.State != operation.Uncertain {
		return &apierror.Error{Kind: apierror.BadGateway, Message: record.Reason, Cause: cause}
	}
	message := "The outcome of task " + record.ID + " is uncertain. " + record.Reason
	if record.Settlement != nil {
		message = "The outcome of task " + record.ID + " was uncertain. " + record.Settlement.String() +
			" It will not be sent again."
	}
	return &apierror.Error{Kind: apierror.Uncertain, Message: message, TaskID: record.ID, Cause: cause}
}

// submit stores and queues a paid task.
func (a *admission) submit(ctx context.Context, reservation *operation.Reservation) (Outcome, error) {
	var status *operation.Status
	err := a.roundTrip(ctx, func(ctx context.Context) (err error) {
		status, err = reservation.Submit(ctx)
		return err
	})
	if apierror.Is(err, apierror.Unavailable) { // it will never run
		a.giveBack(ctx, isRefundable)
	}
	if err != nil {
		return Outcome{}, err
	}
	outcome := Outcome{Operation: status.Record, PollAfter: status.PollAfter}
	outcome.TaskID = status.ID
	outcome.Recorded = true
	return outcome, nil
}
