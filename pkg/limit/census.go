package limit

import (
	"context"
	"slices"

	"github.com/weir/weir/pkg/platform/dynamo"
)

// census is what has been read of one budget's window.
type census struct {
	plan
	atHome int
	items  []dynamo.Item // of the parts, from the first; nil for one that has never been written
}

func censusOf(home dynamo.Item, countAttr string) (census, error) {
	p, err := planOf(home, countAttr)
	return census{plan: p, atHome: int(home.Int(countAttr))}, err
}

// takeCensus reads the parts that the home names, in one call. Without a plan there are none.
func (l *Limiter) takeCensus(ctx context.Context, key dynamo.Key, home dynamo.Item, countAttr string) (census, error) {
	s, err := censusOf(home, countAttr)
	if err != nil {
		return s, err
	}
	keys := make([]dynamo.Key, s.parts)
	for i := range keys {
		keys[i] = partKey(key, countAttr, i+1)
	}
	items, err := l.table.GetAll(ctx, keys)
	s.items = make([]dynamo.Item, s.parts)
	for _, item := range items {
		s.items[slices.Index(keys, item.Key())] = item
	}
	return s, err
}

func (s census) used() int {
	used := s.atHome
	for _, item := range s.items {
		used += int(item.Int(attrCount))
	}
	return used
}

func phaseOf(part dynamo.Item) int { return int(part.Int(attrPhase)) }

// roomIn returns what a part admits under the plan, or will once it is opened.
func (s census) roomIn(part int, item dynamo.Item) int {
	switch phase := phaseOf(item); {
	case phase < s.open():
		return s.share(part, s.atHome)
	case phase == s.open():
		return int(item.Int(attrRoom))
	default:
		return 0
	}
}

// evenAbove is how many charges each part must get for a new plan to be worth its writes.
const evenAbove = 16

// usableParts returns the parts in which to charge the budget, or none if it is time for a new plan.
func (s census) usableParts(b Budget) (usable []int) {
	if !s.serves(b) {
		return nil
	}
	for i, item := range s.items {
		if phaseOf(item) > s.open() {
			return nil // whoever began to close the parts may have died
		}
		if s.roomIn(i+1, item) >= b.cost() {
			usable = append(usable, i+1)
		}
	}
	chargesLeft := (s.level - s.used()) / b.cost()
	if len(usable) < s.parts && chargesLeft >= evenAbove*s.parts {
		return nil // or the last few parts would take all the load
	}
	return usable
}
