package simulation

import (
	"context"
	"slices"
	"time"

	"github.com/weir/weir/pkg/core/budget"
	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/limit"
	"github.com/weir/weir/pkg/policy"
)

// Every payment spends its amount of these two budgets of the operator's.
const (
	paidToday policy.Budget = "paid_today" // per user
	paidMonth policy.Budget = "paid_month" // for everyone

	amountBudgets = "budgets: {paid_today: {limit: 90, window: day}, paid_month: {limit: 130, window: month, per: everyone}, " +
		"bank_calls: {limit: 100, per: everyone}, shared_reads: {limit: 6, window: day, per: everyone}}\n"
	amountSpends = ", spends: {paid_today: {from: amount}, paid_month: {from: amount}}"
)

var amountCaps = []policy.Budget{paidToday, paidMonth}

// checkAmounts compares what the upstream has applied with each cap, and with what is still counted.
func (w *world) checkAmounts(stories []*story) {
	payments := slices.DeleteFunc(slices.Clone(stories), func(s *story) bool {
		return s.poll || s.action.class != policy.Money
	})
	applied, possible := 0, 0
	for _, s := range payments {
		if w.applied(s.correlationID) {
			applied += s.amount
		}
		if w.mayHaveApplied(s) {
			possible += s.amount
		}
	}
	for _, name := range amountCaps {
		w.checkCap(name, payments)
		counted := w.counted(name)
		if counted < applied {
			w.violate(amountsHold, "%s counts %d, but %d was applied", name, counted, applied)
		}
		if w.sound && counted != possible {
			w.violate(amountsHold, "%s counts %d without a fault, but %d may have been applied", name, counted, possible)
		}
	}
	if w.sound && possible > 0 {
		w.counts["schedules in which no amount may be wasted"]++
	}
}

// mayHaveApplied is what Weir can know of a payment, when only the upstream fails.
func (w *world) mayHaveApplied(s *story) bool {
	if s.record != nil && s.record.Settlement != nil {
		return s.record.Settlement.Applied
	}
	return w.applied(s.correlationID) || w.unclear[s.correlationID]
}

// checkCap wants an order in which each payment was within the limit that it knew. If there is one,
// then that by rising limits is one.
func (w *world) checkCap(name policy.Budget, payments []*story) {
	known := func(s *story) int { return w.highestLimit(name, s.arrived.Add(-takesEffect), s.left) }
	slices.SortStableFunc(payments, func(a, b *story) int { return known(a) - known(b) })
	sums := map[counter]int{}
	for _, s := range payments {
		c := amountCounter(name, s.user, s.clockBefore)
		if c != amountCounter(name, s.user, s.clockAfter) || !w.applied(s.correlationID) {
			continue
		}
		sums[c] += s.amount
		if sums[c] > known(s) {
			w.violate(amountsHold, "%d was applied under %s of %q, whose limit was %d", sums[c], name, c.owner, known(s))
		}
	}
	if name != paidMonth || len(sums) < 2 {
		return
	}
	w.counts["payments on both sides of a month's end"]++
	for c := range sums {
		if c.window.Month() == time.December {
			w.counts["payments on both sides of a year's end"]++
		}
	}
}

func amountCounter(name policy.Budget, user string, at time.Time) counter {
	if name == paidMonth {
		return counter{budget: name, window: time.Date(at.Year(), at.Month(), 1, 0, 0, 0, 0, time.UTC)}
	}
	return counter{budget: name, owner: user, window: at.Truncate(day)}
}

// counted adds up the budget's counters, of every owner and window.
func (w *world) counted(name policy.Budget) (sum int) {
	row, _ := budget.Find(firstEdition.policy().Sites[policy.MainSite], name)
	counters := map[limit.Budget]bool{}
	for _, user := range users {
		account := budget.Account{Site: policy.MainSite, User: user, UserID: identity.UserID(policy.MainSite, user)}
		counters[account.Counter(row, policy.MainSite)] = true
	}
	for counter := range counters {
		for _, past := range must(w.admin.Limiter.History(context.Background(), w.start.Add(-day), counter)) {
			sum += past.Used[0]
		}
	}
	return sum
}
