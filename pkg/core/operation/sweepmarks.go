package operation

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/wire/apierror"
)

// sweepMarks finds the immediate writes that were started by a mark, and have not reported back.
func (e *Engine) sweepMarks(ctx context.Context, ready func() error) error {
	passes := []time.Time{e.now().Add(-timing.MarksListed), e.now().Add(-timing.MarksListedLate)}
	return e.limiter.FollowMarks(ctx, passes, func(ids []string) error {
		if err := ready(); err != nil {
			return err
		}
		open, err := e.perhapsOpen(ctx, ids)
		if err != nil {
			return err
		}
		var looks errgroup.Group
		looks.SetLimit(sweepParallelism)
		for _, id := range open {
			looks.Go(func() error { return e.lookAt(ctx, id) })
		}
		return looks.Wait()
	})
}

// perhapsOpen leaves out the operations whose outcome is known. Only those have a time to live.
func (e *Engine) perhapsOpen(ctx context.Context, ids []string) (open []string, err error) {
	slices.Sort(ids) // uses of one key have one home, which may be asked for only once
	var homes []dynamo.Key
	for _, id := range ids {
		homes = append(homes, home(id))
	}
	items, err := e.table.GetAll(ctx, slices.Compact(homes), dynamo.AttrPK, dynamo.AttrSK, dynamo.AttrTTL)
	isOpen := map[dynamo.Key]bool{}
	for _, item := range items {
		isOpen[item.Key()] = item[dynamo.AttrTTL] == nil
	}
	return slices.DeleteFunc(ids, func(id string) bool { return !isOpen[home(id)] }), err
}

// lookAt passes over a record that cannot be read, which would keep the sweeper from all later ones.
func (e *Engine) lookAt(ctx context.Context, id string) error {
	_, err := e.current(ctx, id)
	if apierror.Is(err, apierror.Unreadable) {
		e.log.ErrorContext(ctx, "the sweeper passes over a record", "task_id", id, "error", err)
		return nil
	}
	return err
}
