package limit

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/platform/dynamo"
)

const (
	attrLabels = "labels"
	// maxLabels and maxMarks together keep an item within the 1 KB that one write unit pays for.
	maxLabels = 60
	// overflowLabel stands for those that did not fit.
	overflowLabel = "*"
)

// Past is the use of some budgets in one window.
type Past struct {
	Start time.Time
	Used  []int // in the order of the budgets asked for
}

// History returns the use of budgets that share one Key and Window, oldest first, for each window
// since that time in which the key was charged. Budget.Keep says how far back that can go.
func (l *Limiter) History(ctx context.Context, since time.Time, budgets ...Budget) ([]Past, error) {
	items, err := l.windowsSince(ctx, since, budgets)
	if err != nil {
		return nil, err
	}
	history := make([]Past, len(items))
	for i, item := range items {
		history[i].Start, err = time.Parse(windowLayout, item.String(dynamo.AttrSK))
		if err != nil {
			return nil, fmt.Errorf("limit: %w", err)
		}
		for _, b := range budgets {
			history[i].Used = append(history[i].Used, int(item.Int(attribute(b))))
		}
	}
	for i, b := range budgets {
		inParts, err := l.inPartsByWindow(ctx, items, attribute(b))
		if err != nil {
			return nil, fmt.Errorf("limit: %w", err)
		}
		for at, item := range items {
			history[at].Used[i] += inParts[item.String(dynamo.AttrSK)]
		}
	}
	return history, nil
}

// inPartsByWindow adds up a budget's parts for those of the windows that are split, in one round trip.
func (l *Limiter) inPartsByWindow(ctx context.Context, homes []dynamo.Item, countAttr string) (map[string]int, error) {
	parts := 0
	for _, home := range homes {
		p, err := planOf(home, countAttr)
		if err != nil {
			return nil, err
		}
		parts = max(parts, p.parts)
	}
	ctx, cancel := context.WithTimeout(ctx, l.timeout)
	defer cancel()
	found := make([][]dynamo.Item, parts)
	var queries errgroup.Group
	for i := range found {
		first := partKey(dynamo.Key{PK: homes[0].String(dynamo.AttrPK), SK: homes[0].String(dynamo.AttrSK)}, countAttr, i+1)
		queries.Go(func() (err error) {
			found[i], err = l.table.Query(ctx, dynamo.Query{Partition: first.PK, From: first.SK})
			return err
		})
	}
	err := queries.Wait()
	sums := map[string]int{}
	for _, item := range slices.Concat(found...) {
		sums[item.String(dynamo.AttrSK)] += int(item.Int(attrCount))
	}
	return sums, err
}

// Labels returns the labels that admitted requests have left under the budget's Key and Window
// since that time, in one query. A window takes about sixty; complete is false if one had more.
func (l *Limiter) Labels(ctx context.Context, since time.Time, b Budget) (labels []string, complete bool, err error) {
	items, err := l.windowsSince(ctx, since, []Budget{b})
	if err != nil {
		return nil, false, err
	}
	for _, item := range items {
		labels = append(labels, item.Set(attrLabels)...)
	}
	all := len(labels)
	labels = slices.DeleteFunc(labels, func(label string) bool { return label == overflowLabel })
	return labels, len(labels) == all, nil
}

func (l *Limiter) windowsSince(ctx context.Context, since time.Time, budgets []Budget) ([]dynamo.Item, error) {
	counters, err := group(budgets, since)
	if err != nil {
		return nil, err
	}
	if len(counters) != 1 {
		return nil, fmt.Errorf("limit: History reads one key and window, not %d", len(counters))
	}
	ctx, cancel := context.WithTimeout(ctx, l.timeout)
	defer cancel()
	first := counters[0].key
	items, err := l.table.Query(ctx, dynamo.Query{Partition: first.PK, From: first.SK})
	if err != nil {
		return nil, fmt.Errorf("limit: %w", err)
	}
	return items, nil
}

// labels returns what a charge adds to a window that is known to hold that many already.
func (c *counter) labels(seen int) (labels []string) {
	for _, b := range c.budgets {
		if b.Label != "" && !b.Spread && !slices.Contains(labels, b.Label) {
			labels = append(labels, b.Label)
		}
	}
	if len(labels) > 0 && seen >= maxLabels {
		return []string{overflowLabel}
	}
	return labels
}
