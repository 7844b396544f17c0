package simulation

import (
	"slices"
	"time"

	"github.com/weir/weir/pkg/core/budget"
	"github.com/weir/weir/pkg/policy"
)

const day = 24 * time.Hour

// counter is one owner's use of a budget in one window.
type counter struct {
	budget policy.Budget
	owner  string
	window time.Time
}

// checkBudgets counts what ran or was accepted, and not what the counters say. Limits change, so
// the requests of a counter must have an order in which each was within the limit that it knew.
func (w *world) checkBudgets(stories []*story) {
	var counters []counter
	limits := map[counter][]int{}
	for _, s := range stories {
		for _, name := range s.spent() {
			c, known := s.counter(name)
			if !known {
				continue
			}
			if limits[c] == nil {
				counters = append(counters, c)
			}
			limits[c] = append(limits[c], w.highestLimit(name, s.arrived.Add(-takesEffect), s.left))
		}
	}
	for _, c := range counters {
		slices.Sort(limits[c])
		for before, limit := range limits[c] {
			if before+1 == limit {
				w.counts["budgets used up: "+string(c.budget)]++
			} else if before >= limit {
				w.violate(exactBudgets, "%s of %q admitted more than %d", c.budget, c.owner, limit)
				break
			}
		}
		if c.budget == budget.MoneyDaily && limits[counter{c.budget, c.owner, c.window.Add(-day)}] != nil {
			w.counts["users who paid on both sides of midnight"]++
		}
	}
}

// spent returns the budgets that must have admitted a request, for it to get as far as it did.
func (s *story) spent() []policy.Budget {
	switch {
	case s.poll && s.status != "":
		return []policy.Budget{budget.Status}
	case s.poll:
		return nil
	case len(s.sends) > 0 && !s.action.write() && !s.onlyTurnedAway():
		return append(s.action.spends(), budget.IP, sharedReads)
	case len(s.sends) > 0 || s.record.wasTask() && !s.refused():
		return append(s.action.spends(), budget.IP)
	case s.answered && s.failure == "":
		return []policy.Budget{budget.IP}
	default:
		return nil
	}
}

// onlyTurnedAway reports a task that ended without its upstream ever starting it, and so may be given back.
func (s *story) onlyTurnedAway() bool {
	started := slices.ContainsFunc(s.sends, func(sent *send) bool { return !sent.deferred })
	return !started && s.record.wasTask()
}

// counter is not known for a request that began in one window and ended in another.
func (r *request) counter(name policy.Budget) (c counter, known bool) {
	length := time.Minute
	switch name {
	case budget.IP:
	case sharedReads:
		length = day
	case budget.MoneyDaily:
		c.owner, length = r.user, day
	case budget.Read, budget.Write, budget.Money:
		c.owner = r.user
	default:
		c.owner = r.credential.id
	}
	c.budget, c.window = name, r.clockBefore.Truncate(length)
	return c, r.clockAfter.Truncate(length).Equal(c.window)
}

// highestLimit returns the most that a budget allowed at any moment of a span.
func (w *world) highestLimit(name policy.Budget, from, to time.Time) int {
	highest := firstLimit(name)
	for _, change := range w.limitChanges {
		switch {
		case change.budget != name || change.at.After(to):
		case change.at.Before(from):
			highest = change.limit
		default:
			highest = max(highest, change.limit)
		}
	}
	return highest
}
