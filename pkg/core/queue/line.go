package queue

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/policy"
)

const (
	linePartition = "queue#line"

	// Every worker reads the whole line, so the names are short.
	attrTicket    = "n"
	attrOwner     = "o"
	attrTenant    = "t"
	attrNotBefore = "w"
	attrSite      = "s"
	attrAsked     = "a"
)

// Entry is an unfinished task in the line. It is written before the task's record, which has the last word.
type Entry struct {
	Slot   Slot
	Ticket int64  // zero for a task of storage format 1, which is older than all others
	Owner  string // the Name of its user
	Tenant string // the Name of its tenant; that of its user, for one who is a tenant alone
	// NotBefore saves workers the look at a task that waits for its upstream.
	NotBefore time.Time
	Front     bool // the tally holds it

	// Site and Asked, when the task was submitted, are for lists. Of the front, only its record has them.
	Site  string
	Asked time.Time
}

// MayBeOf reports whether the entry's task can be that site's.
func (e Entry) MayBeOf(site string) bool { return e.Front || e.Site == site }

func entryKey(slot Slot) dynamo.Key { return dynamo.Key{PK: linePartition, SK: string(slot)} }

// Enlist puts an entry into the line.
func (q *Queue) Enlist(ctx context.Context, entry Entry) error {
	if entry.Front {
		return nil
	}
	attrs := dynamo.Attrs{dynamo.AttrVersion: formatVersion, attrTicket: entry.Ticket}
	if entry.Owner != entry.Slot.Owner() {
		attrs[attrOwner] = entry.Owner
	}
	if entry.Tenant != entry.Owner {
		attrs[attrTenant] = entry.Tenant
	}
	if entry.Site != policy.MainSite {
		attrs[attrSite] = entry.Site
	}
	if asked := entry.Asked.UnixMicro(); asked != entry.Slot.Taken().UnixMicro() {
		attrs[attrAsked] = asked
	}
	if err := q.table.Put(ctx, entryKey(entry.Slot), attrs, nil); err != nil {
		return err
	}
	q.noteEnlisted(entry.Slot)
	return nil
}

// Postpone notes that the entry's task need not be looked at before then.
func (q *Queue) Postpone(ctx context.Context, entry Entry, notBefore time.Time) error {
	if entry.Front {
		return q.postponeFront(ctx, entry.Slot, notBefore)
	}
	change := dynamo.Change{Set: dynamo.Attrs{attrNotBefore: notBefore}, If: dynamo.Present(dynamo.AttrPK)}
	_, err := q.table.Update(ctx, entryKey(entry.Slot), change)
	return unlessCondition(err)
}

// line reads all entries but the front, in the order of their tickets.
func (q *Queue) line(ctx context.Context) ([]Entry, error) {
	items, err := q.table.Query(ctx, dynamo.Query{Partition: linePartition})
	entries := make([]Entry, len(items))
	for i, item := range items {
		slot := Slot(item.String(dynamo.AttrSK))
		owner := cmp.Or(item.String(attrOwner), slot.Owner())
		entries[i] = Entry{
			Slot:      slot,
			Ticket:    item.Int(attrTicket),
			Owner:     owner,
			Tenant:    cmp.Or(item.String(attrTenant), owner),
			NotBefore: item.Time(attrNotBefore),
			Site:      cmp.Or(item.String(attrSite), policy.MainSite),
			Asked:     time.UnixMicro(cmp.Or(item.Int(attrAsked), slot.Taken().UnixMicro())),
		}
	}
	slices.SortFunc(entries, byTicket)
	return entries, err
}

func byTicket(a, b Entry) int {
	return cmp.Or(cmp.Compare(a.Ticket, b.Ticket), cmp.Compare(a.Slot, b.Slot))
}
