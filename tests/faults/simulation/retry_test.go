package simulation

import (
	"errors"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/weir/weir/pkg/core/operation"
	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/wire/apierror"
)

// retryRunsWithin counts from the end of the last fault.
const retryRunsWithin = 45 * time.Second

// insist retries, once the faults are over, an intent that has come to nothing so far.
func (w *world) insist(i *intent) {
	if w.latestEdition().actions[i.id] == nil || w.bank.withholds(i.id) || w.ran(i) {
		return
	}
	w.counts["intents retried after the faults"]++
	for {
		late := time.Since(latest(w.faultsEnd, w.queueWasFull[i.user])) >= retryRunsWithin
		r := w.try(i)
		if w.ran(i) {
			return
		}
		if r.failure == apierror.QueueFull {
			w.waitForRoom(i.user)
		}
		if late && time.Since(w.queueWasFull[i.user]) >= retryRunsWithin {
			w.violate(retriesRun, "intent %d (%s) is still answered with %s", i.number, i.id, r.failure)
			return
		}
		w.sleep(w.between(time.Second, 8*time.Second))
	}
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// ran reports whether a request for the intent was sent, became a task, or is lost beyond help.
func (w *world) ran(i *intent) bool {
	return slices.ContainsFunc(i.requests, func(r *request) bool {
		record := w.recordOf[r.correlationID]
		lost := record != nil && record.Unsettled() && record.beyondHelp()
		return w.handed[r.correlationID] || record.wasTask() || lost
	})
}

// queueIsFull counts tasks, and not the slots that are taken.
func (w *world) queueIsFull(user string) bool {
	all, own := w.unfinishedTasks(user)
	return all >= w.bounds.Capacity || own >= w.bounds.PerCaller
}

func (w *world) unfinishedTasks(user string) (all, own int) {
	for _, r := range w.stored {
		if r.Background && (r.State == operation.Queued || r.State == operation.Running) {
			all++
			if r.Caller.User == user {
				own++
			}
		}
	}
	return all, own
}

// noteFullQueue comes before each change of a record.
func (w *world) noteFullQueue() {
	for _, user := range users {
		if w.calm && w.queueIsFull(user) {
			w.queueWasFull[user] = time.Now()
		}
	}
}

func (w *world) waitForRoom(user string) {
	for w.queueIsFull(user) && !w.over {
		w.noteFullQueue()
		w.sleep(10 * time.Second)
	}
}

// invocation is what storage has told a process during one request, delivery or sweep.
type invocation struct {
	charged    []string           // the counter items that took a charge
	lastFailed map[dynamo.Key]int // by item: the step at which the last call that failed, or ran out of time, was made
	died       bool
	hidUntil   time.Time // when it last asked for its message to come back
	looked     int       // the step at which it last began to look at the queue
}

func (v *invocation) hear(c *call, err error, pastDeadline bool) {
	_, refused := errors.AsType[*types.ConditionalCheckFailedException](err)
	if c.tried && (pastDeadline || err != nil && !refused) {
		v.lastFailed[c.key] = c.made
	}
	if err == nil && c.charges && !slices.Contains(v.charged, homeOf(c.item)) {
		v.charged = append(v.charged, homeOf(c.item))
	}
}

// beyondHelp is the one window in which a write that was never sent must end as uncertain. It was
// paid for in full and marked or stored as running, and then its process died, or storage failed that
// process's next word on its record.
// To everyone else, that looks just like a process that sent it and fell silent.
func (r *record) beyondHelp() bool {
	claim := r.claim
	counters := 2 // the address's and the user's
	if r.Class == policy.Money {
		counters += 2 // the day's and the month's
	}
	if r.Action == "note" || r.Action == "transfer" {
		counters++ // the bank's
	}
	if claim == nil || !r.Background && claim.chargedBefore < counters {
		return false
	}
	return claim.invocation.died || claim.invocation.lastFailed[r.key] > claim.made
}

// checkUnsent judges a write that waits for an operator although nothing was sent.
func (w *world) checkUnsent(r *record) {
	switch {
	case r.State != operation.Uncertain || w.handed[r.CorrelationID]:
	case r.beyondHelp():
		w.counts["unsent writes that had to end uncertain"]++
	case r.Unsettled():
		w.violate(retriesRun, "%s is uncertain, though it was never sent and could have been freed", r.ID)
	}
}
