package simulation

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/weir/weir/pkg/platform/dynamo"
)

// observeCounter notes each mark that a write of a counter has set. A reserved write is running from then on.
func (w *world) observeCounter(before, after dynamo.Item) {
	charges := false
	for attr := range after {
		isBudget := strings.HasPrefix(attr, "b") && !strings.Contains(attr, "_")
		charges = charges || isBudget && after.Int(attr) > before.Int(attr)
	}
	for attr := range after {
		id, isMark := strings.CutPrefix(attr, "_")
		r := w.records[id]
		if !isMark || before[attr] != nil || r == nil || r.State != reserved || r.deleted {
			continue
		}
		r.marked = true
		r.claim = w.applying
		w.note("  %s of %s is marked", r.ID, r.CorrelationID)
		if charges {
			r.claim.chargedBefore++
			w.counts["writes started by their charge"]++
		} else {
			w.counts["writes started by a mark after their charges"]++
		}
	}
}

// awaitsSweeper reports a write that was sent by its mark alone, and has no outcome. One that was
// marked and not sent may stay reserved: its mark can have come after the sweeper.
func (w *world) awaitsSweeper(r *record) bool {
	return r.State == reserved && w.handed[r.CorrelationID]
}

func (p *process) BatchGetItem(
	ctx context.Context, in *dynamodb.BatchGetItemInput, options ...tableOption,
) (*dynamodb.BatchGetItemOutput, error) {
	var keys []string
	for _, wanted := range in.RequestItems {
		for _, key := range wanted.Keys {
			keys = append(keys, itemLabel("", key))
		}
	}
	slices.Sort(keys)
	// Reads with one label share their answer, which for a batch of one has another type than for a GetItem.
	c := tableCall("get"+strings.Join(keys, ",")+" in a batch", nil, options)
	return callAWS(ctx, p, c, func() (*dynamodb.BatchGetItemOutput, error) { return p.table.BatchGetItem(ctx, in) })
}
