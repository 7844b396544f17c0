package limit

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/platform/dynamo"
)

// attempt is a charge to one part, unless the budget has no room in any.
type attempt struct {
	part    int
	change  dynamo.Change
	refusal *Usage
}

// chargeParts charges a counter that is apart. As a rule the first part that it tries has room.
func (l *Limiter) chargeParts(ctx context.Context, c *counter) (Decision, error) {
	next := c.take(1 + l.heat.turn(c, l.splitting.Parts))
	for next.refusal == nil {
		item, err := l.table.Update(ctx, c.partKey(next.part), next.change)
		if err == nil {
			return l.admitted(c, next.part, item), nil
		}
		if !errors.Is(err, dynamo.ErrCondition) {
			return Decision{}, err
		}
		next, err = l.afterMiss(ctx, c, next.part, err)
		if err != nil {
			return Decision{}, err
		}
	}
	return Decision{Refused: next.refusal}, nil
}

// admitted takes the other parts to be as full as this one.
func (l *Limiter) admitted(c *counter, part int, item dynamo.Item) Decision {
	if paceOf(item, c.now)*l.splitting.Parts >= l.splitting.Above {
		l.heat.noteBusy(c, c.attrs[0])
	}
	used := int(item.Int(attrLevel) - item.Int(attrWidth)*item.Int(attrRoom))
	b := c.budgets[0]
	usage := Usage{Budget: b, Used: max(used, b.cost()), Reset: c.reset, Start: c.start, Split: true, Part: part}
	return Decision{Usage: []Usage{usage}}
}

// afterMiss finds out why a part has not taken a charge. Often it has only to be opened.
func (l *Limiter) afterMiss(ctx context.Context, c *counter, part int, failure error) (attempt, error) {
	var missed dynamo.Item
	var reading errgroup.Group
	reading.Go(func() (err error) {
		missed, err = l.table.Blocking(ctx, c.partKey(part), failure)
		return err
	})
	home, err := l.table.Get(ctx, c.key)
	if err := errors.Join(err, reading.Wait()); err != nil {
		return attempt{}, err
	}
	b := c.budgets[0]
	for {
		s, err := censusOf(home, c.attrs[0])
		if err != nil {
			return attempt{}, err
		}
		if s.serves(b) && s.roomIn(part, missed) >= b.cost() {
			return c.attemptAt(s, part, missed), nil
		}
		s, refusal, err := l.count(ctx, c, home)
		if err != nil || refusal != nil {
			return attempt{refusal: refusal}, err
		}
		if usable := s.usableParts(b); len(usable) > 0 {
			part = usable[l.heat.turn(c, len(usable))]
			return c.attemptAt(s, part, s.items[part-1]), nil
		}
		home, err = l.replan(ctx, c, s)
		if err != nil {
			return attempt{}, err
		}
	}
}

// count takes the census of a counter that is apart, and remembers its use.
func (l *Limiter) count(ctx context.Context, c *counter, home dynamo.Item) (census, *Usage, error) {
	asked := l.seen.ask(l.now())
	s, err := l.takeCensus(ctx, c.key, home, c.attrs[0])
	if err != nil {
		return s, nil, err
	}
	if s.number > 0 {
		l.heat.noteSplit(c, c.attrs[0])
	}
	l.seen.learnCount(c.memoryKey(), c.attrs[0], s.used(), asked)
	return s, c.refusal(func(string) int64 { return int64(s.used()) }), nil
}

func (c *counter) partKey(part int) dynamo.Key { return partKey(c.key, c.attrs[0], part) }

func (c *counter) attemptAt(s census, part int, item dynamo.Item) attempt {
	if phaseOf(item) < s.open() {
		return c.openAndTake(s, part)
	}
	return c.take(part)
}

func (c *counter) take(part int) attempt {
	b := c.budgets[0]
	open := dynamo.Present(attrLevel)
	if b.enforced() {
		open = dynamo.AtMost(attrLevel, b.Limit)
	}
	change := dynamo.Change{
		Add: dynamo.Attrs{attrCount: b.cost(), attrRoom: -b.cost()},
		If:  dynamo.And(open, dynamo.Above(attrRoom, b.cost()-1)),
	}
	countPace(&change, c.now)
	return attempt{part: part, change: change}
}

func (c *counter) openAndTake(s census, part int) attempt {
	cost := c.budgets[0].cost()
	change := c.toPhase(s.open())
	change.Set[attrLevel] = s.level
	change.Set[attrWidth] = s.width
	change.Set[attrRoom] = s.share(part, s.atHome) - cost
	change.Add = dynamo.Attrs{attrCount: cost}
	return attempt{part: part, change: change}
}

// toPhase moves a part on to a phase that it has not reached.
func (c *counter) toPhase(phase int) dynamo.Change {
	set := c.upkeep()
	set[attrPhase] = phase
	return dynamo.Change{Set: set, If: dynamo.Or(dynamo.Absent(attrPhase), dynamo.AtMost(attrPhase, phase-1))}
}
