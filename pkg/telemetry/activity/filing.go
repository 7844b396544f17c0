package activity

import (
	"cmp"
	"strconv"

	"github.com/weir/weir/pkg/platform/dynamo"
)

// The outcomes of operations that are filed in a way of their own.
const (
	awaitingApproval = "awaiting_approval"
	queued           = "queued"
	running          = "running"
	succeeded        = "succeeded"
	uncertain        = "uncertain"
	settled          = "settled"
)

// shards is the number of keys that share a busy list. One key takes 1,000 writes a second, and past
// that DynamoDB throttles the whole table. Each more is one more query for a page.
const shards = 4

// list is a sequence of entries in an index, spread over one or more of its keys.
type list struct {
	index  dynamo.Index
	name   string
	shards int
}

// operationsOf also holds the other entries that storage format 1 wrote.
func operationsOf(site string) list { return list{dynamo.BySite, dynamo.Join(site, ""), shards} }

func eventsOf(site string) list { return list{dynamo.BySite, dynamo.Join(site, "events"), shards} }

// withOutcome leaves out successes. They are nearly all of operationsOf, and are found there.
func withOutcome(site, outcome string) list {
	l := list{dynamo.ByOutcome, dynamo.Join(site, outcome), shards}
	switch outcome {
	case awaitingApproval, queued, settled, Changed: // these go at the pace of people, or of the queue
		l.shards = 1
	}
	return l
}

// ofCaller holds the entries that have no Home.
func ofCaller(site, caller string) list { return list{dynamo.ByCaller, dynamo.Join(site, caller), 1} }

// withID holds the entries that are not foundByTime.
func withID(site, id string) list { return list{dynamo.ByCorrelation, dynamo.Join(site, id), 1} }

// key names a shard. The first has the key that the whole list had in storage format 1.
func (l list) key(shard int) string {
	if shard == 0 {
		return l.name
	}
	return l.name + "#" + strconv.Itoa(shard)
}

// keyFor chooses the shard by the short id, so that a search for one reads a single shard.
func (l list) keyFor(e Entry) string {
	hash := dynamo.Hash(cmp.Or(ShortID(e.CorrelationID), e.ID))
	return l.key(int(hash[0]) % l.shards)
}

// queries reads all of the list.
func (l list) queries() []dynamo.Query {
	queries := make([]dynamo.Query, l.shards)
	for shard := range queries {
		queries[shard] = dynamo.Query{Index: l.index, Partition: l.key(shard)}
	}
	return queries
}

// Attrs returns the attributes that file the entry, such that every filter finds it. Each index costs
// a write unit, and the usual entry, a success, is in only one.
func (e Entry) Attrs() dynamo.Attrs {
	lists := []list{eventsOf(e.Site)}
	if e.Operation {
		lists = []list{operationsOf(e.Site)}
	}
	if e.Outcome != succeeded {
		lists = append(lists, withOutcome(e.Site, e.Outcome))
	}
	if _, hasHome := Home(e.ID); !hasHome && e.Caller() != "" {
		lists = append(lists, ofCaller(e.Site, e.Caller()))
	}
	if e.CorrelationID != "" && !e.foundByTime() {
		lists = append(lists, withID(e.Site, ShortID(e.CorrelationID)))
	}
	return e.attrsFor(lists...)
}

// OutcomeAttrs returns the attributes that file the entry under its outcome alone.
func (e Entry) OutcomeAttrs() dynamo.Attrs { return e.attrsFor(withOutcome(e.Site, e.Outcome)) }

func (e Entry) attrsFor(lists ...list) dynamo.Attrs {
	attrs := dynamo.Attrs{dynamo.AttrAt: e.SortKey(), dynamo.AttrEntry: e.encode()}
	for _, l := range lists {
		attrs[string(l.index)] = l.keyFor(e)
	}
	return attrs
}
