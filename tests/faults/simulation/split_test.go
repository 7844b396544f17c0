package simulation

import (
	"strings"
	"time"

	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/policy"
)

// sharedReads is a budget of the operator's for everyone's day, of which each read spends one.
const sharedReads policy.Budget = "shared_reads"

// drawSplitting has a third of the schedules split their shared budgets at the first few charges, where
// an installation waits for hundreds. Those are the address's, and everyone's reads and month.
func (w *world) drawSplitting() {
	w.splitting.Parts = 2 + w.IntN(3) // a throttled write splits a budget in any schedule
	if !w.chance(1.0 / 3) {
		return
	}
	w.splitting.Above = pick(w.scheduler, 1, 1, 2)
	w.setLimit(sharedReads, 3+w.splitting.Above)
	w.after(w.between(0, 5*time.Second), func() {
		if !w.calm {
			w.setLimit(sharedReads, 1+w.IntN(4))
			w.setLimit(paidMonth, 1+w.IntN(firstLimit(paidMonth)))
		}
	})
}

// observeParts counts what happens to the parts of split budgets.
func (w *world) observeParts(before, after dynamo.Item) {
	if key := after.String(dynamo.AttrPK); !strings.HasPrefix(key, "limit#") || homeOf(key) == key {
		return
	}
	switch added := after.Int("count") - before.Int("count"); {
	case added > 1:
		w.counts["split budgets: amounts charged"]++
	case added > 0:
		w.counts["split budgets: calls charged"]++
	case added < 0:
		w.counts["split budgets: give-backs"]++
	default:
		w.counts["split budgets: parts closed for a new plan"]++
	}
}

// homeOf returns the partition key of a counter item, given its own or that of one of its parts.
func homeOf(key string) string {
	hash, _, _ := strings.Cut(strings.TrimPrefix(key, "limit#"), "#")
	return "limit#" + hash
}
