package limit

import (
	"context"
	"errors"
	"slices"

	"github.com/weir/weir/pkg/platform/dynamo"
)

// Refund gives back what Allow charged, to the window that it was charged in. Pass the Usage of an
// admitted Decision, or a part of it, and only once: a second refund would admit too much. For the
// same reason a refund is never resent, so after an error it may have been lost, and must stay so.
func (l *Limiter) Refund(ctx context.Context, spent ...Usage) error {
	var counters []*counter
	for _, usage := range spent {
		own := newCounter(usage.Budget, usage.Start)
		own.add(usage.Budget, attribute(usage.Budget))
		own.part = usage.Part
		own.apart = usage.Part > 0
		i := slices.IndexFunc(counters, func(c *counter) bool { return c.key == own.key && !c.apart })
		if i < 0 || own.apart {
			counters = append(counters, own)
		} else {
			counters[i].add(usage.Budget, own.attrs[0])
		}
	}
	ctx, cancel := context.WithTimeout(ctx, l.timeout)
	defer cancel()
	_, err := each(ctx, counters, l.refund)
	return err
}

func (l *Limiter) refund(ctx context.Context, c *counter) (Decision, error) {
	key := c.key
	change := dynamo.Change{Add: dynamo.Attrs{}}
	var charged []dynamo.Condition
	for i, b := range c.budgets {
		attr := c.attrs[i]
		if c.apart {
			key = c.partKey(c.part)
			attr = attrCount
			change.Add[attrRoom] = b.cost()
		}
		change.Add[attr] = -b.cost()
		charged = append(charged, dynamo.Above(attr, b.cost()-1))
	}
	change.If = dynamo.And(charged...)
	_, err := l.table.UpdateOnce(ctx, key, change)
	l.seen.forget(c.key)
	for i := range c.budgets {
		l.seen.forget(c.apartFor(i).memoryKey())
	}
	if errors.Is(err, dynamo.ErrCondition) {
		return Decision{}, nil // the window has expired
	}
	return Decision{}, err
}
