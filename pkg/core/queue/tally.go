package queue

import (
	"context"
	"hash/crc32"
	"strings"
	"time"

	"github.com/weir/weir/pkg/platform/dynamo"
)

var tallyKey = dynamo.Key{PK: "queue#tally"}

const (
	attrTickets = "tickets" // how many were ever handed out
	attrDepth   = "depth"
	attrEpoch   = "epoch" // rises whenever a count is lowered
	attrPaused  = "paused"
	attrBusy    = "busy"

	// Owners are counted in buckets, so that the item is about 1 KB however many there are. A bucket's
	// attribute is one of the rows and one of the columns.
	bucketRows    = "ABCDEFGHIJKL"
	bucketColumns = "0123456789abcdef"
	// servedPrefix names how many tasks have left a bucket since it was last empty.
	servedPrefix = "s"
	// promisePrefix names a slot that is counted, and whose entry may not be in the line yet.
	promisePrefix = "_"
	promiseWidth  = 8
)

func bucketOf(owner string) string {
	n := int(crc32.ChecksumIEEE([]byte(owner)) % uint32(len(bucketRows)*len(bucketColumns)))
	return string([]byte{bucketRows[n/len(bucketColumns)], bucketColumns[n%len(bucketColumns)]})
}

func promiseOf(slot Slot) string { return promisePrefix + dynamo.Hash(string(slot))[:promiseWidth] }

// Tally is the counts of unfinished tasks, as they were read.
type Tally struct{ item dynamo.Item }

// Tally reads them, in one small read.
func (q *Queue) Tally(ctx context.Context) (Tally, error) {
	item, err := q.table.Get(ctx, tallyKey)
	return Tally{item}, err
}

// Depth is how many slots are taken.
func (t Tally) Depth() int { return t.count(attrDepth) }

// AtMostOf is the most slots that the owner can have: it is counted together with others.
func (t Tally) AtMostOf(owner string) int { return t.count(bucketOf(owner)) }

// Paused reports whether an operator holds all tasks.
func (t Tally) Paused() bool { return t.item.Bool(attrPaused) }

// BusySince is when the latest task started, while no worker is free for the slot. Otherwise it is zero.
func (t Tally) BusySince(slot Slot, workers int) time.Time {
	if t.item[attrBusy] != nil || workers > 1 || t.isFront(slot) {
		return t.item.Time(attrBusy)
	}
	return t.frontStarted()
}

// frontStarted is when the front starts unless something holds it, which spares its worker a write.
func (t Tally) frontStarted() time.Time {
	front, held := t.Front()
	if !held || !front.NotBefore.IsZero() || t.Paused() {
		return time.Time{}
	}
	return front.Slot.Taken()
}

func (t Tally) promised(slot Slot) bool { return t.item[promiseOf(slot)] != nil }

func (t Tally) count(attr string) int { return int(t.item.Int(attr)) }

// buckets returns the count of each bucket that has ever had one.
func (t Tally) buckets() map[string]int {
	counts := map[string]int{}
	for attr := range t.item {
		if strings.Contains(bucketRows, attr[:1]) {
			counts[attr] = t.count(attr)
		}
	}
	return counts
}

// promises returns each promise's slot, without its task.
func (t Tally) promises() map[string]Slot {
	slots := map[string]Slot{}
	for attr := range t.item {
		if strings.HasPrefix(attr, promisePrefix) {
			slots[attr] = Slot(t.item.String(attr))
		}
	}
	return slots
}

// sameEpoch holds while no count has been lowered since the tally was read.
func (t Tally) sameEpoch() dynamo.Condition {
	if t.count(attrEpoch) == 0 {
		return dynamo.Absent(attrEpoch)
	}
	return dynamo.Equal(attrEpoch, t.count(attrEpoch))
}

// lower adds to a change that so many have left a bucket. It raises the count for fewer than none.
func (t Tally) lower(change *dynamo.Change, bucket string, left int) {
	change.Add[bucket] = -left
	if left == t.count(bucket) {
		change.Remove = append(change.Remove, servedPrefix+bucket)
	} else if left > 0 {
		change.Add[servedPrefix+bucket] = left
	}
}

// Ahead estimates how many tasks run, one after another, before the one with that slot and place: its
// owner's earlier ones, and a turn of every other owner for each of them and for itself.
func (t Tally) Ahead(slot Slot, place Place, workers int) int {
	own := bucketOf(slot.Owner())
	earlier := max(min(place.Ordinal-t.count(servedPrefix+own), t.count(own)-1), 0)
	ahead := earlier
	for bucket, count := range t.buckets() {
		if bucket != own {
			ahead += min(count, earlier+1)
		}
	}
	return max(ahead/workers, earlier)
}

// SetPaused holds all tasks that have not started, or lets them go. It wakes no worker.
func (q *Queue) SetPaused(ctx context.Context, paused bool) error {
	attrs := dynamo.Attrs{dynamo.AttrVersion: formatVersion, attrPaused: paused}
	_, err := q.table.Update(ctx, tallyKey, dynamo.Change{Set: attrs})
	return err
}
