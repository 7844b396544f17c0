package operation

import (
	"context"

	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/limit"
)

// A reserved record that names a Counter is running once that counter has its mark. The mark is
// set by the write that charges the caller, and so saves the write of the record as running.

// awaitMark gives a reserved record all that it needs to stand for a run, if the draft may be marked.
func (r *Record) awaitMark(draft Draft) {
	if draft.Counter != "" {
		r.Counter = draft.Counter
		r.Sent = requestExcerpt(draft.Request)
	}
}

func (r *Record) markable() bool { return r.State == Reserved && r.Counter != "" }

func (r *Record) mark() limit.Mark { return limit.Mark{Key: r.Counter, At: r.Created, Name: r.ID} }

// marked is a reserved record whose mark is set. Its holder and everyone else get the same one, at
// the revision that is stored.
func (r Record) marked() Record { return r.started("", r.Created) }

// marking is what a reservation knows of its mark.
type marking int

const (
	unmarked marking = iota
	perhapsMarked
	surelyMarked
)

// StartPaying starts an immediate write by the charge of those budgets, which must be all that it
// has left to pay. Where the Decision is not Allowed, the caller charges them as usual. Either way
// Start follows, or Release.
func (res *Reservation) StartPaying(ctx context.Context, budgets ...limit.Budget) limit.Decision {
	e := res.engine
	// A marked run's deadline counts from its reservation, so a late one would have too little time.
	late := e.now().Sub(res.record.Created) > timing.Storage
	if !res.record.markable() || res.marking != unmarked || late {
		return limit.Decision{}
	}
	decision, err := e.limiter.AllowMarked(ctx, res.record.mark(), budgets...)
	switch {
	case err != nil:
		res.marking = perhapsMarked
	case decision.Allowed():
		res.marking = surelyMarked
	}
	return decision
}

// followMark returns what a reserved record stands for: itself, a run, or nil.
func (e *Engine) followMark(ctx context.Context, r *Record) (*Record, error) {
	if r == nil || !r.markable() {
		return r, nil
	}
	if e.now().Before(r.Deadline) {
		set, err := e.limiter.Marked(ctx, r.mark())
		if set {
			return e.unlessEnded(ctx, r)
		}
		return r, err
	}
	set, err := e.limiter.Fence(ctx, r.mark())
	if err != nil {
		return nil, err
	}
	if !set {
		return e.removeReservation(ctx, r)
	}
	if run, err := e.unlessEnded(ctx, r); err != nil || run == nil || run.State != Running {
		return run, err
	}
	// Stored as running, it is in the index where the sweeper waits for its deadline.
	result, err := e.apply(ctx, r, func(r Record) (Record, bool) { return r.marked(), r.markable() })
	return result.Record, err
}

// unlessEnded returns the run that a marked record stands for. But a resent reservation can arrive after
// its operation has ended and its key has been vacated. The operation is then in its archive.
func (e *Engine) unlessEnded(ctx context.Context, r *Record) (*Record, error) {
	if keyed(r.ID) {
		ended, err := e.read(ctx, archive(r.ID))
		if err != nil {
			return nil, err
		}
		if ended != nil {
			return e.removeReservation(ctx, r)
		}
	}
	return new(r.marked()), nil
}

// removeReservation frees the key of a reservation that stands for no run. It returns the record if that has
// moved on since it was read: its holder drops the mark once the outcome is stored.
func (e *Engine) removeReservation(ctx context.Context, r *Record) (*Record, error) {
	if err := e.remove(ctx, *r); err != nil {
		return nil, err
	}
	return e.load(ctx, r.ID)
}
