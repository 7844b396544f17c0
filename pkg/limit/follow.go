package limit

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/platform/dynamo"
)

const (
	// markShards spreads the first marks of a minute, which each write the index, over its partitions.
	// Later marks change nothing there, and cost nothing.
	markShards = 4
	// followPage bounds memory: each pass holds a page of every shard at once.
	followPage = 2 * dynamo.MaxBatch
	// listedWidth is how much of an item's hash tells it from the others of its minute.
	listedWidth = 12
)

// followedKey is the item that holds how far each pass has followed the marks of each of those partitions.
var followedKey = dynamo.Key{PK: "marks#followed"}

func markPartition(shard int) string { return fmt.Sprint("limit#marks#", shard) }

// markListing returns the attributes that put an item with marks into the index.
func markListing(key dynamo.Key) dynamo.Attrs {
	tail := key.PK[len(key.PK)-listedWidth:]
	shard := strings.IndexByte(listShards, tail[0]) % markShards
	return dynamo.Attrs{string(dynamo.ByOutcome): markPartition(shard), dynamo.AttrAt: key.SK + tail}
}

// FollowMarks makes one pass for each of the times. It hands visit the names of the marks that are
// left in the minutes that had ended by then, in batches, several at a time. A pass goes on from where
// it last stopped in any process, so it repeats a batch only if visit failed, or if two calls overlap.
//
// It needs the index "by_outcome", with the string keys "by_outcome" and "at". A pass misses a mark
// that is set or indexed after it has been there, so leave time for both, or add a later pass.
func (l *Limiter) FollowMarks(ctx context.Context, passes []time.Time, visit func(names []string) error) error {
	latest := slices.MaxFunc(passes, time.Time.Compare)
	lasts := make([]string, markShards)
	var followed dynamo.Item
	// Each shard's last entry is read beside the progress, so that finding nothing new takes one round trip.
	var reads errgroup.Group
	reads.Go(func() (err error) {
		followed, err = l.table.Get(ctx, followedKey)
		return err
	})
	for shard := range markShards {
		reads.Go(func() (err error) {
			lasts[shard], err = l.lastListed(ctx, marksUntil(shard, latest))
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return fmt.Errorf("limit: %w", err)
	}
	var shards errgroup.Group
	for pass, ended := range passes {
		for shard, last := range lasts {
			progressAttr := fmt.Sprintf("pass%d_shard%d", pass, shard)
			page := marksUntil(shard, ended)
			page.After = followed.String(progressAttr)
			if last > page.After {
				shards.Go(func() error { return l.follow(ctx, page, progressAttr, visit) })
			}
		}
	}
	if err := shards.Wait(); err != nil {
		return fmt.Errorf("limit: follow marks: %w", err)
	}
	return nil
}

// marksUntil lists a shard's items of the minutes that had ended by then.
func marksUntil(shard int, ended time.Time) dynamo.Query {
	open, _ := Budget{}.bounds(ended)
	return dynamo.Query{
		Index: dynamo.ByOutcome, Partition: markPartition(shard), Limit: followPage, To: open.Format(windowLayout),
	}
}

// lastListed returns the sort key at which the query ends, or "" if it finds nothing.
func (l *Limiter) lastListed(ctx context.Context, query dynamo.Query) (string, error) {
	query.Descending = true
	query.Limit = 1
	listed, err := l.table.Query(ctx, query)
	if len(listed) == 0 {
		return "", err
	}
	return listed[0].String(dynamo.AttrAt), nil
}

// follow goes through one partition of the index, from that page on.
func (l *Limiter) follow(
	ctx context.Context, page dynamo.Query, progressAttr string, visit func(names []string) error,
) error {
	for {
		listed, err := l.table.Query(ctx, page)
		if err != nil || len(listed) == 0 {
			return err
		}
		names, err := l.marksOf(ctx, listed)
		if err != nil {
			return err
		}
		if err := visit(names); err != nil {
			return err
		}
		page.After = listed[len(listed)-1].String(dynamo.AttrAt)
		progress := dynamo.Attrs{dynamo.AttrVersion: formatVersion, progressAttr: page.After}
		_, err = l.table.Update(ctx, followedKey, dynamo.Change{Set: progress})
		if err != nil || len(listed) < page.Limit {
			return err
		}
	}
}

// marksOf reads the listed items, and returns the names of their marks.
func (l *Limiter) marksOf(ctx context.Context, listed []dynamo.Item) (names []string, err error) {
	keys := make([]dynamo.Key, len(listed))
	for i, entry := range listed {
		keys[i] = entry.Key()
	}
	items, err := l.table.GetAll(ctx, keys)
	for _, item := range items {
		for attr := range item {
			if name, ok := strings.CutPrefix(attr, markPrefix); ok {
				names = append(names, name)
			}
		}
	}
	return names, err
}
