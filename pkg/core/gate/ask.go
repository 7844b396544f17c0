package gate

import (
	"slices"

	"github.com/weir/weir/pkg/core/budget"
	"github.com/weir/weir/pkg/core/catalog"
	"github.com/weir/weir/pkg/policy"
)

// ask is what a request wants, whoever asks. Its methods return changed copies.
type ask struct {
	// ordinary is what it spends whether or not it is accepted.
	ordinary []budget.Kind
	// accepted is what it spends instead if it is. Without that, it spends the ordinary.
	accepted []budget.Use

	needsCredential bool
	action          *catalog.Action // what the caller must have the right to
	declined        error           // why it will do nothing, even with that right

	// label is left with the caller's counts, to say that its idempotency key was used.
	label string
	// recorded says that it leaves a record, if it is accepted.
	recorded bool
	// part limits the charges to those of one round trip.
	part part
	// readAhead has its charge read again the facts that would soon be stale.
	readAhead bool
}

// part is how much of a plan is charged.
type part int

const (
	whole       part = iota
	nothing          // only stale facts are read again
	addressOnly      // the budgets that are decided before the credential
	minuteOnly       // the address's and the caller's own minute
)

func askFor(kinds ...budget.Kind) ask { return ask{ordinary: kinds} }

func (q ask) and(kinds ...budget.Kind) ask {
	q.ordinary = slices.Concat(q.ordinary, kinds)
	return q
}

func (q ask) only(p part) ask {
	q.part = p
	return q
}

func (q ask) declinedBecause(why error) ask {
	q.declined = why
	return q
}

// atOrdinaryPrice is for a request that is answered without new work: a replay, or a dry run.
func (q ask) atOrdinaryPrice() ask {
	q.accepted = nil
	q.label = ""
	return q
}

// toCall adds what a call spends once it is accepted. The stricter budget comes first, and so is the
// one that a refusal names.
func (q ask) toCall(door Door, action catalog.Action, cost int) ask {
	q.action = &action
	if i := slices.Index(q.ordinary, budget.ImmediateCall); i >= 0 && action.Background { // above its threshold
		q.ordinary = slices.Replace(slices.Clone(q.ordinary), i, i+1, budget.BackgroundCall)
	}
	if !action.Changes() {
		q.accepted = append(budget.Once(q.ordinary...), usesOf(action)...)
		return q
	}
	write := budget.Use{Kind: budget.ToolWrite, Amount: cost}
	others := q.ordinary
	if door == REST {
		write.Kind = budget.RESTWrite
		others = []budget.Kind{budget.Request} // a REST write is no read
	}
	changes := []budget.Use{write}
	if action.Class == policy.Money {
		write.Amount = 1
		changes = []budget.Use{{Kind: budget.MoneyAction, Amount: cost}, write}
	}
	q.accepted = slices.Concat(changes, budget.Once(others...), usesOf(action))
	return q
}
