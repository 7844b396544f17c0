package operation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/policy/secret"
	"github.com/weir/weir/pkg/upstream"
	"github.com/weir/weir/pkg/wire/mcpwire"
)

// mayPass reports whether the call certainly did nothing, for a cause that waiting may cure. A
// redirect, a refused credential and a request for more input need a person.
func mayPass(result upstream.Result) bool {
	answer := result.Response
	switch {
	case result.Verdict != upstream.Deferred:
		return result.Verdict == upstream.NotSent && !errors.Is(result.Cause, secret.ErrNoneForCaller)
	case answer.RPCError && mcpwire.ParseError(answer.Body).Code == http.StatusTooManyRequests:
		return true
	default:
		return answer.Status >= http.StatusBadRequest && answer.Status != http.StatusUnauthorized
	}
}

// patienceEnds is when a task stops waiting for its upstream, should it have to wait now.
func (e *Engine) patienceEnds(r *Record, now time.Time) time.Time {
	return r.waiting(now).WaitingSince.Add(e.policy.Queue.Patience)
}

// taskEnding is endingOf for a task, which waits out an outage.
func (e *Engine) taskEnding(run *Record, result upstream.Result) ending {
	if !run.Background || !mayPass(result) {
		return run.endingOf(result)
	}
	now := e.now()
	end := ending{state: Queued, cause: Unreachable, reason: "The upstream could not be reached."}
	if result.Response != nil {
		end.cause = NotStarted
		end.reason = turnedAway(result.Response)
	}
	patienceEnds := e.patienceEnds(run, now)
	if !now.Before(patienceEnds) {
		return e.givingUp(end.cause, end.reason)
	}
	end.retryAt = retryAfter(result.Response, now)
	if !end.retryAt.After(now) {
		growing := min(timing.FirstRetry<<min(run.Deferrals, 16), timing.LongestRetry)
		end.retryAt = now.Add(min(growing, patienceEnds.Sub(now)))
	}
	return end
}

func (e *Engine) givingUp(cause Cause, what string) ending {
	reason := fmt.Sprintf("%s Weir waited %s for that to pass. Nothing was applied, so it is safe to try again.",
		what, e.policy.Queue.Patience)
	return ending{state: Failed, cause: cause, reason: reason, keyFree: true}
}

// retryAfter returns the time that an answer asks to be left alone until, or zero.
func retryAfter(answer *upstream.Response, now time.Time) time.Time {
	if answer == nil {
		return time.Time{}
	}
	header := answer.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return now.Add(time.Duration(seconds) * time.Second)
	}
	at, _ := http.ParseTime(header) // zero for anything else
	return at
}

// passOnWait follows a task that has waited in vain. Its user's next task for that upstream has waited
// behind it, and counts that time: else a backlog would wait out queue.patience once for each task.
func (e *Engine) passOnWait(ctx context.Context, failed *Record) {
	if failed.State != Failed || !failed.KeyFree || e.now().Before(e.patienceEnds(failed, e.now())) {
		return
	}
	next, err := e.nextFor(ctx, failed)
	if next != nil {
		since := failed.waiting(e.now()).WaitingSince
		if queued := next.Slot.Taken(); queued.After(since) {
			since = queued
		}
		_, err = e.apply(ctx, next, func(r Record) (Record, bool) {
			return r.waiting(since), r.State == Queued && r.WaitingSince.IsZero()
		})
	}
	if err != nil {
		e.log.WarnContext(ctx, "the next task may wait longer than it need", "task_id", failed.ID, "error", err)
	}
}

// nextFor returns the next task of the same user, if it is for the same upstream.
func (e *Engine) nextFor(ctx context.Context, task *Record) (*Record, error) {
	view, err := e.queue.Look(ctx)
	if err != nil {
		return nil, err
	}
	view.Forget(task.Slot)
	slots := view.Slots(task.lineEntry().Owner)
	if len(slots) == 0 {
		return nil, nil
	}
	next, _, err := e.HolderOf(ctx, slots[0])
	if next == nil {
		return nil, err
	}
	first, firstErr := e.Request(ctx, task)
	second, secondErr := e.Request(ctx, next)
	if err := cmp.Or(firstErr, secondErr); err != nil || first.Site != second.Site || first.Upstream != second.Upstream {
		return nil, err
	}
	return next, nil
}

// Hold keeps a queued task waiting for its upstream until then, or fails it if its patience has run
// out. It returns when to look at the task again, or zero if it is no longer queued.
func (e *Engine) Hold(ctx context.Context, task *Record, until time.Time) (time.Time, error) {
	now := e.now()
	patienceEnds := e.patienceEnds(task, now)
	result, err := e.apply(ctx, task, func(r Record) (Record, bool) {
		if r.State != Queued {
			return r, false
		}
		first := r.WaitingSince.IsZero()
		if r.Reason == "" {
			r.Reason = "Writes to the upstream are paused, because it is unwell."
		}
		if !now.Before(patienceEnds) {
			return r.ended(e.givingUp(NotStarted, r.Reason), now), true
		}
		return r.waiting(now), first
	})
	if result.applied {
		e.passOnWait(ctx, result.Record)
	}
	if err != nil || result.State != Queued {
		return time.Time{}, err
	}
	if patienceEnds.Before(until) {
		until = patienceEnds
	}
	return until, e.queue.Postpone(ctx, task.lineEntry(), until)
}
