package gate

import (
	"cmp"
	"math"
	"slices"

	"github.com/weir/weir/pkg/core/budget"
	"github.com/weir/weir/pkg/core/catalog"
	"github.com/weir/weir/pkg/limit"
	"github.com/weir/weir/pkg/wire/apierror"
)

// plan is what a request pays, and why it then does nothing, if it does nothing.
type plan struct {
	denial  error
	charges []limit.Budget // the address's first
}

// makePlan decides on a request. It is a pure function.
func makePlan(f facts, q ask) plan {
	if denial := unauthenticated(f, q); denial != nil {
		// It spends the address's budgets alone, and a poll is then an ordinary request.
		kinds := slices.DeleteFunc(slices.Clone(q.ordinary), func(k budget.Kind) bool {
			return k == budget.Poll || k == budget.Request
		})
		uses := budget.Once(append([]budget.Kind{budget.Request}, kinds...)...)
		return plan{denial: denial, charges: priceOf(f, uses, addressOnly)}
	}
	ordinary := budget.Once(q.ordinary...)
	if q.part == nothing || q.part == addressOnly {
		return plan{charges: priceOf(f, ordinary, q.part)}
	}
	denial := cmp.Or(forbidden(f, q.action), q.declined)
	if denial == nil && q.accepted != nil {
		if onlyAsPublic(f.caller, *q.action) {
			q.accepted = changesAsAnonymous(q)
		}
		denial = tooLarge(*q.action, priceOf(f, q.accepted, whole))
	}
	if denial != nil || q.accepted == nil {
		return plan{denial: denial, charges: priceOf(f, ordinary, q.part)}
	}
	charges := labelled(priceOf(f, q.accepted, q.part), q.label)
	if q.recorded && f.caller != nil {
		countEvenIfOff(charges, f.account().Key())
	}
	return plan{charges: charges}
}

func unauthenticated(f facts, q ask) error {
	if q.needsCredential && !f.presented {
		return apierror.New(apierror.Unauthorized,
			`This needs a credential: send an API key or access token as "Authorization: Bearer …"`)
	}
	return f.rejected
}

// priceOf returns the charges for the uses on every site that applies.
func priceOf(f facts, uses []budget.Use, p part) []limit.Budget {
	if p == nothing {
		return nil
	}
	account := f.account()
	var address, minute, others []limit.Budget
	for _, site := range f.sites {
		for _, charge := range f.priceOn(site, uses) {
			switch {
			case f.exemptFrom(charge):
			case budget.BeforeCredential(charge):
				address = append(address, charge)
			case charge.Key == account.Key() && charge.Window == 0:
				minute = append(minute, charge)
			default:
				others = append(others, charge)
			}
		}
	}
	// Two items cannot be charged all or nothing, so one gives its charge back when the other refuses.
	// Where the operator has budgets, another request may do that to this one's items.
	several := slices.ContainsFunc(others, func(b limit.Budget) bool { return b.Limit != limit.Unlimited })
	if several || slices.ContainsFunc(f.sites, func(s siteFacts) bool { return len(f.policy.Sites[s.name].Budgets) > 0 }) {
		makeRefundable(minute)
		makeRefundable(others)
	}
	switch p {
	case addressOnly:
		return address
	case minuteOnly:
		return slices.Concat(address, minute)
	default:
		return slices.Concat(address, minute, others)
	}
}

func makeRefundable(charges []limit.Budget) {
	for i := range charges {
		charges[i].Refundable = true
	}
}

// countEvenIfOff has a write pass through its caller's minute, whatever its limits. Storage then throttles
// that one caller's flood before its records fill the site's indexes, which would throttle everyone.
func countEvenIfOff(charges []limit.Budget, key string) {
	inMinute := func(b limit.Budget) bool { return b.Key == key && b.Window == 0 }
	counted := slices.ContainsFunc(charges, func(b limit.Budget) bool { return inMinute(b) && b.Limit != limit.Unlimited })
	if i := slices.IndexFunc(charges, inMinute); i >= 0 && !counted {
		charges[i].Limit = math.MaxInt
		charges[i].Shadow = true
	}
}

// labelled leaves the label with the caller's minute.
func labelled(charges []limit.Budget, label string) []limit.Budget {
	i := slices.IndexFunc(charges, func(b limit.Budget) bool { return !budget.BeforeCredential(b) })
	if i >= 0 {
		charges[i].Label = label
	}
	return charges
}

// tooLarge reports a call that no amount of waiting would admit. A single use of a budget of zero is
// an ordinary refusal.
func tooLarge(action catalog.Action, charges []limit.Budget) error {
	for _, b := range charges {
		if b.Limit == limit.Unlimited || b.Shadow || b.Cost <= b.Limit {
			continue
		}
		spend, own := spendOf(action, b)
		switch {
		case own && (spend.Amount > spend.Fixed || spend.Amount > 1):
			return apierror.New(apierror.Unprocessable,
				"This call would spend %d of the %s budget, but the whole of that is %d.", b.Cost, b.Name, b.Limit)
		case b.Cost > 1:
			return apierror.New(apierror.Unprocessable,
				"This batch has %d elements, but the whole %s budget is %d. Split it into smaller batches.",
				b.Cost, b.Name, b.Limit)
		}
	}
	return nil
}
