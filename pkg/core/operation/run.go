package operation

import (
	"context"
	"errors"
	"time"

	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/upstream"
)

// Claim stores a queued task as running under a new runner, whose time counts from began. It returns
// nil where the task has changed meanwhile.
func (e *Engine) Claim(ctx context.Context, task *Record, began time.Time) (*Record, error) {
	runner := dynamo.NewMark()
	result, err := e.apply(ctx, task, func(r Record) (Record, bool) {
		return r.started(runner, began), r.waitsAs(task)
	})
	if err != nil {
		e.unclaim(ctx, task, task, runner) // the claim may have applied
		return nil, err
	}
	if !result.applied {
		return nil, nil
	}
	return result.Record, nil
}

// waitsAs reports whether the record is still queued as the task was, at whatever revision.
func (r *Record) waitsAs(task *Record) bool {
	return r.State == Queued && r.Attempts == task.Attempts && r.Slot == task.Slot
}

// Unclaim queues a task again that was claimed as run, and not sent.
func (e *Engine) Unclaim(ctx context.Context, task, run *Record) {
	e.unclaim(ctx, task, run, run.Runner)
}

// unclaim starts from the latest record that is known to be stored, so that one write usually does it.
func (e *Engine) unclaim(ctx context.Context, task, latest *Record, runner string) {
	e.cleanUp(ctx, e.applying(latest, func(r Record) (Record, bool) {
		switch {
		case r.waitsAs(task):
			return r, true // a new revision fences a claim that is still on its way
		case r.State == Running && r.Runner == runner:
			r.Attempts = task.Attempts
			r.Started = task.Started
			return r.queued(), true
		default:
			return r.unsent(runner, e.now())
		}
	}))
}

// Send makes the one call of a run, unless the run is so late that it may be declared lost.
func (e *Engine) Send(ctx context.Context, run *Record, request *upstream.Request) upstream.Result {
	left := run.Deadline.Sub(e.now())
	if left <= 0 {
		return upstream.Result{Verdict: upstream.NotSent, Cause: errors.New("its deadline passed before it could be sent")}
	}
	ctx, cancel := context.WithTimeout(ctx, min(run.Timeout, left))
	defer cancel()
	return e.sender.Send(ctx, request)
}

// Finish stores the outcome of a run. If the run was declared lost meanwhile, that stands, and the
// answer is attached as evidence.
func (e *Engine) Finish(ctx context.Context, run *Record, result upstream.Result) (*Record, error) {
	answer, kept := e.keepAnswer(ctx, run, result.Response)
	end := e.taskEnding(run, result)
	switch {
	case kept, mayPass(result):
	case !run.Write:
		end = run.interruption(ResultCut, "Its result could not be stored.")
	case end.state == Succeeded:
		end = cutSuccess("it could not be stored")
	}
	now := e.now()
	finish := func(r Record) (Record, bool) {
		switch {
		case r.Runner != run.Runner:
			return r, false
		case r.State == Running:
			if end.state.Terminal() {
				r.Answer = answer
			}
			return r.ended(end, now), true
		case result.Verdict == upstream.NotSent:
			return r.unsent(run.Runner, now)
		default:
			r.Late = answer
			return r, r.State == Uncertain && r.Cause != end.cause && result.Response != nil
		}
	}
	stored, err := e.apply(ctx, run, finish)
	if err != nil {
		e.log.ErrorContext(ctx, "an outcome could not be stored", "task_id", run.ID, "state", end.state, "error", err)
		e.chores.Keep(e.applying(run, finish))
	}
	if stored.applied && run.Background && mayPass(result) {
		e.passOnWait(ctx, stored.Record)
	}
	return stored.Record, err
}
