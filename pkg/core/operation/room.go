package operation

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/weir/weir/pkg/core/queue"
	"github.com/weir/weir/pkg/platform/dynamo"
)

const (
	// fullRemembered is how long an instance refuses from memory, once it has found the queue full.
	fullRemembered = time.Second
	// fullSuspected is how long it then reads before it writes, since a refused write is billed too.
	fullSuspected = 5 * time.Second
	// An instance looks for abandoned slots in a full queue this often, so that a flood adds few reads.
	makeRoomEvery = 5 * time.Second
	// everyone stands for the owner where the whole queue is meant.
	everyone = ""
)

// shortage is what an instance has learnt when the tally had no room for an owner.
type shortage struct {
	at        time.Time
	refusal   error           // nil if there was room after all
	allowance queue.Allowance // with which it was found
}

// knownFull returns the refusal that this instance has just given for the owner, or nil.
func (e *Engine) knownFull(owner string) error { return e.fullWithin(owner, fullRemembered) }

func (e *Engine) fullWithin(owner string, age time.Duration) error {
	for _, concerned := range []string{owner, everyone} {
		known, _ := e.noRoom.Get(concerned)
		if known.refusal != nil && e.now().Sub(known.at).Abs() < age {
			return known.refusal
		}
	}
	return nil
}

// takeQueueSlot counts a slot, or refuses it with an apierror.QueueFull.
func (e *Engine) takeQueueSlot(ctx context.Context, entry queue.Entry) (queue.Place, queue.Tally, error) {
	owner := entry.Slot.Owner()
	own, _ := e.noRoom.Get(owner)
	allowance := own.allowance
	var err error
	if e.fullWithin(owner, fullSuspected) != nil {
		err = queue.ErrNoRoom
	}
	for {
		if errors.Is(err, queue.ErrNoRoom) {
			allowance, err = e.findRoom(ctx, owner)
		}
		if dynamo.IsThrottled(err) {
			err = e.giveWay(ctx, owner)
		}
		if err != nil {
			return queue.Place{}, queue.Tally{}, err
		}
		var place queue.Place
		var tally queue.Tally
		place, tally, err = e.queue.Take(ctx, entry, e.policy.Queue, allowance)
		if err == nil {
			return place, tally, nil
		}
	}
}

// findRoom looks at the line itself, since the tally may count slots that have gone, and counts the
// owner together with others. It writes only where there is room.
func (e *Engine) findRoom(ctx context.Context, owner string) (queue.Allowance, error) {
	bounds := e.policy.Queue
	for {
		view, err := e.queue.Look(ctx)
		if err != nil {
			return queue.Allowance{}, err
		}
		share := view.Share(owner)
		found := shortage{at: e.now()}
		concerned := owner
		switch {
		case share.Own >= bounds.PerCaller:
			found.refusal = queueFull("The task queue is full for you: %d of your tasks are unfinished, "+
				"which is the most one caller may have", bounds.PerCaller)
		case share.All >= bounds.Capacity:
			concerned = everyone
			found.refusal = queueFull("The task queue is full: it holds %d unfinished tasks", bounds.Capacity)
		default:
			if _, err := e.queue.Recount(ctx, view); err != nil {
				return queue.Allowance{}, err
			}
			found.allowance = view.Share(owner).Allowance
			e.noRoom.Remove(everyone)
		}
		if found.refusal == nil || !e.makeRoom(ctx, view, concerned) {
			e.noRoom.Add(concerned, found)
			return found.allowance, found.refusal
		}
	}
}

// makeRoom frees slots that refused or dead submissions have left, and reports whether there were any.
// It looks only at the newest whose lease is over. The sweeper, up to a minute later, looks at all.
func (e *Engine) makeRoom(ctx context.Context, view *queue.View, owner string) bool {
	now := e.now()
	slots := slices.DeleteFunc(view.Slots(owner), func(slot queue.Slot) bool { return slot.Leased(now) })
	if len(slots) == 0 || now.Sub(time.Unix(0, e.madeRoom.Load())).Abs() < makeRoomEvery {
		return false
	}
	e.madeRoom.Store(now.UnixNano())
	newest := slots[max(len(slots)-sweepParallelism, 0):]
	freed, _ := e.freeInLine(ctx, view, newest) // if that fails, the queue is still full
	return len(freed) > 0
}
