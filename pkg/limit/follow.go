package limit

import (
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/platform/dynamo"
)

const (
	// markShards spreads the first marks of a minute, which each write the index, over its partitions.
	// Later marks change nothing there, and cost nothing.
	markShards = 8
	followPage = 500
	// listedWidth is how much of an item's hash tells it from the others of its minute.
	listedWidth = 12
)

// followedKey is the item that holds, for each of those partitions, how far a pass has followed its marks.
func followedKey(pass string) dynamo.Key { return dynamo.Key{PK: "marks#followed", SK: pass} }

func markPartition(shard int) string { return fmt.Sprint("limit#marks#", shard) }

// markListing returns the attributes that put an item with marks into the index.
func markListing(key dynamo.Key) dynamo.Attrs {
	tail := key.PK[len(key.PK)-listedWidth:]
	shard := strings.IndexByte(listShards, tail[0]) % markShards
	return dynamo.Attrs{string(dynamo.ByOutcome): markPartition(shard), dynamo.AttrAt: key.SK + tail}
}

// FollowMarks hands visit the names of the marks that are left in the minutes that had ended by then,
// in batches, several at a time. It goes on from where the last call for that pass stopped, in any
// process, so a batch comes again only if visit failed, or if two calls overlap.
//
// It needs the index "by_outcome", with the string keys "by_outcome" and "at". A mark that is set or
// indexed after its minute has been followed is missed by that pass, so leave time for both.
func (l *Limiter) FollowMarks(
	ctx context.Context, pass string, ended time.Time, visit func(names []string) error,
) error {
	open, _ := Budget{}.bounds(ended)
	pages := make([]dynamo.Query, markShards)
	lasts := make([]string, markShards)
	var followed dynamo.Item
	// Each shard's last entry is read beside the progress, so that finding nothing new takes one round trip.
	var reads errgroup.Group
	reads.Go(func() (err error) {
		followed, err = l.table.Get(ctx, followedKey(pass))
		return err
	})
	for shard := range markShards {
		pages[shard] = dynamo.Query{
			Index: dynamo.ByOutcome, Partition: markPartition(shard), Limit: followPage, To: open.Format(windowLayout),
		}
		reads.Go(func() (err error) {
			lasts[shard], err = l.lastListed(ctx, pages[shard])
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return fmt.Errorf("limit: %w", err)
	}
	var shards errgroup.Group
	for shard, page := range pages {
		page.After = followed.String(followedAttr(page.Partition))
		if lasts[shard] > page.After {
			shards.Go(func() error { return l.follow(ctx, pass, page, visit) })
		}
	}
	if err := shards.Wait(); err != nil {
		return fmt.Errorf("limit: follow marks: %w", err)
	}
	return nil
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

func followedAttr(partition string) string { return strings.ReplaceAll(partition, "#", "_") }

// follow goes through one partition of the index, from that page on.
func (l *Limiter) follow(
	ctx context.Context, pass string, page dynamo.Query, visit func(names []string) error,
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
		progress := dynamo.Attrs{dynamo.AttrVersion: formatVersion, followedAttr(page.Partition): page.After}
		_, err = l.table.Update(ctx, followedKey(pass), dynamo.Change{Set: progress})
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
