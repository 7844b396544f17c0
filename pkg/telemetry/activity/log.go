package activity

import (
	"context"
	"fmt"
	"time"

	"github.com/weir/weir/pkg/platform/clip"
	"github.com/weir/weir/pkg/platform/dynamo"
)

// The outcomes of entries that are not operations. Failed is also an operation's state.
const (
	Refused = "refused" // by a budget or a full queue
	Shadow  = "shadow"  // admitted, but a budget in shadow mode would have refused
	Denied  = "denied"  // a bad credential, or a missing permission
	Held    = "held"    // a duplicate of an earlier write
	Invalid = "invalid" // a known caller's malformed request
	Failed  = "failed"
	Changed = "changed" // by an operator
	// Delegated is a write or task from the main site, which holds its record.
	Delegated = "delegated"
)

const (
	maxActionBytes = 300
	maxDetailBytes = 1000
)

// Log writes and lists entries.
type Log struct {
	table *dynamo.Table
	now   func() time.Time
}

// New returns the log in that table. It makes no call.
func New(table *dynamo.Table, now func() time.Time) *Log { return &Log{table: table, now: now} }

// Record stores an entry of this moment, under a new id.
func (l *Log) Record(ctx context.Context, entry Entry) error {
	entry.Time = l.now().UTC()
	entry.ID = NewID(entry)
	entry.Expires = entry.Time.Add(Retention)
	entry.Action = clip.Text(entry.Action, maxActionBytes)
	entry.Detail = clip.Text(entry.Detail, maxDetailBytes)
	attrs := entry.Attrs()
	attrs[dynamo.AttrVersion] = 2
	attrs[dynamo.AttrTTL] = entry.Expires.Unix()
	key, _ := Home(entry.ID)
	if err := l.table.Put(ctx, key, attrs, nil); err != nil {
		return fmt.Errorf("record activity: %w", err)
	}
	return nil
}
