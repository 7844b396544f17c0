package operation

import (
	"time"

	"github.com/weir/weir/pkg/core/queue"
	"github.com/weir/weir/pkg/core/timing"
)

// settledByWeir is who settles a run that was never sent. No user can have that name.
const settledByWeir = "(weir)"

// The named transitions. Each is a pure function from a record to the next one.

func (r Record) reserved() Record {
	r.State = Reserved
	r.Deadline = r.Created.Add(timing.Lease)
	return r
}

// submitted is a task that its caller has paid for.
func (r Record) submitted() Record {
	if !r.Approval {
		return r.queued()
	}
	r.State = AwaitingApproval
	r.Deadline = r.Created.Add(timing.Approval)
	return r
}

func (r Record) queued() Record {
	r.State = Queued
	r.Runner = ""
	r.Deadline = time.Time{}
	return r
}

func (r Record) approved(by string, slot queue.Slot, place queue.Place) Record {
	r.DecidedBy = by
	r.Slot = slot
	r.Place = place
	return r.queued()
}

// waiting is a task that its upstream cannot take now.
func (r Record) waiting(now time.Time) Record {
	if r.WaitingSince.IsZero() {
		r.WaitingSince = now
	}
	return r
}

// deferred is a task whose call did nothing, and is to be made again later.
func (r Record) deferred(end ending, now time.Time) Record {
	r.Deferrals++
	r.Reason = end.reason
	r.RetryAt = end.retryAt
	return r.waiting(now).queued()
}

// started gives the operation to one attempt, the runner.
func (r Record) started(runner string, now time.Time) Record {
	r.State = Running
	r.Runner = runner
	r.Counter = ""
	r.Attempts++
	r.Reason = ""
	r.Started = now
	r.Deadline = now.Add(timing.Setup + r.Timeout)
	return r
}

func (r Record) ended(end ending, now time.Time) Record {
	if !end.retryAt.IsZero() {
		return r.deferred(end, now)
	}
	if end.state == Queued {
		return r.queued()
	}
	r.State = end.state
	r.Cause = end.cause
	r.Reason = end.reason
	r.KeyFree = end.keyFree
	r.Ended = now
	r.Deadline = time.Time{}
	return r
}

// settled keeps the state, which a caller may have been told.
func (r Record) settled(finding Settlement) Record {
	r.Settlement = &finding
	r.KeyFree = !finding.Applied
	return r
}

// expired is what a record becomes once its deadline has passed.
func (r Record) expired(now time.Time) (next Record, due bool) {
	switch {
	case r.State == AwaitingApproval && !now.Before(r.Deadline):
		return r.ended(cancellation(Unanswered, "Nobody approved it within an hour. It never ran."), now), true
	case r.State == Running && now.After(r.LostAt()):
		return r.ended(r.interruption(Lost, "The process that was running it stopped before it could report."), now), true
	default:
		return r, false
	}
}

// unsent takes back the uncertainty of a run that was declared lost, where its own runner knows
// that it sent nothing.
func (r Record) unsent(runner string, now time.Time) (next Record, due bool) {
	if !r.Unsettled() || r.Runner != runner {
		return r, false
	}
	return r.settled(Settlement{By: settledByWeir, Note: "It was never sent.", At: now}), true
}
