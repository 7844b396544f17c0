package worker

import (
	"context"
	"errors"
	"sync"

	"github.com/weir/weir/pkg/core/catalog"
	"github.com/weir/weir/pkg/core/operation"
	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/policy/secret"
	"github.com/weir/weir/pkg/upstream"
	"github.com/weir/weir/pkg/wire/apierror"
)

// run judges a queued task that has a seat, and sends it.
func (s *shift) run(ctx context.Context, t *turn) error {
	denial, unlisted := s.Gate.Recheck(ctx, t.rights, t.task, t.request)
	if denial != "" {
		return s.disallow(ctx, t.task, denial)
	}
	if unlisted == nil {
		if err := s.awaitHealth(ctx, t); err != nil {
			return err
		}
	}
	if unlisted == nil && s.tooLate(t) {
		if s.Gate.Catalog.Local(t.task.Caller.Site, t.task.Action, catalog.AskerOf(t.request)) {
			return waitError{} // a list of tools took long, and is now in memory
		}
		// The next delivery would wait just as long, and so would every one after it.
		unlisted = errors.New("its upstream gave no list of tools in time")
	}
	claiming, cancel := context.WithTimeout(ctx, timing.Setup)
	defer cancel()
	var announcing sync.WaitGroup
	announcing.Go(func() { s.announce(claiming) })
	run, err := s.Operations.Claim(claiming, t.task, t.began)
	if run == nil {
		announcing.Wait()
		return err
	}
	result := upstream.Result{Verdict: upstream.NotSent, Cause: unlisted}
	if unlisted == nil {
		result = s.send(ctx, t, run)
	}
	if result.Stopped() != nil && !errors.Is(result.Cause, secret.ErrNoneForCaller) {
		s.Operations.Unclaim(ctx, t.task, run)
		announcing.Wait()
		return waitError{}
	}
	if result.Cause != nil {
		s.Log.WarnContext(ctx, "a task's call failed", "task_id", run.ID, "error", result.Cause)
	}
	var observing sync.WaitGroup
	defer observing.Wait()
	observing.Go(func() { s.Health.ObserveCall(ctx, t.request, result) })
	return s.finish(ctx, run, result, &announcing)
}

// tooLate reports whether the task's rights are too old to send on, or its seat may count as idle.
func (s *shift) tooLate(t *turn) bool {
	return t.rights.TooOld(s.Now()) || s.Now().Sub(t.began) >= timing.LastSend
}

// send makes the call, unless the claim or a handshake has taken too long. The session is then in
// memory for the next delivery.
func (s *shift) send(ctx context.Context, t *turn, run *operation.Record) upstream.Result {
	t.request.LastCheck = func(context.Context) error {
		if s.tooLate(t) {
			return errors.New("its rights were read too long ago")
		}
		return nil
	}
	if err := t.request.LastCheck(ctx); err != nil {
		return upstream.Result{Verdict: upstream.NotSent, Cause: upstream.StoppedError{Why: err}}
	}
	return s.Operations.Send(ctx, run, t.request)
}

// finish stores the outcome. Only then does a task leave the line, by which the sweeper finds it.
func (s *shift) finish(
	ctx context.Context, run *operation.Record, result upstream.Result, viewUsers *sync.WaitGroup,
) error {
	ctx, cancel := detach(ctx, timing.Grace)
	defer cancel()
	stored, err := s.Operations.Finish(ctx, run, result)
	viewUsers.Wait()
	if err != nil || !stored.State.Terminal() {
		return err
	}
	var glancing sync.WaitGroup
	defer glancing.Wait()
	if s.view.OnlyInLine(run.Slot) {
		glancing.Go(func() {
			if view, err := s.glance(ctx); err == nil { // else the next look tries again
				s.glanced = view
			}
		})
	}
	return s.Queue.Retire(ctx, s.view, run.Slot)
}

func (s *shift) disallow(ctx context.Context, task *operation.Record, why string) error {
	ctx, cancel := context.WithTimeout(ctx, timing.Setup)
	defer cancel()
	_, err := s.Operations.Disallow(ctx, task, why)
	if err != nil && !apierror.Is(err, apierror.Conflict) {
		return err
	}
	s.view = nil
	return errAgain
}
