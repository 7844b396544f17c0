package queue_test

import (
	"context"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/weir/weir/pkg/core/queue"
	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/tests/faults/model"
)

var roomy = policy.Queue{Capacity: 9, PerCaller: 9}

// interrupted is a table on which something else happens after each deletion.
type interrupted struct {
	*model.Shared
	afterDelete func()
}

func (i interrupted) DeleteItem(
	ctx context.Context, in *dynamodb.DeleteItemInput, options ...func(*dynamodb.Options),
) (*dynamodb.DeleteItemOutput, error) {
	defer i.afterDelete()
	return i.Shared.DeleteItem(ctx, in, options...)
}

func TestACountedSlotIsCountedOutOnce(t *testing.T) {
	for name, meanwhile := range map[string]func(*fixture){
		"alone":            func(*fixture) {},
		"beside a recount": func(f *fixture) { f.look() },
	} {
		t.Run(name, func(t *testing.T) {
			f := &fixture{t: t, now: noon}
			f.table = dynamo.New(interrupted{&model.Shared{}, func() { meanwhile(f) }}, "weir")
			f.Queue = queue.New(nil, "tasks.fifo", f.table, func() time.Time { return f.now })
			var last queue.Entry
			for range 3 {
				last = f.take("ann", roomy, queue.Allowance{})
				f.must(f.Enlist(t.Context(), last))
			}
			f.look() // which drops the promises
			for range 2 {
				f.must(f.ReleaseCounted(t.Context(), last.Slot))
				if tally, _ := f.Tally(t.Context()); tally.Depth() != 2 {
					t.Errorf("the depth is %d, want 2", tally.Depth())
				}
			}
		})
	}
}

func TestOnlyATaskThatFindsTheQueueEmptyIsTheFront(t *testing.T) {
	f := newQueue(t)
	first := f.take("ann", roomy, queue.Allowance{})
	view := f.look()
	second := f.take("ann", roomy, queue.Allowance{})
	f.must(f.Enlist(t.Context(), second))
	f.must(f.Retire(t.Context(), view, first.Slot)) // by a worker who has not seen the second
	third := f.take("ann", roomy, queue.Allowance{})
	if !first.Front || second.Front || third.Front {
		t.Errorf("the fronts are %t, %t and %t", first.Front, second.Front, third.Front)
	}
	f.must(f.Release(t.Context(), second.Slot))
	f.must(f.Release(t.Context(), third.Slot))
	if tally := f.look().Tally; !tally.Cleared(third.Ticket) || tally.Cleared(third.Ticket+1) {
		t.Error("the empty queue is not cleared up to its last ticket")
	}
	if !f.take("ann", roomy, queue.Allowance{}).Front {
		t.Error("the next task is not the front")
	}
}
