package simulation

import (
	"slices"
	"time"

	"github.com/weir/weir/pkg/core/operation"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/wire/apierror"
)

// takesEffect is how long an instance may go by a right or a limit that has been changed.
const takesEffect = 5 * time.Second

// needs returns the rights that a request must have.
func (r *request) needs() []right { return r.needsAs(r.action.class) }

func (r *request) needsAs(class policy.Right) []right {
	needed := []right{
		{kind: rotatesKey, whose: r.credential.id},
		{kind: blocksUser, whose: r.user},
		{kind: takesCapability, whose: r.user, class: class},
	}
	if r.action.write() {
		needed = append(needed, right{kind: closesWrites})
	}
	return needed
}

// lossesBetween returns the times without one of these rights that reach into a span.
func (w *world) lossesBetween(rights []right, from, to time.Time) []*loss {
	return slices.DeleteFunc(slices.Clone(w.losses), func(l *loss) bool {
		return !slices.Contains(rights, l.right) || l.from.After(to) || !l.until.IsZero() && l.until.Before(from)
	})
}

// checkRights judges a call at the moment that it was handed to the network.
func (w *world) checkRights(r *request, s *send) {
	class := r.action.class
	if now := s.edition.actions[r.id]; now != nil && w.recordOf[r.correlationID].wasTask() {
		class = now.class // a task is judged by the policy as it then stands
	}
	for _, l := range w.lossesBetween(r.needsAs(class), s.handed, s.handed) {
		w.counts["calls sent just after the loss of a right"]++
		if late := s.handed.Sub(l.from); late > takesEffect {
			w.violate(rightsHold, "%s was sent %s after the operator's change (%s)", r.correlationID, late, l.kind)
		}
	}
}

// checkPolicy judges a call by the policy that admitted it, and by that of the process that sent it.
func (w *world) checkPolicy(s *story, sent *send) {
	admitted, now := s.action, sent.edition.actions[s.id]
	approved := s.record != nil && s.record.approving != 0
	switch {
	case now == nil || now.tool != admitted.tool:
		w.violate(policyHolds, "%s was sent although its tool is gone", s.correlationID)
	case sent.address != admitted.address() || sent.address != now.address():
		w.violate(policyHolds, "%s was meant for %s, and went to %s", s.correlationID, admitted.address(), sent.address)
	case (admitted.approval || now.approval) && !approved:
		w.violate(policyHolds, "%s was sent without approval", s.correlationID)
	case now.class != admitted.class && now.class != firstEdition.actions[s.id].class:
		w.violate(policyHolds, "%s was admitted as %s, and sent as %s", s.correlationID, admitted.class, now.class)
	}
}

// checkCancellation wants a cause for the end of a task that its caller was told would run.
func (w *world) checkCancellation(s *story) {
	r := s.record
	switch {
	case r.State != operation.Cancelled || !r.accepted || r.unwanted:
	case len(w.lossesBetween(s.needs(), s.arrived.Add(-takesEffect), r.ended)) > 0:
		w.counts["tasks cancelled for a lost right"]++
	case w.everChanged(s.id):
		w.counts["tasks cancelled for a changed tool"]++
	default:
		w.violate(tasksEnd, "%s was accepted, and then cancelled without a cause: %s", r.ID, r.Reason)
	}
}

// checkAnswer finds answers that no fault explains.
func (w *world) checkAnswer(r *request) {
	revoked := w.lacks(right{kind: rotatesKey, whose: r.credential.id})
	if r.failure == apierror.Internal || r.failure == apierror.Unauthorized && !revoked {
		w.violate(validCalls, "%s is answered with %s", r.correlationID, r.failure)
	}
	if r.polled != nil && r.polled.accepted && r.failure == apierror.NotFound {
		w.violate(tasksEnd, "%s is not shown to a key of its own user", r.polled.ID)
	}
}
