package simulation

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/weir/weir/pkg/core/operation"
	"github.com/weir/weir/pkg/core/queue"
	"github.com/weir/weir/pkg/platform/dynamo"
)

const (
	// holdUp is how long a dead worker may hold up the queue, beyond its task's timeout.
	holdUp = 30 * time.Second
	// idleHoldUp is how long it may, if it had no task yet.
	idleHoldUp = 2 * time.Minute
)

var (
	boardKey = dynamo.Key{PK: "queue#board"}
	tallyKey = dynamo.Key{PK: "queue#tally"}
)

// turn is one seat that a worker has taken.
type turn struct {
	queue.Seat
	record  *record
	by      *invocation
	looked  int // the step at which its worker began the look that it was chosen from
	taken   int
	vacated int
	// waiting are the users with an acknowledged first task that could have started instead.
	waiting []string
}

func (w *world) observeBoard(item dynamo.Item) {
	var board queue.Board
	if err := json.Unmarshal([]byte(item.String("board")), &board); err != nil {
		w.violate(validCalls, "an unreadable board: %v", err)
	}
	w.note("  the board is %s", item.String("board"))
	for _, t := range w.turns {
		if t.vacated == 0 && !slices.Contains(board.Seats, t.Seat) {
			t.vacated = w.step
		}
	}
	for _, seat := range board.Seats {
		if !slices.ContainsFunc(w.turns, func(t *turn) bool { return t.Seat == seat }) {
			by := w.applying.invocation
			t := &turn{Seat: seat, record: w.records[seat.Task], by: by, looked: by.looked, taken: w.step}
			t.waiting = w.waitingUsers(t.looked)
			w.turns = append(w.turns, t)
		}
	}
}

// observeTally ends the seats of a queue that has been cleared.
func (w *world) observeTally(item dynamo.Item) {
	for _, t := range w.turns {
		if t.vacated == 0 && t.Ticket <= item.Int("cleared") {
			t.vacated = w.step
		}
	}
}

// waitingUsers returns those who, from that step on, have had a task that could start.
func (w *world) waitingUsers(since int) (waiting []string) {
	blocked := map[string]bool{}
	for _, t := range w.turns {
		if t.vacated == 0 || t.vacated > since && t.vacated < w.step {
			blocked[t.record.Caller.User] = true
		}
	}
	for _, r := range w.stored {
		busy := r.State == operation.Running || !r.WaitingSince.IsZero() || r.changed > since
		if r.Background && busy && (r.unfinished() || r.changed > since) {
			blocked[r.Caller.User] = true
		}
	}
	for _, r := range w.stored {
		acknowledged := r.acknowledged != 0 && r.acknowledged < since
		if r.State == operation.Queued && r.Attempts == 0 && acknowledged && !blocked[r.Caller.User] {
			waiting = append(waiting, r.Caller.User)
		}
	}
	return waiting
}

// checkTurns looks for a user who had two turns while another, of another tenant, waited for one.
func (w *world) checkTurns() {
	for _, user := range users {
		had := map[string]bool{}
		for _, t := range w.turns {
			other := t.record.Caller.User
			if other == user || !slices.Contains(t.waiting, user) {
				clear(had)
				continue
			}
			w.counts["turns judged"]++
			if had[other] {
				w.violate(fairTurns, "%s had a second turn, for %s, while %s waited", other, t.Task, user)
			}
			had[other] = true
		}
	}
}

func (w *world) checkOverlap(next *occupation) {
	w.running = slices.DeleteFunc(w.running, func(o *occupation) bool { return o.over || !w.now().Before(o.until) })
	for _, other := range w.running {
		w.counts["tasks side by side"]++
		sameUser := w.recordOf[other.correlationID].Caller.User == w.recordOf[next.correlationID].Caller.User
		if sameUser || len(w.running) >= w.bounds.Workers {
			w.violate(noOverlap, "%s started while %s was running", next.correlationID, other.correlationID)
		}
	}
	w.running = append(w.running, next)
}

// checkCapacity counts the tasks that callers have been told of, and that have not been sent.
func (w *world) checkCapacity(latest *record) {
	all, own := 0, 0
	for _, r := range w.stored {
		if r.Background && r.accepted && r.unfinished() && r.State != operation.AwaitingApproval && !w.handed[r.CorrelationID] {
			all++
			if r.Caller.User == latest.Caller.User {
				own++
			}
		}
	}
	if all > w.bounds.Capacity || own > w.bounds.PerCaller {
		w.violate(exactQueue, "with %s there are %d tasks, %d of its user", latest.ID, all, own)
	}
}

// slotsHeld counts all that the queue has not freed.
func (w *world) slotsHeld() int {
	view := must(w.admin.Queue.Look(context.Background()))
	held := len(view.Line) + len(view.Board.Seats)
	tally := w.table.Item(tallyKey)
	for name := range tally {
		isCount := name == "depth" || name[0] >= 'A' && name[0] <= 'Z'
		if isCount && tally.Int(name) != 0 {
			held++
		}
	}
	return held
}

// expectProgress checks that a dead worker's seat is free in time, and that a task which could start
// has then had its turn. The bounds hold where no other fault struck.
func (w *world) expectProgress(p *process, began time.Time) {
	bound, milestone := idleHoldUp, "dead idle workers timed"
	var seat *turn
	for _, t := range w.turns {
		if t.by == p.current && t.vacated == 0 {
			seat = t
		}
	}
	if seat != nil && seat.record.State == operation.Running && seat.record.claim.invocation == p.current {
		bound, milestone = seat.record.Timeout+holdUp, "dead workers timed"
	}
	died := w.step
	w.after(time.Until(p.diedAt.Add(bound)), func() {
		faults := slices.DeleteFunc(slices.Clone(w.faultTimes), began.After)
		if len(faults) > 1 || w.faultsEnd.After(began) && !w.workersOnly || w.over {
			return
		}
		w.counts[milestone]++
		moved := slices.ContainsFunc(w.turns, func(t *turn) bool { return t.taken > died })
		if seat != nil && seat.vacated == 0 || !moved && len(w.waitingUsers(died)) > 0 {
			w.violate(queueMovesOn, "the queue is still held up %s after %s died", time.Since(p.diedAt), p.name)
		}
	})
}
