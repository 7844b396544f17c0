package simulation

import (
	"fmt"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/weir/weir/pkg/core/operation"
	"github.com/weir/weir/pkg/platform/dynamo"
)

// history is what a schedule's checks are made on.
type history struct {
	intents  []*intent
	requests []*request
	handed   map[string]bool // by correlation id: its call was handed to the network, whether or not it arrived
	unclear  map[string]bool // the same: nothing told Weir whether it applied
	sends    []*send
	records  map[string]*record // by id
	stored   []*record          // the same, oldest first
	recordOf map[string]*record // the same, by correlation id
	running  []*occupation
	turns    []*turn
	applying *call // the one that the table is given now

	editions     []*edition // as they were deployed
	losses       []*loss
	limitChanges []limitChange
	queueWasFull map[string]time.Time // by user: when it last was, since the faults ended

	faultTimes []time.Time
	counts     map[string]int
	violations []violation
}

type violation struct {
	invariant
	detail string
}

func (w *world) violate(broken invariant, format string, args ...any) {
	w.note("VIOLATION: "+format, args...)
	w.violations = append(w.violations, violation{broken, fmt.Sprintf(format, args...)})
}

// record is an operation as the table last held it, and what was said and done about it. Its
// numbers are steps of the scheduler, or zero for what has not happened.
type record struct {
	operation.Record
	deleted   bool
	concluded int // its outcome is known, or it is settled
	changed   int
	ended     time.Time // when it became terminal, by the scheduler's clock
	claim     *call     // the write that marked it, or else last stored it as running
	marked    bool
	key       dynamo.Key // where it was first stored
	submitted bool       // it has been queued, or has waited for approval
	// accepted says that its submission, a repeat of that or its approval was answered with "queued".
	accepted     bool
	acknowledged int  // a caller was told that it is queued
	approving    int  // the first attempt to approve it began
	unwanted     bool // somebody has tried to cancel or reject it
	reported     operation.State
}

const reserved operation.State = "reserved"

func (r *record) unfinished() bool { return !r.deleted && r.State != reserved && !r.State.Terminal() }

// wasTask reports whether it was stored as a task, and not taken back by its own request.
func (r *record) wasTask() bool { return r != nil && r.submitted && r.Cause != operation.Withdrawn }

// decoded spares a record that was read to label its call from being read again when that applies.
var decoded = must(lru.New[string, *operation.Record](64))

func decodeRecord(item dynamo.Item) (*operation.Record, error) {
	packed := string(item.Bytes("record"))
	if known, ok := decoded.Get(packed); ok {
		return known, nil
	}
	record, err := operation.Decode(item)
	if err == nil {
		decoded.Add(packed, record)
	}
	return record, err
}

// observe sees every write to the table.
func (w *world) observe(before, after dynamo.Item) {
	w.observeParts(before, after)
	item := after
	if after == nil {
		item = before
	}
	if item.String(dynamo.AttrPK) == boardKey.PK {
		w.observeBoard(after)
	}
	if strings.HasPrefix(item.String(dynamo.AttrPK), "limit#") {
		w.observeCounter(before, after)
	}
	if item.String(dynamo.AttrPK) == tallyKey.PK {
		w.observeTally(after)
	}
	if item["record"] == nil {
		return
	}
	stored, err := decodeRecord(item)
	if err != nil {
		w.violate(validCalls, "an unreadable record: %v", err)
		return
	}
	w.noteFullQueue()
	r := w.records[stored.ID]
	if r == nil {
		r = &record{key: item.Key()}
		w.records[stored.ID] = r
		w.recordOf[stored.CorrelationID] = r
		w.stored = append(w.stored, r)
	}
	if r.State.Terminal() && stored.State == reserved {
		w.counts["reservations that arrived again after their operation had ended"]++
		return // callers are never told of one, and anything that is made of it is a violation
	}
	if r.State.Terminal() && (after == nil || stored.State != r.State) {
		w.violate(tasksEnd, "%s was %s, and is %s (deleted: %t)", r.ID, r.State, stored.State, after == nil)
	}
	switch {
	case stored.State == r.State:
	case stored.State == operation.Running && r.marked:
		w.counts["marks that another process found"]++
	case stored.State == operation.Running:
		r.claim = w.applying
	case stored.State == operation.Queued || stored.State == operation.AwaitingApproval:
		r.submitted = true
	case stored.State.Terminal():
		r.ended = time.Now()
	}
	r.Record, r.deleted = *stored, after == nil
	r.changed = w.step
	if r.State == operation.Queued && r.Background {
		w.checkCapacity(r)
	}
	if r.concluded == 0 && r.State.Terminal() && !r.Unsettled() {
		r.concluded = w.step
	}
	w.note("  %s of %s is %s (deleted: %t, settled: %t) %s", r.ID, r.CorrelationID, r.State, r.deleted, r.Settlement != nil, r.Reason)
}

// told notes that a caller learnt the status of a task.
func (w *world) told(id string, status operation.State) *record {
	r := w.records[id]
	if r == nil {
		w.violate(tasksEnd, "%s is reported as %s, but was never stored", id, status)
		return &record{}
	}
	if status.Terminal() {
		if r.reported != "" && r.reported != status {
			w.violate(tasksEnd, "%s was reported as %s, then as %s", id, r.reported, status)
		}
		r.reported = status
	}
	return r
}

func (w *world) acknowledge(r *record) {
	if r.accepted = true; r.acknowledged == 0 {
		r.acknowledged = w.step
	}
}

func (w *world) applied(correlationID string) bool {
	for _, s := range w.sends {
		if s.correlationID == correlationID && s.applied {
			return true
		}
	}
	return false
}
