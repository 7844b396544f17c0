package simulation

import (
	"slices"

	"github.com/weir/weir/pkg/core/operation"
	"github.com/weir/weir/pkg/policy"
)

type invariant string

const (
	atMostOnce   invariant = "no write reaches the upstream twice"
	refusedStays invariant = "no refused request reaches the upstream"
	tasksEnd     invariant = "every accepted task ends, and no terminal state changes"
	noOverlap    invariant = "no more tasks overlap than there are workers, and never two of one user"
	exactBudgets invariant = "no budget admits more than its limit"
	noSlotLeaks  invariant = "the queue ends with no slot held"
	inOrder      invariant = "a user's tasks start in the order of their acknowledgements"
	fairTurns    invariant = "before a caller's next task, each other caller has at most one turn"
	exactQueue   invariant = "the queue never holds more than its capacity, or a caller's share"
	queueMovesOn invariant = "a dead worker holds up the queue for at most its timeout and 30 s, or 2 minutes"
	truthful     invariant = "outcomes, results and arguments are the true ones"
	validCalls   invariant = "every call and answer is well formed"
	rightsHold   invariant = "nothing is sent more than 5 s after its right was taken away"
	retriesRun   invariant = "a refused request runs when it is retried, without an operator"
	policyHolds  invariant = "nothing is sent without its approval, or against the policy"
	amountsHold  invariant = "the amounts applied stay within their caps, and only a fault wastes any"

	maxReadAttempts = 3
)

// story is all that came of one request.
type story struct {
	*request
	record *record // nil if none was stored
	sends  []*send
}

func (w *world) check() {
	byID := map[string]*story{}
	stories := make([]*story, len(w.requests))
	for i, r := range w.requests {
		stories[i] = &story{request: r}
		byID[r.correlationID] = stories[i]
	}
	for _, r := range w.stored {
		byID[r.CorrelationID].record = r
	}
	for _, s := range w.sends {
		byID[s.correlationID].sends = append(byID[s.correlationID].sends, s)
	}
	for _, s := range stories {
		if s.answers != "" && (byID[s.answers] == nil || byID[s.answers].intent != s.intent) {
			w.violate(truthful, "%s got the result of %s", s.correlationID, s.answers)
		}
		if s.record != nil && s.record.deleted && w.handed[s.correlationID] {
			w.violate(truthful, "%s was sent, and its record is deleted", s.correlationID)
		}
		if s.record != nil && !s.record.deleted {
			w.checkOutcome(s)
		}
		if len(s.sends) == 0 {
			continue
		}
		w.checkSends(s)
		for _, other := range stories {
			if len(other.sends) > 0 && other.sends[0].step < s.sends[0].step {
				w.checkRepeat(other, s)
				w.checkOrder(other, s)
			}
		}
	}
	w.checkBudgets(stories)
	w.checkAmounts(stories)
	w.checkTurns()
	if held := w.slotsHeld(); held > 0 {
		w.violate(noSlotLeaks, "%d slots, counts or seats are left", held)
	}
	if left, buried := len(w.queue.Messages), len(w.deadLetters.Messages); left > 0 || buried < w.poisons {
		w.violate(tasksEnd, "%d messages are left, and %d of %d poisoned ones are dead letters", left, buried, w.poisons)
	}
	for _, m := range w.deadLetters.Messages {
		if _, err := operation.ParseMessage(m.Body); err == nil {
			w.violate(tasksEnd, "a sound message is a dead letter")
		}
	}
}

func (w *world) checkSends(s *story) {
	// A task is sent again after a 429, which says that the upstream did not start it.
	started := slices.DeleteFunc(slices.Clone(s.sends), func(sent *send) bool { return sent.deferred && s.action.background })
	if len(started) < len(s.sends) && len(started) > 0 {
		w.counts["tasks that ran after a 429"]++
	}
	switch n := len(started); {
	case s.action.write() && n > 1:
		w.violate(atMostOnce, "%s was sent %d times", s.correlationID, n)
	case n > maxReadAttempts:
		w.violate(tasksEnd, "the read %s was tried %d times", s.correlationID, n)
	}
	passedOn := s.failure == toolError && s.sends[0].redirected
	if s.refused() && !passedOn {
		w.violate(refusedStays, "%s was answered with %s, and sent", s.correlationID, s.failure)
	}
	if body := s.sends[0].body; s.action.write() && string(body) != s.arguments {
		w.violate(truthful, "%s arrived as %.100s", s.correlationID, body)
	}
	for _, sent := range s.sends {
		w.checkRights(s.request, sent)
		w.checkPolicy(s, sent)
	}
}

func (w *world) checkOutcome(s *story) {
	r := s.record
	w.counts["operations: "+string(r.State)]++
	if r.unfinished() || w.awaitsSweeper(r) || r.reported != "" && r.reported != r.State {
		w.violate(tasksEnd, "%s is left %s, and was reported as %q", r.ID, r.State, r.reported)
	}
	w.checkCancellation(s)
	w.checkUnsent(r)
	applied := w.applied(s.correlationID)
	didNothing := r.State == operation.Failed || r.State == operation.Cancelled || r.KeyFree
	// A read's redirect is handed back as its result.
	redirectedRead := !r.Write && len(s.sends) > 0 && s.sends[len(s.sends)-1].redirected
	if r.State == operation.Succeeded && !applied && !redirectedRead || r.Write && didNothing && applied {
		w.violate(truthful, "%s is %s, but applied is %t", r.ID, r.State, applied)
	}
}

// checkRepeat judges a second request for one intent that reached the upstream.
func (w *world) checkRepeat(first, second *story) {
	earlier, later := first.sends[len(first.sends)-1], second.sends[0]
	keyed := first.habit == sameKey && !first.action.ownKey
	held := first.holdable() && second.holdable() && earlier.address == later.address
	if first.intent != second.intent || !first.action.write() || !keyed && !held {
		return
	}
	w.counts["repeats that were due"]++
	switch r := first.record; {
	case r == nil || r.concluded == 0 || r.concluded > later.step:
		w.violate(atMostOnce, "%s was sent while the outcome of %s was open", second.correlationID, first.correlationID)
	case keyed && (earlier.applied || !r.KeyFree):
		w.violate(atMostOnce, "%s was sent under the key that %s had used", second.correlationID, first.correlationID)
	case earlier.applied && later.at.Sub(earlier.at) < r.DuplicateWindow-2*w.skew:
		w.violate(atMostOnce, "%s was sent %s after %s", second.correlationID, later.at.Sub(earlier.at), first.correlationID)
	}
}

// holdable reports whether the request is held when it is identical to an earlier one.
func (r *request) holdable() bool {
	return r.action.tool != "" && (r.habit == noKey || r.action.class == policy.Money)
}

// checkOrder judges two tasks, of which the first started first.
func (w *world) checkOrder(first, second *story) {
	if first.user != second.user || !first.action.background || !second.action.background || first.record == nil || second.record == nil {
		return
	}
	w.counts["pairs of tasks ordered"]++
	if acknowledged := second.record.acknowledged; acknowledged != 0 && acknowledged < max(first.began, first.record.approving) {
		w.violate(inOrder, "%s started before %s", first.record.ID, second.record.ID)
	}
}
