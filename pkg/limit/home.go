package limit

import (
	"context"
	"errors"

	"github.com/weir/weir/pkg/platform/dynamo"
)

func (l *Limiter) charge(ctx context.Context, c *counter) (Decision, error) {
	switch {
	case c.unlimited():
		return Decision{}, nil
	case c.apart:
		return l.chargeParts(ctx, c)
	default:
		return l.chargeHome(ctx, c)
	}
}

// chargeHome charges all of the counter's budgets in one write, unless it finds one of them split.
func (l *Limiter) chargeHome(ctx context.Context, c *counter) (Decision, error) {
	// It goes round again only where a refund made room between the refusal and the read of its cause.
	for {
		asked := l.seen.ask(l.now())
		item, err := l.table.Update(ctx, c.key, c.change(l.seen.window(c.key).labels, l.splitting))
		if err == nil {
			l.seen.learn(c.key, item, asked)
			l.splitIfBusy(ctx, c, item)
			return Decision{Usage: c.usage(item.Int)}, nil
		}
		if dynamo.IsThrottled(err) && l.noteThrottled(c) {
			return sideBySide(ctx, l.heat.separate(c), l.charge)
		}
		if !errors.Is(err, dynamo.ErrCondition) {
			return Decision{}, err
		}
		item, err = l.table.Blocking(ctx, c.key, err)
		if err != nil {
			return Decision{}, err
		}
		l.seen.learn(c.key, item, asked)
		if l.noteSplits(c, item) {
			return sideBySide(ctx, l.heat.separate(c), l.charge)
		}
		if refusal := c.refusal(item.Int); refusal != nil {
			return Decision{Refused: refusal}, nil
		}
	}
}

// noteThrottled reports whether any of the budgets can move to parts. Refused writes do not count
// towards a home's pace, so it can be throttled before it is found busy.
func (l *Limiter) noteThrottled(c *counter) (found bool) {
	for i, b := range c.budgets {
		if b.Spread && b.Limit != Unlimited {
			l.heat.noteBusy(c, c.attrs[i])
			found = true
		}
	}
	return found
}

// noteSplits reports whether any of the budgets is split.
func (l *Limiter) noteSplits(c *counter, home dynamo.Item) (found bool) {
	for i, b := range c.budgets {
		if b.Spread && isSplit(home, c.attrs[i]) {
			l.heat.noteSplit(c, c.attrs[i])
			found = true
		}
	}
	return found
}

// read takes one round trip, and another for each budget that is split.
func (l *Limiter) read(ctx context.Context, c *counter) (Decision, error) {
	asked := l.seen.ask(l.now())
	home, err := l.table.Get(ctx, c.key)
	if err != nil {
		return Decision{}, err
	}
	l.seen.learn(c.key, home, asked)
	counts := map[string]int64{}
	for i, attr := range c.attrs {
		counts[attr] = home.Int(attr)
		if !c.apart && !isSplit(home, attr) {
			continue
		}
		s, _, err := l.count(ctx, c.apartFor(i), home)
		if err != nil {
			return Decision{}, err
		}
		counts[attr] = int64(s.used())
	}
	count := func(attr string) int64 { return counts[attr] }
	return Decision{Usage: c.usage(count), Refused: c.refusal(count)}, nil
}
