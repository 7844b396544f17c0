package limit

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/weir/weir/pkg/platform/dynamo"
)

const (
	formatVersion = 1
	countPrefix   = "b"
	// keptAfterWindow leaves History the last hour.
	keptAfterWindow = 65 * time.Minute
	windowLayout    = "20060102T150405Z"
)

// counter is the item that holds one key's counts for one window, and the budgets charged to it.
type counter struct {
	key     dynamo.Key
	start   time.Time
	end     time.Time
	reset   int
	budgets []Budget
	attrs   []string
	now     time.Time
	// apart says that it has one budget, which is charged in its parts.
	apart bool
	part  int // the one that a refund goes to
}

func partition(b Budget) string {
	// Hashed, so that a key of any length fits, and one that is a secret is not stored.
	return "limit#" + dynamo.Hash(b.Key, strconv.Itoa(int(b.window().Seconds())))[:26]
}

func attribute(b Budget) string { return countPrefix + dynamo.Hash(b.Name, b.Scope)[:12] }

func (b Budget) validate() error {
	switch {
	case b.Limit < Unlimited:
		return fmt.Errorf("limit: budget %q has the limit %d; use 0 or more, or Unlimited", b.Name, b.Limit)
	case b.Cost < 0:
		return fmt.Errorf("limit: budget %q has a negative cost; use Refund to give a charge back", b.Name)
	case b.Window != Month && (b.Window < 0 || b.Window%time.Second != 0):
		return fmt.Errorf("limit: budget %q has the window %s; use whole seconds, or Month", b.Name, b.Window)
	}
	return nil
}

func group(budgets []Budget, now time.Time) ([]*counter, error) {
	var counters []*counter
	for _, b := range budgets {
		if err := b.validate(); err != nil {
			return nil, err
		}
		i := slices.IndexFunc(counters, func(c *counter) bool { return c.budgets[0].sharesItemWith(b) })
		if i < 0 {
			i = len(counters)
			counters = append(counters, newCounter(b, now))
		}
		c := counters[i]
		attr := attribute(b)
		if slices.Contains(c.attrs, attr) {
			return nil, fmt.Errorf("limit: budget %q is given twice for one key; give it once, with a Cost", b.Name)
		}
		c.add(b, attr)
	}
	return counters, nil
}

func newCounter(b Budget, now time.Time) *counter {
	start, end := b.bounds(now)
	return &counter{
		key:   dynamo.Key{PK: partition(b), SK: start.Format(windowLayout)},
		start: start,
		end:   end,
		reset: int(end.Unix() - now.Unix()),
		now:   now,
	}
}

func (c *counter) add(b Budget, attr string) {
	c.budgets = append(c.budgets, b)
	c.attrs = append(c.attrs, attr)
}

// emptied returns a counter of the same item, with no budgets yet.
func (c *counter) emptied() *counter {
	return &counter{key: c.key, start: c.start, end: c.end, reset: c.reset, now: c.now}
}

func (c *counter) apartFor(i int) *counter {
	own := c.emptied()
	own.add(c.budgets[i], c.attrs[i])
	own.apart = true
	return own
}

// memoryKey keeps the use of a split budget apart from its home's count, which is only some of it.
func (c *counter) memoryKey() dynamo.Key {
	if c.apart {
		return c.partKey(0)
	}
	return c.key
}

// unlimited reports whether nothing would ever read the counts, so that no write is needed.
func (c *counter) unlimited() bool {
	return !slices.ContainsFunc(c.budgets, func(b Budget) bool { return b.Limit != Unlimited })
}

// upkeep returns what every item of the window holds.
func (c *counter) upkeep() dynamo.Attrs {
	keep := keptAfterWindow
	for _, b := range c.budgets {
		keep = max(keep, b.Keep)
	}
	return dynamo.Attrs{dynamo.AttrTTL: c.end.Add(keep).Unix(), dynamo.AttrVersion: formatVersion}
}

// change assumes that no cost is above its whole limit, which refusal has ruled out.
func (c *counter) change(labelsSeen int, splitting Splitting) dynamo.Change {
	change := dynamo.Change{Set: c.upkeep(), Add: dynamo.Attrs{}}
	if slices.ContainsFunc(c.budgets, func(b Budget) bool { return splitting.isWorthIt(b, 0) }) {
		countPace(&change, c.now)
	}
	if c.end.Sub(c.start) == time.Minute { // a Mark may have asked for longer
		change.Default = dynamo.Attrs{dynamo.AttrTTL: change.Set[dynamo.AttrTTL]}
		delete(change.Set, dynamo.AttrTTL)
	}
	if labels := c.labels(labelsSeen); len(labels) > 0 {
		change.Add[attrLabels] = labels
	}
	maps.Copy(change.Set, c.listing())
	var room []dynamo.Condition
	for i, b := range c.budgets {
		change.Add[c.attrs[i]] = b.cost()
		if b.enforced() {
			room = append(room, dynamo.Or(dynamo.Absent(c.attrs[i]), dynamo.AtMost(c.attrs[i], b.Limit-b.cost())))
		}
		if b.Spread {
			room = append(room, dynamo.Absent(planAttribute(c.attrs[i])))
		}
	}
	if len(room) > 0 {
		change.If = dynamo.And(room...)
	}
	return change
}

func (c *counter) usage(count func(attr string) int64) []Usage {
	usage := make([]Usage, len(c.budgets))
	for i, b := range c.budgets {
		usage[i] = Usage{Budget: b, Used: int(count(c.attrs[i])), Reset: c.reset, Start: c.start}
	}
	return usage
}

// refusal returns the first budget that has no room at those counts.
func (c *counter) refusal(count func(attr string) int64) *Usage {
	for i, b := range c.budgets {
		if used := int(count(c.attrs[i])); b.enforced() && b.cost() > b.Limit-used {
			return &Usage{Budget: b, Used: used, Reset: c.reset, Start: c.start, Split: c.apart}
		}
	}
	return nil
}
