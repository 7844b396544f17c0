package limit

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/platform/dynamo"
)

const (
	// listShards spreads the first charges of a new window, which each write the index, over its
	// partitions. Later charges change nothing there, and cost nothing.
	listShards      = "abcdefghijklmnopqrstuvwxyz234567"
	parallelBatches = 8
)

func listPartition(b Budget, shard byte) string {
	return dynamo.Join("limit", strconv.Itoa(int(b.window().Seconds())), string(shard))
}

// listing returns the attributes that put the counter's item into the index, if it has an Owner.
func (c *counter) listing() dynamo.Attrs {
	i := slices.IndexFunc(c.budgets, func(b Budget) bool { return b.Owner != "" })
	if i < 0 {
		return nil
	}
	return dynamo.Attrs{
		string(dynamo.ByCaller): listPartition(c.budgets[i], c.key.PK[len(c.key.PK)-1]),
		dynamo.AttrAt:           c.key.SK + c.key.PK,
		dynamo.AttrEntry:        c.budgets[i].Owner,
	}
}

// Owned is one owner's use of a budget in one window.
type Owned struct {
	Owner string
	Start time.Time
	Used  int
}

// Owners returns each use of the budget's Name, Scope and Window under a key that has an Owner, for
// the windows that hold those two times and all between. They are ordered by window and owner.
//
// It needs the index "by_caller", with the string keys "by_caller" and "at", which projects "entry".
// An owner's first charge of a window shows once the index has it; the counts themselves are exact.
func (l *Limiter) Owners(ctx context.Context, b Budget, from, to time.Time) ([]Owned, error) {
	listed, err := l.listed(ctx, b, from, to)
	if err != nil {
		return nil, fmt.Errorf("limit: %w", err)
	}
	batches := slices.Collect(slices.Chunk(listed, dynamo.MaxBatch))
	found := make([][]Owned, len(batches))
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(parallelBatches)
	for i, batch := range batches {
		reads.Go(func() (err error) {
			found[i], err = l.usesOf(ctx, b, batch)
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, fmt.Errorf("limit: %w", err)
	}
	owned := slices.Concat(found...)
	owned = slices.DeleteFunc(owned, func(o Owned) bool { return o.Used == 0 })
	slices.SortFunc(owned, func(x, y Owned) int {
		return cmp.Or(x.Start.Compare(y.Start), strings.Compare(x.Owner, y.Owner))
	})
	return owned, nil
}

// usesOf reads the counters of those entries of the index.
func (l *Limiter) usesOf(ctx context.Context, b Budget, listed []dynamo.Item) ([]Owned, error) {
	owners := map[dynamo.Key]string{}
	for _, entry := range listed {
		owners[entry.Key()] = entry.String(dynamo.AttrEntry)
	}
	items, err := l.table.GetAll(ctx, slices.Collect(maps.Keys(owners)))
	if err != nil {
		return nil, err
	}
	uses := make([]Owned, len(items))
	for i, item := range items {
		key := item.Key()
		counted, err := l.takeCensus(ctx, key, item, attribute(b))
		if err != nil {
			return nil, err
		}
		start, err := time.Parse(windowLayout, key.SK)
		if err != nil {
			return nil, err
		}
		uses[i] = Owned{Owner: owners[key], Start: start, Used: counted.used()}
	}
	return uses, nil
}

func (l *Limiter) listed(ctx context.Context, b Budget, from, to time.Time) ([]dynamo.Item, error) {
	const afterEveryKey = "~"
	first, _ := b.bounds(from)
	last, _ := b.bounds(to)
	shards := make([][]dynamo.Item, len(listShards))
	var queries errgroup.Group
	for i := range shards {
		queries.Go(func() (err error) {
			shards[i], err = l.table.Query(ctx, dynamo.Query{
				Index: dynamo.ByCaller, Partition: listPartition(b, listShards[i]),
				From: first.Format(windowLayout), To: last.Format(windowLayout) + afterEveryKey,
			})
			return err
		})
	}
	err := queries.Wait()
	return slices.Concat(shards...), err
}
