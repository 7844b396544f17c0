package operation

import (
	"context"
)

// crowding is how many unfinished tasks make a caller give way while the queue's tally is throttled.
const crowding = 32

// giveWay follows a throttled write of the tally, which all callers share. It refuses an owner who has
// many tasks, and so leaves the tally to the others, who try again for as long as they have time.
func (e *Engine) giveWay(ctx context.Context, owner string) error {
	tally, err := e.queue.Tally(ctx)
	if err != nil || tally.AtMostOf(owner) < crowding {
		return err
	}
	view, err := e.queue.Look(ctx)
	if err != nil {
		return err
	}
	own := view.Share(owner).Own
	if own < crowding {
		return nil
	}
	refusal := queueFull("The task queue is too busy for more of yours: %d of your tasks are unfinished", own)
	e.noRoom.Add(owner, shortage{at: e.now(), refusal: refusal})
	return refusal
}
