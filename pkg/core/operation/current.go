package operation

import (
	"context"
	"errors"
)

// Get returns an operation of any site and caller, or nil when there is none with that id.
func (e *Engine) Get(ctx context.Context, id string) (*Record, error) {
	r, err := e.current(ctx, id)
	if r == nil || r.State == Reserved {
		return nil, err
	}
	return r, nil
}

// current returns the record as it stands now, or nil.
func (e *Engine) current(ctx context.Context, id string) (*Record, error) {
	r, err := e.load(ctx, id)
	if err != nil {
		return nil, err
	}
	return e.enforceDeadline(ctx, r)
}

// enforceDeadline ends a run that never reported back, and a wait for approval that nobody
// answered. Whoever sees such a record first does this, so that all are told the same. It returns
// nil for a record that is gone.
func (e *Engine) enforceDeadline(ctx context.Context, r *Record) (*Record, error) {
	r, err := e.followMark(ctx, r)
	var result changed
	if r != nil && err == nil {
		result, err = e.apply(ctx, r, func(r Record) (Record, bool) { return r.expired(e.now()) })
	}
	if errors.Is(err, errGone) {
		return nil, nil
	}
	if result.applied && result.Background && result.State.Terminal() {
		e.chores.Try(ctx, e.releasing(result.Record, result.before))
	}
	return result.Record, err
}
