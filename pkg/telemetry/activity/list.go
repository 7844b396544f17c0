package activity

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/platform/dynamo"
)

// The size of a page.
const (
	DefaultLimit = 50
	MaxLimit     = 1000
)

const (
	// maxRefills ends a page early, so that entries which are passed over never add up to a scan.
	maxRefills = 16
	// unevenness is what a shard is asked for beyond one and a half times its share of a page.
	unevenness = 5
)

// Page is a stretch of entries, the newest first unless the filter says otherwise.
type Page struct {
	Entries []Entry `json:"entries"`
	Next    string  `json:"next,omitempty"` // continues the listing; empty at its end
}

// List returns a page of entries that have not expired. The indexes lag by a moment.
func (l *Log) List(ctx context.Context, f Filter) (Page, error) {
	if err := f.check(); err != nil {
		return Page{}, err
	}
	f.Limit = f.PageSize()
	page, err := l.fill(ctx, f)
	if err != nil {
		return Page{}, fmt.Errorf("list activity: %w", err)
	}
	return page, nil
}

func (l *Log) fill(ctx context.Context, f Filter) (Page, error) {
	now := l.now()
	merged := newMerge(f, now)
	page := Page{Entries: []Entry{}, Next: f.Cursor}
	for range maxRefills {
		if err := merged.refill(ctx, l.table); err != nil {
			return Page{}, err
		}
		for item, position := merged.next(); item != nil; item, position = merged.next() {
			// A record may not be listed yet, or be in two of the lists.
			if item[dynamo.AttrEntry] != nil && position != page.Next {
				entry, err := decode(item)
				if err != nil {
					return Page{}, err
				}
				if f.matches(entry) && !entry.expired(now) {
					if len(page.Entries) == f.Limit {
						return page, nil
					}
					page.Entries = append(page.Entries, entry)
				}
			}
			page.Next = position
		}
		if merged.ended() {
			page.Next = ""
			break
		}
	}
	return page, nil
}

// newMerge asks each source for so much that one round trip nearly always fills the page.
func newMerge(f Filter, now time.Time) merge {
	merged := merge{descending: !f.OldestFirst}
	queries := f.queries(now)
	limit := f.Limit + 1 // one more tells whether the page is the last
	switch {
	case f.sifts():
		limit = max(limit, largestRead)
	case len(queries) >= shards:
		limit = min(limit, limit*3/2/shards+unevenness)
	}
	for _, query := range queries {
		query.After = f.Cursor
		query.Descending = merged.descending
		query.Limit = limit
		if !f.Since.IsZero() {
			query.From = max(query.From, Entry{Time: f.Since}.SortKey())
		}
		merged.sources = append(merged.sources, &source{query: query})
	}
	return merged
}

// Until returns all of a site's entries with that outcome up to that time, the oldest first. It is for
// the outcomes of operations that have not come to their end, which are few.
func (l *Log) Until(ctx context.Context, site, outcome string, latest time.Time) ([]Entry, error) {
	const afterEveryID = "~"
	queries := withOutcome(site, outcome).queries()
	for i := range queries {
		queries[i].To = Entry{Time: latest, ID: afterEveryID}.SortKey()
	}
	return l.readAll(ctx, queries)
}

// readAll makes the queries side by side, and returns their entries, the oldest first.
func (l *Log) readAll(ctx context.Context, queries []dynamo.Query) ([]Entry, error) {
	found := make([][]dynamo.Item, len(queries))
	var reads errgroup.Group
	for i, query := range queries {
		reads.Go(func() (err error) {
			found[i], err = l.table.Query(ctx, query)
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	var entries []Entry
	for _, item := range slices.Concat(found...) {
		entry, err := decode(item)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.SortKey(), b.SortKey()) })
	return entries, nil
}
