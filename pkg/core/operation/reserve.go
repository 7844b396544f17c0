package operation

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/core/queue"
	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/platform/chores"
	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/upstream"
	"github.com/weir/weir/pkg/wire/apierror"
)

// errLeaseOver means that a reservation was held for so long that others may have passed it over.
var errLeaseOver = errors.New("the reservation ran out")

// Draft is an operation that a caller asks for.
type Draft struct {
	Terms
	Request   upstream.Request
	Arguments json.RawMessage // what an approver is shown
	// OwnKey says that the tool's idempotency_key is the upstream's, so a new one repeats nothing.
	OwnKey bool
	Former *Former // nil unless records of format 1 may still hold it
	// Counter, if set, is the key of the caller's counters. A mark there may then start an immediate write.
	Counter string
}

// Reservation holds an operation's key, fingerprint and slot while its caller is charged. It ends
// with Submit, with Start and then Run, or with Release.
type Reservation struct {
	// Denial says why the draft is refused: a key in use for another request, a held duplicate, a
	// full queue.
	Denial error
	// Earlier is the operation that the key belongs to. The request is then a repeat.
	Earlier *Record

	engine  *Engine
	draft   Draft
	record  Record // Reserved if it has a key or a counter, else NotStored
	marking marking
	run     *Record     // once Start has tried to start it
	tally   queue.Tally // once it has a queue slot
	stale   []string    // ids to drop from the fingerprint's list
	// A write that failed may have applied, so these are set before it.
	listed, slotted, enlisted, storing bool
}

// Reserve holds what the draft needs. It returns a Reservation even with an error, which is storage's,
// and the caller must release that too.
func (e *Engine) Reserve(ctx context.Context, draft Draft) (*Reservation, error) {
	e.chores.CatchUp(ctx)
	draft.Request.IdempotencyKey = draft.UpstreamKey()
	res := &Reservation{engine: e, draft: draft, record: e.newRecord(draft.Terms)}
	err := res.holdKeyAndFingerprint(ctx)
	if err == nil && res.Earlier == nil && draft.Background {
		err = res.takeSlot(ctx)
	}
	if refusal, ok := errors.AsType[*apierror.Error](err); ok {
		res.Denial = refusal
		return res, nil
	}
	return res, err
}

func (e *Engine) newRecord(terms Terms) Record {
	now := e.now()
	r := Record{ID: newID(terms, now), Terms: terms, Created: now}
	r.version = recordFormat
	r.PartsExpire = r.Created.Add(partsKept)
	return r
}

// holdKeyAndFingerprint takes one round trip, unless it finds others there.
func (res *Reservation) holdKeyAndFingerprint(ctx context.Context) error {
	e := res.engine
	unstored := res.record
	var holder *Record
	var identical dynamo.Item
	var former formerHolders
	var calls errgroup.Group
	if res.draft.Key != "" || res.draft.Counter != "" {
		res.record = unstored.reserved()
		res.record.awaitMark(res.draft)
		calls.Go(func() (err error) {
			holder, err = e.claimKey(ctx, &res.record)
			return err
		})
	}
	if res.draft.Fingerprint != "" {
		res.listed = true
		calls.Go(func() (err error) {
			identical, err = e.addToFingerprint(ctx, &unstored)
			return err
		})
	}
	calls.Go(func() (err error) {
		former, err = e.findFormer(ctx, res.draft)
		return err
	})
	err := calls.Wait()
	if holder != nil {
		res.record = unstored
	}
	if err != nil {
		return err
	}
	if former.ofKey != nil {
		holder = former.ofKey
	}
	if holder != nil {
		res.Earlier, err = e.repeatOf(ctx, holder, res.draft)
		return err
	}
	return res.checkDuplicates(ctx, identical, former.lists)
}

func (res *Reservation) takeSlot(ctx context.Context) (err error) {
	r := &res.record
	r.Slot = queue.NewSlot(r.ID, r.Caller.owner(), r.Created)
	switch refusal := res.engine.knownFull(r.Slot.Owner()); {
	case r.Approval:
		err = res.engine.takeWaitingSlot(ctx, r)
	case refusal != nil:
		err = refusal
	default:
		r.Place, res.tally, err = res.engine.takeQueueSlot(ctx, r.lineEntry())
	}
	res.slotted = !apierror.Is(err, apierror.QueueFull)
	return err
}

// leaseOver reports whether others may by now have taken the reservation for abandoned.
func (res *Reservation) leaseOver() bool {
	return !res.engine.now().Before(res.record.Created.Add(timing.OwnLease))
}

// store saves the record that follows the reservation, and fails unless it did so in time.
func (res *Reservation) store(ctx context.Context, next *Record) error {
	res.storing = true
	result, err := res.engine.save(ctx, next, res.record)
	if err != nil {
		return err
	}
	// Stored late, it may have lost its slot, or let an identical write pass.
	if !result.stored || res.leaseOver() {
		return errLeaseOver
	}
	return nil
}

// Release frees all that was reserved. Nothing was sent, and the key is unused. If storage does not
// take that, the lease does the same, unless the write had been started.
func (res *Reservation) Release(ctx context.Context) {
	e := res.engine
	var list []chores.Chore
	switch {
	case res.run != nil || res.marking != unmarked:
		res.storing = true
		list = append(list, res.withdrawRun)
	case res.record.State == Reserved:
		list = append(list, func(ctx context.Context) error { return e.remove(ctx, res.record) })
	}
	if res.listed {
		ids := slices.Concat([]string{res.record.ID}, res.stale)
		list = append(list, func(ctx context.Context) error { return e.dropFromFingerprint(ctx, res.draft.Terms, ids) })
	}
	if res.slotted {
		list = append(list, e.releasing(&res.record, res.record.submitted().State))
	}
	e.cleanUp(ctx, list...)
	if !res.storing { // otherwise the record's withdrawal gives back
		ctx, cancel := detach(ctx, timing.GiveBack)
		defer cancel()
		cancelled := res.record.ended(withdrawal(""), e.now())
		e.refund(ctx, &cancelled)
	}
}
