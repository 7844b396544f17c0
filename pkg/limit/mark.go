package limit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/weir/weir/pkg/platform/dynamo"
)

const (
	markPrefix = "_"
	// attrMarks counts an item's marks. Its prefix has memory note it as it does the budgets' counts.
	attrMarks = countPrefix + "_marks"
	// maxMarks and maxLabels together keep an item within the 1 KB that one write unit pays for.
	maxMarks = 12
	// fence is added to that count, so that the item is full whatever is dropped from it.
	fence = 2 * maxMarks

	// MarksKept is how long after its minute it is known whether a mark was set.
	MarksKept = 30 * 24 * time.Hour
	// spareDay keeps the item for longer, whatever the clocks say.
	spareDay = 24 * time.Hour
)

// Mark is a note in the item that counts one key's minute. It is set in the same write as a charge,
// and so tells others, at no further cost, that the work that it names was paid for and has begun.
type Mark struct {
	Key  string    // as a Budget's, but not one with a budget that is Spread
	At   time.Time // any time in the minute
	Name string    // unique; up to 35 letters and digits
}

func (m Mark) counter() *counter { return newCounter(Budget{Key: m.Key}, m.At) }

func (m Mark) attr() string { return markPrefix + m.Name }

// keeping makes the item last, and ordinary charges leave it so.
func (m Mark) keeping() dynamo.Attrs {
	expires := m.counter().end.Add(MarksKept + spareDay)
	return dynamo.Attrs{dynamo.AttrTTL: expires.Unix(), dynamo.AttrVersion: formatVersion}
}

// AllowMarked sets the mark and charges the budgets, if any are given, in one write. If its Decision
// is not Allowed it has done neither, and Allow decides: a budget may have no room or be counted in
// another item, or the item may be full or fenced. The write is never resent, so that such an answer
// is final. After an error it may have applied, or may yet.
func (l *Limiter) AllowMarked(ctx context.Context, m Mark, budgets ...Budget) (Decision, error) {
	counters, err := group(budgets, l.now())
	if err != nil {
		return Decision{}, err
	}
	c := m.counter()
	for _, charged := range slices.DeleteFunc(counters, (*counter).unlimited) {
		if charged.key != c.key {
			return Decision{}, nil
		}
		c = charged
	}
	seen := l.seen.window(c.key)
	if c.refusal(seen.count) != nil {
		return Decision{}, nil
	}
	dropped := l.ended.take(c.key)
	if int(seen.count(attrMarks))-len(dropped) >= maxMarks {
		return Decision{}, nil
	}

	ctx, cancel := context.WithTimeout(ctx, l.timeout)
	defer cancel()
	asked := l.seen.ask(l.now())
	item, err := l.table.UpdateOnce(ctx, c.key, m.change(c.change(seen.labels, l.splitting), dropped))
	if errors.Is(err, dynamo.ErrCondition) {
		item, err = l.table.Blocking(ctx, c.key, err)
		if err == nil { // otherwise Allow finds out for itself
			l.seen.learn(c.key, item, asked)
		}
		return Decision{}, nil
	}
	if err != nil {
		return Decision{}, fmt.Errorf("limit: %w", err)
	}
	l.seen.learn(c.key, item, asked)
	return Decision{Usage: c.usage(item.Int), decided: true}, nil
}

// change adds the mark to a charge, in place of those attributes of ended marks.
func (m Mark) change(charge dynamo.Change, dropped []string) dynamo.Change {
	charge.Default = nil
	maps.Copy(charge.Set, m.keeping())
	maps.Copy(charge.Set, markListing(m.counter().key))
	charge.Set[m.attr()] = true
	charge.Remove = append(charge.Remove, dropped...)
	charge.Add[attrMarks] = 1 - len(dropped)
	room := dynamo.Or(dynamo.Absent(attrMarks), dynamo.AtMost(attrMarks, maxMarks-1+len(dropped)))
	if charge.If != nil {
		room = dynamo.And(charge.If, room)
	}
	charge.If = room
	return charge
}

// Marked reports whether the mark is set. One that is not may be at any moment.
func (l *Limiter) Marked(ctx context.Context, m Mark) (bool, error) {
	item, err := l.table.Get(ctx, m.counter().key)
	if err != nil {
		return false, fmt.Errorf("limit: %w", err)
	}
	return item.Bool(m.attr()), nil
}

// Fence is Marked for good: the item takes no mark after it, though it still takes charges. Past
// MarksKept the item may have expired, and a mark then counts as set.
func (l *Limiter) Fence(ctx context.Context, m Mark) (set bool, err error) {
	c := m.counter()
	item, err := l.table.Update(ctx, c.key, dynamo.Change{Set: m.keeping(), Add: dynamo.Attrs{attrMarks: fence}})
	if err != nil {
		return false, fmt.Errorf("limit: %w", err)
	}
	return item.Bool(m.attr()) || l.now().After(c.end.Add(MarksKept)), nil
}

// EndMark lets the next mark that this Limiter sets in the same item take that one's place. Call it
// once, for a mark that was set, when nobody needs it any more. It makes no call.
func (l *Limiter) EndMark(m Mark) { l.ended.add(m.counter().key, m.attr()) }
