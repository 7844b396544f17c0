package operation

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/wire/apierror"
)

// pruneEvery bounds the list where keyed writes, which need not look at it, keep adding to it.
const pruneEvery = 16

// duplicate is an identical write that came before.
type duplicate struct {
	id       string
	leaseEnd time.Time
	record   *Record // nil if it is not stored
}

// holdable reports whether an identical write holds this one. A key of its own says that it is
// meant, except for money.
func (t Terms) holdable() bool { return t.Fingerprint != "" && (t.Key == "" || t.HoldKeyed) }

// checkDuplicates fails if a write on the lists holds this one, and notes those that hold nothing.
func (res *Reservation) checkDuplicates(ctx context.Context, own dynamo.Item, former []dynamo.Item) error {
	e := res.engine
	leases := leasesIn(append(former, own)...)
	// Another use of the same key has lost at the key, or is over.
	maps.DeleteFunc(leases, func(id string, _ time.Time) bool { return home(id) == home(res.record.ID) })
	if !res.draft.holdable() && len(leases)%pruneEvery != 0 {
		return nil
	}
	now := e.now() // before the reads: one that is missing after its lease will never be stored
	duplicates := make([]duplicate, len(leases))
	var reads errgroup.Group
	for i, id := range slices.Sorted(maps.Keys(leases)) {
		duplicates[i] = duplicate{id: id, leaseEnd: leases[id]}
		reads.Go(func() (err error) {
			duplicates[i].record, err = e.current(ctx, id)
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return err
	}
	holder, stale := strongestHold(duplicates, now)
	res.stale = slices.DeleteFunc(stale, func(id string) bool { return own[listedPrefix+id] == nil })
	if holder == nil || !res.draft.holdable() {
		return nil
	}
	return holder.refusal(res.draft, now)
}

// The strength of a hold, from none to the one that a caller most needs to hear of.
const (
	noHold = iota
	heldBySuccess
	heldByArrival
	heldByUnfinished
	heldByUncertain
)

func (d duplicate) strength(now time.Time) int {
	switch {
	case d.record == nil && now.Before(d.leaseEnd):
		return heldByArrival
	case d.record == nil || !d.record.holdsDuplicates(now):
		return noHold
	case d.record.State == Reserved:
		return heldByArrival
	case d.record.Unsettled():
		return heldByUncertain
	case d.record.Open():
		return heldByUnfinished
	default:
		return heldBySuccess
	}
}

// strongestHold returns the duplicate that holds a new write, or nil, and the ids that will never
// decide that again. Of those that succeeded, only the one with the longest hold matters.
func strongestHold(duplicates []duplicate, now time.Time) (holder *duplicate, stale []string) {
	var successes, open []duplicate
	for _, d := range duplicates {
		switch d.strength(now) {
		case noHold:
			stale = append(stale, d.id)
		case heldBySuccess:
			successes = append(successes, d)
		default:
			open = append(open, d)
		}
	}
	slices.SortStableFunc(successes, func(a, b duplicate) int {
		return b.record.holdsDuplicatesUntil().Compare(a.record.holdsDuplicatesUntil())
	})
	for i, d := range successes {
		if i == 0 {
			open = append(open, d)
		} else {
			stale = append(stale, d.id)
		}
	}
	if len(open) == 0 {
		return nil, stale
	}
	strongest := slices.MaxFunc(open, func(a, b duplicate) int { return a.strength(now) - b.strength(now) })
	return &strongest, stale
}

// refusal says what became of the duplicate, and how the draft can be repeated on purpose.
func (d duplicate) refusal(draft Draft, now time.Time) error {
	held := &apierror.Error{Kind: apierror.DuplicateHeld, TaskID: d.id}
	var happened, repeat string
	switch d.strength(now) {
	case heldByArrival:
		return &apierror.Error{
			Kind: apierror.DuplicateHeld, RetryAfter: 1,
			Message: "Not sent: an identical call arrived a moment ago and is being accepted. " +
				"Use that call's answer, or ask again in a second to learn what became of it.",
		}
	case heldByUncertain:
		happened = "is uncertain: it may have been applied. Do not repeat it; ask the operator to check and settle it"
		repeat = "It can be repeated once it is settled"
	case heldByUnfinished:
		happened = "is still " + d.record.State.InWords() + ". Poll that task for its result"
		repeat = "To repeat it on purpose, wait until it has ended"
	default:
		held.RetryAfter = int(math.Ceil(d.record.holdsDuplicatesUntil().Sub(now).Seconds()))
		age := max(int(now.Sub(d.record.concluded()).Seconds()), 0)
		happened = "succeeded " + apierror.Seconds(age) + " ago"
		repeat = "To repeat it on purpose, wait " + apierror.Seconds(held.RetryAfter)
	}
	switch {
	case draft.HoldKeyed || draft.OwnKey:
		repeat += "; a new idempotency_key does not change that"
	case !d.record.HoldKeyed: // it was money when it was sent, so no key is suggested
		repeat = "To repeat it on purpose, call again with a new idempotency_key"
	}
	held.Message = fmt.Sprintf("Not sent: an identical call (task %s) %s. %s.", d.id, happened, repeat)
	return held
}

// prune needs no retry: the next identical write prunes again.
func (res *Reservation) prune(ctx context.Context) {
	_ = res.engine.dropFromFingerprint(ctx, res.draft.Terms, res.stale)
}
