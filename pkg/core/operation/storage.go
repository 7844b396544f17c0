package operation

import (
	"context"
	"errors"
	"log/slog"

	"github.com/weir/weir/pkg/platform/chores"
	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/telemetry/metrics"
)

// errGone means that a record was deleted or expired under a transition.
var errGone = errors.New("the operation's record is gone")

func (e *Engine) read(ctx context.Context, key dynamo.Key) (*Record, error) {
	item, err := e.table.Get(ctx, key)
	if err != nil {
		return nil, err
	}
	return Decode(item)
}

// load returns the record with that id as stored, or nil when there is none or it has expired.
func (e *Engine) load(ctx context.Context, id string) (*Record, error) {
	if !validID(id) {
		return nil, nil
	}
	r, err := e.read(ctx, home(id))
	if err != nil {
		return nil, err
	}
	moved := home(id) != archive(id) && (r == nil || r.ID != id)
	if moved {
		r, err = e.read(ctx, archive(id))
	}
	if r == nil || r.gone(e.now()) {
		return nil, err
	}
	r.archived = moved
	return r, nil
}

func revisionIs(revision string) dynamo.Condition {
	if revision == "" {
		return dynamo.Absent(attrRevision)
	}
	return dynamo.Equal(attrRevision, revision)
}

// saved is what came of storing a record.
type saved struct {
	stored bool
	other  *Record // what stands in its place if it was not; nil where nothing does
}

// save is the one place where a record's state is stored. It gives next a new revision, and stores
// it if the table still holds one of the records that it follows.
func (e *Engine) save(ctx context.Context, next *Record, follows ...Record) (saved, error) {
	var unchanged []dynamo.Condition
	for _, before := range follows {
		if err := checkTransition(before.State, next.State); err != nil {
			return saved{}, err
		}
		unchanged = append(unchanged, revisionIs(before.revision))
	}
	result, err := e.swap(ctx, next, dynamo.Or(unchanged...))
	if result.stored && follows[0].Open() && !next.Open() {
		e.refund(ctx, next)
	}
	return result, err
}

// saveCopy stores a record at its archive, unchanged, before another use of its key replaces it.
func (e *Engine) saveCopy(ctx context.Context, r Record) error {
	r.archived = true
	_, err := e.swap(ctx, &r, revisionIs(""))
	return err
}

func (e *Engine) swap(ctx context.Context, r *Record, condition dynamo.Condition) (saved, error) {
	r.revision = dynamo.NewMark()
	swap, err := e.table.Swap(ctx, r.key(), r.attrs(), attrRevision, condition)
	if err != nil {
		return saved{}, err
	}
	if swap.Stored {
		e.ringFor(ctx, r)
	}
	other, err := Decode(swap.Other)
	return saved{stored: swap.Stored, other: other}, err
}

// remove deletes a record, unless it has changed.
func (e *Engine) remove(ctx context.Context, r Record) error {
	if err := checkTransition(r.State, NotStored); err != nil {
		return err
	}
	err := e.table.Delete(ctx, r.key(), revisionIs(r.revision))
	if errors.Is(err, dynamo.ErrCondition) {
		return nil
	}
	return err
}

// change decides the next record from the stored one. If none is due, the record stays as it is.
type change func(Record) (next Record, due bool)

// changed is a record after a change, and what it was just before.
type changed struct {
	*Record
	applied bool
	before  State
}

// apply stores a change, deciding again from the stored record whenever another got there first.
func (e *Engine) apply(ctx context.Context, r *Record, decide change) (changed, error) {
	for {
		next, due := decide(*r)
		if !due {
			return changed{Record: r, before: r.State}, nil
		}
		next.archived = r.archived
		result, err := e.save(ctx, &next, *r)
		if err != nil {
			return changed{}, err
		}
		if result.stored {
			e.report(ctx, r.State, &next)
			return changed{Record: &next, applied: true, before: r.State}, nil
		}
		r, err = e.successor(ctx, r, result.other)
		if err != nil {
			return changed{}, err
		}
	}
}

// successor returns the record as it is now, given what a write found in its place.
func (e *Engine) successor(ctx context.Context, r, found *Record) (*Record, error) {
	if found != nil && found.ID == r.ID {
		found.archived = r.archived
		return found, nil
	}
	moved, err := e.load(ctx, r.ID)
	if moved == nil && err == nil {
		return nil, errGone
	}
	return moved, err
}

// applying is apply as a chore.
func (e *Engine) applying(r *Record, decide change) chores.Chore {
	return func(ctx context.Context) error {
		_, err := e.apply(ctx, r, decide)
		if errors.Is(err, errGone) {
			return nil
		}
		return err
	}
}

// report follows each stored transition.
func (e *Engine) report(ctx context.Context, before State, r *Record) {
	if before == r.State || !r.State.Terminal() {
		return
	}
	e.rememberEnded(r)
	if !r.Background && r.State != Uncertain {
		return // its request's own line tells
	}
	level := slog.LevelInfo
	attrs := []slog.Attr{
		slog.String("task_id", r.ID), slog.String("state", string(r.State)), slog.String("site", r.Caller.Site),
		slog.String("user", r.Caller.User), slog.String("action", r.Action), slog.String("reason", r.Reason),
		slog.String("submitted_as", r.CorrelationID),
	}
	if r.State == Uncertain {
		level = slog.LevelWarn
		attrs = append(attrs, metrics.Attrs(e.now(), metrics.Uncertain())...)
	}
	e.log.LogAttrs(ctx, level, "operation ended", attrs...)
}
