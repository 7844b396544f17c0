package model

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/weir/weir/pkg/platform/dynamo"
)

// indexWrite is a write on its way to the indexes, which apply them in order.
type indexWrite struct {
	due  time.Time
	key  dynamo.Key
	item dynamo.Item
}

func (t *Table) index(key dynamo.Key, item dynamo.Item) {
	write := indexWrite{time.Now(), key, item}
	if t.IndexLag != nil {
		write.due = write.due.Add(t.IndexLag())
	}
	t.lagging = append(t.lagging, write)
}

// Hasten lets that much time pass for the writes that are on their way to the indexes.
func (t *Table) Hasten(d time.Duration) {
	for i := range t.lagging {
		t.lagging[i].due = t.lagging[i].due.Add(-d)
	}
}

func (t *Table) catchUp() {
	for ; len(t.lagging) > 0 && !time.Now().Before(t.lagging[0].due); t.lagging = t.lagging[1:] {
		if write := t.lagging[0]; write.item[dynamo.AttrAt] == nil {
			delete(t.indexed, write.key)
		} else {
			t.indexed[write.key] = write.item
		}
	}
}

// Query reads one partition. From an index it returns only what the indexes project.
func (t *Table) Query(
	_ context.Context, in *dynamodb.QueryInput, _ ...func(*dynamodb.Options),
) (*dynamodb.QueryOutput, error) {
	partition, sort := dynamo.AttrPK, dynamo.AttrSK
	if in.IndexName != nil {
		if partition, sort = *in.IndexName, dynamo.AttrAt; aws.ToBool(in.ConsistentRead) {
			return nil, invalid("a consistent read of an index")
		}
		t.catchUp()
	}
	e := &expressions{names: in.ExpressionAttributeNames, values: in.ExpressionAttributeValues}
	if e.holds(in.KeyConditionExpression, nil); e.check() != nil {
		return nil, e.err
	}
	wanted := e.values.String(e.used[1]) // the partition's comparison comes first
	order := func(a, b dynamo.Item) int {
		if !aws.ToBool(in.ScanIndexForward) {
			a, b = b, a
		}
		return strings.Compare(a.String(sort), b.String(sort))
	}
	var items []dynamo.Item
	for _, item := range t.candidates(in.IndexName != nil, wanted) {
		if item.String(partition) == wanted && e.holds(in.KeyConditionExpression, item) &&
			(in.ExclusiveStartKey == nil || order(item, in.ExclusiveStartKey) > 0) {
			items = append(items, item)
		}
	}
	slices.SortFunc(items, order)
	out := &dynamodb.QueryOutput{}
	if in.Limit != nil && len(items) >= int(*in.Limit) {
		items = items[:*in.Limit]
		out.LastEvaluatedKey = project(items[len(items)-1], partition, sort)
	}
	for _, item := range items {
		if in.IndexName != nil {
			item = project(item, partition, sort, dynamo.AttrEntry)
		}
		out.Items = append(out.Items, item)
	}
	if err := t.Capacity.query(dynamo.Index(aws.ToString(in.IndexName)), wanted, out.Items); err != nil {
		return nil, err
	}
	return out, nil
}

// candidates returns at least the items of a partition.
func (t *Table) candidates(ofIndex bool, partition string) (items []dynamo.Item) {
	if ofIndex {
		return slices.Collect(maps.Values(t.indexed))
	}
	for sort := range t.sortKeys[partition] {
		items = append(items, t.items[dynamo.Key{PK: partition, SK: sort}])
	}
	return items
}

func project(item dynamo.Item, names ...string) dynamo.Item {
	projected := dynamo.Item{}
	for _, name := range append(names, dynamo.AttrPK, dynamo.AttrSK) {
		if item[name] != nil {
			projected[name] = item[name]
		}
	}
	return projected
}
