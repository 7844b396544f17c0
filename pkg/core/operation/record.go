package operation

import (
	"time"

	"github.com/weir/weir/pkg/core/queue"
	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/telemetry/activity"
)

// Record is an operation as stored. Its request and answers are read with Engine.Contents.
type Record struct {
	ID    string `json:"id"`
	State State  `json:"state"`
	Terms
	// Cause says why it ended as it did. Reason says so in words for its caller, or why it waits.
	Cause    Cause  `json:"cause,omitempty"`
	Reason   string `json:"reason,omitempty"`
	Attempts int    `json:"attempts,omitempty"`
	// KeyFree says that it certainly did nothing, so its key may be used again.
	KeyFree    bool        `json:"key_free,omitempty"`
	DecidedBy  string      `json:"decided_by,omitempty"` // who approved or rejected it
	Settlement *Settlement `json:"settlement,omitempty"`

	Created time.Time `json:"created"`
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	// Deadline ends a reservation, the wait for approval, or a run.
	Deadline time.Time `json:"deadline,omitzero"`

	internals
}

// internals are the fields that only the state machine changes. They are exported for the encoder.
type internals struct {
	Slot   queue.Slot  `json:"slot,omitempty"`
	Place  queue.Place `json:"place,omitzero"`
	Runner string      `json:"runner,omitempty"` // the one attempt that may send it
	// Counter is the key of the counters whose mark starts a reserved write.
	Counter string `json:"counter,omitempty"`
	// Confirmed says that a repeat was told of the task, so that it is not withdrawn.
	Confirmed bool `json:"promised,omitempty"`
	// Deferrals are the Attempts that the upstream certainly did not start.
	Deferrals    int       `json:"deferrals,omitempty"`
	WaitingSince time.Time `json:"waiting_since,omitzero"` // when it first had to wait for its upstream
	RetryAt      time.Time `json:"retry_at,omitzero"`
	PartsExpire  time.Time `json:"parts_expire,omitzero"` // its chunks and fingerprint
	Sent         part      `json:"request,omitzero"`
	Shown        part      `json:"arguments,omitzero"`
	Answer       part      `json:"response,omitzero"`
	Late         part      `json:"late,omitzero"`

	version  int64  // the format that it was first stored in, and stays in
	revision string // changes with every write; empty before the first
	archived bool
}

// Settlement is an operator's finding on an uncertain write.
type Settlement struct {
	Applied bool      `json:"applied"`
	By      string    `json:"by"`
	Note    string    `json:"note,omitempty"`
	At      time.Time `json:"at"`
}

func (s *Settlement) String() string {
	if s.Applied {
		return "An operator recorded it as applied."
	}
	return "An operator recorded it as not applied."
}

// Unsettled reports whether the operation is uncertain and still waits for an operator.
func (r *Record) Unsettled() bool { return r.State == Uncertain && r.Settlement == nil }

// concluded is when the outcome became known, or zero while it is not.
func (r *Record) concluded() time.Time {
	switch {
	case r.Settlement != nil:
		return r.Settlement.At
	case r.Unsettled():
		return time.Time{}
	default:
		return r.Ended
	}
}

// Open reports whether the outcome is still unknown: it is unfinished, or uncertain and unsettled.
func (r *Record) Open() bool { return r.concluded().IsZero() }

// Expires is when the record is forgotten, or zero while it is unfinished or unsettled.
func (r *Record) Expires() time.Time {
	switch {
	case r.State == Reserved && !r.markable(): // that one may be running
		return r.Deadline
	case r.Open():
		return time.Time{}
	default:
		return r.concluded().Add(activity.Retention)
	}
}

// LostAt is when a run that has not reported back counts as lost.
func (r *Record) LostAt() time.Time { return r.Deadline.Add(timing.Grace) }

func (r *Record) gone(now time.Time) bool { return !r.Expires().IsZero() && !now.Before(r.Expires()) }

func (r *Record) holdsKey(now time.Time) bool {
	if r.KeyFree || r.gone(now) {
		return false
	}
	return r.Open() || now.Before(r.concluded().Add(timing.KeyKept))
}

func (r *Record) applied() bool {
	return r.State == Succeeded || r.Settlement != nil && r.Settlement.Applied
}

// holdsDuplicatesUntil is zero for an operation that holds them with no end in sight.
func (r *Record) holdsDuplicatesUntil() time.Time {
	if r.applied() {
		return r.concluded().Add(r.DuplicateWindow)
	}
	return r.concluded()
}

// holdsDuplicates does not ask the clock about one that did nothing: another's may be ahead.
func (r *Record) holdsDuplicates(now time.Time) bool {
	return r.Open() || r.applied() && now.Before(r.holdsDuplicatesUntil())
}
