package activity

import (
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/wire/apierror"
)

const (
	maxFilterBytes = 600
	// clockMargin allows for an entry from an instance whose clock is ahead.
	clockMargin = time.Hour
)

// Filter selects a site's entries. With one of Caller, Outcome and CorrelationID, or none, a page
// reads about twice what it returns. With several, it sifts the narrowest.
type Filter struct {
	Site                           string
	Caller, Outcome, CorrelationID string       // of the id, its ShortID or more
	From                           netip.Prefix // whoever called from there; it has no index, so it always sifts
	Since                          time.Time    // zero for all
	UsersOperations                bool         // leaves out what is no operation, or has no user
	// Operations keeps only the operations that have one of these outcomes, unless it is empty.
	Operations  []string
	OldestFirst bool
	Cursor      string // a page's Next
	Limit       int    // zero for DefaultLimit
}

func (f Filter) check() error {
	if f.Limit < 0 || f.Limit > MaxLimit {
		return apierror.New(apierror.Unprocessable, "a page holds 1 to %d entries, not %d", MaxLimit, f.Limit)
	}
	if max(len(f.Caller), len(f.Outcome), len(f.CorrelationID), len(f.Cursor)) > maxFilterBytes {
		return apierror.New(apierror.Unprocessable, "a filter is at most %d bytes long", maxFilterBytes)
	}
	return nil
}

// queries returns the narrowest reads that hold every entry which matches.
func (f Filter) queries(now time.Time) []dynamo.Query {
	switch {
	case f.CorrelationID != "":
		return f.queriesByID(now)
	case f.Caller != "":
		home := dynamo.Query{Partition: homePartition(callerName(f.Site, f.Caller))}
		return append(ofCaller(f.Site, f.Caller).queries(), home)
	case f.Outcome != "":
		return f.queriesByOutcome(f.Outcome)
	case len(f.Operations) > 0:
		return f.queriesByOutcome(f.Operations...)
	default:
		return slices.Concat(operationsOf(f.Site).queries(), eventsOf(f.Site).queries())
	}
}

func (f Filter) queriesByOutcome(outcomes ...string) (queries []dynamo.Query) {
	if slices.Contains(outcomes, succeeded) {
		return operationsOf(f.Site).queries()
	}
	for _, outcome := range outcomes {
		if outcome != running { // that list is the sweeper's: it has only some of the writes under way, and no task
			queries = append(queries, withOutcome(f.Site, outcome).queries()...)
		}
	}
	return queries
}

func (f Filter) queriesByID(now time.Time) []dynamo.Query {
	short := ShortID(f.CorrelationID)
	queries := withID(f.Site, short).queries()
	if f.CorrelationID != short { // storage format 1 filed an entry under its whole id
		queries = append(queries, withID(f.Site, f.CorrelationID).queries()...)
	}
	arrived, ok := arrival(short, now.Add(clockMargin))
	if !ok {
		return queries
	}
	for _, l := range []list{operationsOf(f.Site), eventsOf(f.Site)} {
		queries = append(queries, dynamo.Query{
			Index:     l.index,
			Partition: l.keyFor(Entry{CorrelationID: short}),
			From:      Entry{Time: arrived}.SortKey(),
			To:        Entry{Time: arrived.Add(arrivalSpan)}.SortKey(),
		})
	}
	return queries
}

// sifts reports whether few of the entries that are read can be expected to match.
func (f Filter) sifts() bool { return f.From.IsValid() || f.CorrelationID != "" }

func (f Filter) matches(entry Entry) bool {
	if f.UsersOperations && (!entry.Operation || entry.User == "") {
		return false
	}
	if len(f.Operations) > 0 && (!entry.Operation || !slices.Contains(f.Operations, entry.Outcome)) {
		return false
	}
	if address, _ := netip.ParseAddr(entry.IP); f.From.IsValid() && !f.From.Contains(address) {
		return false
	}
	if entry.Site != f.Site || !strings.HasPrefix(entry.CorrelationID, f.CorrelationID) {
		return false
	}
	return (f.Caller == "" || f.Caller == entry.Caller()) && (f.Outcome == "" || f.Outcome == entry.Outcome)
}
