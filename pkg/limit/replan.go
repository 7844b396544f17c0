package limit

import (
	"context"
	"errors"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/platform/dynamo"
)

// splitEvery keeps all but a few of the charges that find their home busy from splitting it too.
const splitEvery = 16

// splitIfBusy follows a charge that the home has admitted. If it fails, a later charge tries again.
func (l *Limiter) splitIfBusy(ctx context.Context, c *counter, home dynamo.Item) {
	beyond := paceOf(home, c.now) - l.splitting.Above
	if beyond < 0 || beyond%splitEvery != 0 {
		return
	}
	for i, attr := range c.attrs {
		used := int(home.Int(attr))
		if l.splitting.isWorthIt(c.budgets[i], used) {
			l.heat.noteBusy(c, attr)
			_, _ = l.replan(ctx, c.apartFor(i), census{atHome: used})
		}
	}
}

// isWorthIt reports whether the budget has enough left to get its key throttled.
func (s Splitting) isWorthIt(b Budget, used int) bool {
	if !b.Spread || b.Limit == Unlimited {
		return false
	}
	return b.Shadow || (b.Limit-used)/b.cost() > 2*s.Above
}

// replan stores the plan that follows the census's, and returns the home as it then stands. Another
// process may have stored its own plan first.
func (l *Limiter) replan(ctx context.Context, c *counter, s census) (dynamo.Item, error) {
	if err := l.closeParts(ctx, c, s); err != nil {
		return nil, err
	}
	attr := planAttribute(c.attrs[0])
	change := dynamo.Change{Set: c.upkeep(), If: dynamo.Equal(attr, s.String())}
	if s.number == 0 {
		s.parts = l.splitting.Parts
		change.If = dynamo.Absent(attr)
	}
	change.Set[attr] = s.next(c.budgets[0], s.atHome, s.used()-s.atHome).String()
	maps.Copy(change.Set, c.listing())
	home, err := l.table.Update(ctx, c.key, change)
	if errors.Is(err, dynamo.ErrCondition) {
		return l.table.Blocking(ctx, c.key, err)
	}
	return home, err
}

// closeParts leaves in the census each part's last count under its plan. A part that has gone on to
// a later plan has none, but then the home has gone on too, and will take no plan from this census.
func (l *Limiter) closeParts(ctx context.Context, c *counter, s census) error {
	if slices.ContainsFunc(s.items, func(item dynamo.Item) bool { return phaseOf(item) > s.closed() }) {
		return nil
	}
	change := c.toPhase(s.closed())
	change.Remove = []string{attrLevel}
	var writes errgroup.Group
	for i, item := range s.items {
		if phaseOf(item) == s.closed() {
			continue
		}
		writes.Go(func() (err error) {
			s.items[i], err = l.table.Update(ctx, c.partKey(i+1), change)
			if errors.Is(err, dynamo.ErrCondition) {
				s.items[i], err = l.table.Blocking(ctx, c.partKey(i+1), err)
			}
			return err
		})
	}
	return writes.Wait()
}
