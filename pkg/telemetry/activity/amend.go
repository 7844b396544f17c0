package activity

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// The indexes do not say which tasks are queued or running. Package operation knows that from the queue,
// and amends a page with what follows.

// Admits reports whether an operation with that outcome can match.
func (f Filter) Admits(outcome string) bool {
	return (f.Outcome == "" || f.Outcome == outcome) && (len(f.Operations) == 0 || slices.Contains(f.Operations, outcome))
}

// LooksUp reports whether a page finds that outcome only among the entries that are filed under it.
func (f Filter) LooksUp(outcome string) bool {
	return f.Admits(outcome) && !f.Admits(succeeded) && f.Caller == "" && f.CorrelationID == ""
}

// PageSize is the most entries that a page has.
func (f Filter) PageSize() int { return cmp.Or(f.Limit, DefaultLimit) }

// Compare orders two sort keys as a page does.
func (f Filter) Compare(a, b string) int {
	if f.OldestFirst {
		return strings.Compare(a, b)
	}
	return strings.Compare(b, a)
}

// Follows reports whether that sort key belongs on the filter's page, or on a later one.
func (f Filter) Follows(sortKey string) bool {
	recent := f.Since.IsZero() || sortKey >= Entry{Time: f.Since}.SortKey()
	return recent && (f.Cursor == "" || f.Compare(sortKey, f.Cursor) > 0)
}

// Until returns a page that With ends at that sort key, unless it ends earlier.
func (p Page) Until(f Filter, sortKey string) Page {
	if p.Next == "" || f.Compare(sortKey, p.Next) < 0 {
		p.Next = sortKey
	}
	return p
}

// With returns the filter's page as if the indexes had those entries, in place of any with their ids.
func (p Page) With(f Filter, known []Entry) Page {
	replaced := map[string]bool{}
	entries := []Entry{}
	for _, entry := range slices.Concat(known, p.Entries) {
		reached := p.Next == "" || f.Compare(entry.SortKey(), p.Next) <= 0
		if !replaced[entry.ID] && reached && f.Follows(entry.SortKey()) && f.matches(entry) {
			entries = append(entries, entry)
		}
		replaced[entry.ID] = true
	}
	slices.SortFunc(entries, func(a, b Entry) int { return f.Compare(a.SortKey(), b.SortKey()) })
	if size := f.PageSize(); len(entries) > size {
		return Page{Entries: entries[:size], Next: entries[size-1].SortKey()}
	}
	return Page{Entries: entries, Next: p.Next}
}

// OperationsAt looks for a site's operations with those sort keys, in one round trip. It reads about twice
// as many from the earliest on, so it returns others too, and misses those that lie far apart.
func (l *Log) OperationsAt(ctx context.Context, site string, sortKeys []string) ([]Entry, error) {
	if len(sortKeys) == 0 {
		return nil, nil
	}
	queries := operationsOf(site).queries()
	for i := range queries {
		queries[i].From = slices.Min(sortKeys)
		queries[i].To = slices.Max(sortKeys)
		queries[i].Limit = 2*len(sortKeys)/shards + unevenness
	}
	return l.readAll(ctx, queries)
}
