// Package model holds strict in-memory models of the parts of DynamoDB and SQS that Weir uses.
// They are quick enough for thousands of simulated schedules, and reject what they do not know.
// They are not safe for concurrent use: a simulation applies one call at a time.
package model

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/weir/weir/pkg/platform/dynamo"
)

const (
	maxItemBytes    = 400 << 10
	maxSortKeyBytes = 1 << 10
)

// ErrInvalid marks a request that AWS would reject whatever is stored, or that a model does not know.
var ErrInvalid = errors.New("invalid request")

// Table is a dynamo.Client. Its zero value is an empty table whose indexes do not lag.
type Table struct {
	// IndexLag says how long the next write takes to reach the indexes.
	IndexLag func() time.Duration
	// HideOldItem leaves the item out of a failed condition, as some emulators do.
	HideOldItem bool
	// Changed is told of each write. after is nil for a deletion.
	Changed func(before, after dynamo.Item)
	// Capacity, if set, limits what each key takes in a second.
	Capacity *Capacity

	items    map[dynamo.Key]dynamo.Item
	indexed  map[dynamo.Key]dynamo.Item
	lagging  []indexWrite
	sortKeys map[string]map[string]bool // by partition key; some of their items may have expired
}

func keyOf(item dynamo.Item) dynamo.Key {
	return dynamo.Key{PK: item.String(dynamo.AttrPK), SK: item.String(dynamo.AttrSK)}
}

// GetItem is always consistent, and rejects a read that does not ask for that.
func (t *Table) GetItem(
	_ context.Context, in *dynamodb.GetItemInput, _ ...func(*dynamodb.Options),
) (*dynamodb.GetItemOutput, error) {
	if !aws.ToBool(in.ConsistentRead) {
		return nil, invalid("an eventually consistent read")
	}
	key := keyOf(in.Key)
	if err := cmp.Or(validItem(in.Key), t.Capacity.get(key, t.items[key])); err != nil {
		return nil, err
	}
	return &dynamodb.GetItemOutput{Item: t.items[key]}, nil
}

// PutItem replaces an item.
func (t *Table) PutItem(
	_ context.Context, in *dynamodb.PutItemInput, _ ...func(*dynamodb.Options),
) (*dynamodb.PutItemOutput, error) {
	e := &expressions{names: in.ExpressionAttributeNames, values: in.ExpressionAttributeValues}
	return &dynamodb.PutItemOutput{}, t.write(keyOf(in.Item), in.Item, e,
		in.ConditionExpression, in.ReturnValuesOnConditionCheckFailure)
}

// UpdateItem changes an item, and returns all of it.
func (t *Table) UpdateItem(
	_ context.Context, in *dynamodb.UpdateItemInput, _ ...func(*dynamodb.Options),
) (*dynamodb.UpdateItemOutput, error) {
	e := &expressions{names: in.ExpressionAttributeNames, values: in.ExpressionAttributeValues}
	key, item := keyOf(in.Key), maps.Clone(in.Key)
	maps.Copy(item, t.items[key])
	e.update(aws.ToString(in.UpdateExpression), item)
	if err := t.write(key, item, e, in.ConditionExpression, in.ReturnValuesOnConditionCheckFailure); err != nil {
		return nil, err
	}
	return &dynamodb.UpdateItemOutput{Attributes: item}, nil
}

// DeleteItem removes an item.
func (t *Table) DeleteItem(
	_ context.Context, in *dynamodb.DeleteItemInput, _ ...func(*dynamodb.Options),
) (*dynamodb.DeleteItemOutput, error) {
	e := &expressions{names: in.ExpressionAttributeNames, values: in.ExpressionAttributeValues}
	return &dynamodb.DeleteItemOutput{}, t.write(keyOf(in.Key), nil, e, in.ConditionExpression,
		in.ReturnValuesOnConditionCheckFailure)
}

func (t *Table) write(
	key dynamo.Key, item dynamo.Item, e *expressions, condition *string,
	onFailure types.ReturnValuesOnConditionCheckFailure,
) error {
	old := t.items[key]
	holds := e.holds(condition, old)
	if err := cmp.Or(e.check(), validItem(item)); err != nil {
		return err
	}
	if !holds {
		item = old
	}
	if err := t.Capacity.write(key, old, item); err != nil {
		return err
	}
	if !holds {
		if t.HideOldItem || onFailure != types.ReturnValuesOnConditionCheckFailureAllOld {
			old = nil
		}
		return &types.ConditionalCheckFailedException{Item: old}
	}
	t.store(key, item)
	if t.Changed != nil {
		t.Changed(old, item)
	}
	return nil
}

func (t *Table) store(key dynamo.Key, item dynamo.Item) {
	if t.items == nil {
		t.items, t.indexed = map[dynamo.Key]dynamo.Item{}, map[dynamo.Key]dynamo.Item{}
		t.sortKeys = map[string]map[string]bool{}
	}
	if t.sortKeys[key.PK] == nil {
		t.sortKeys[key.PK] = map[string]bool{}
	}
	t.sortKeys[key.PK][key.SK] = true
	if t.items[key][dynamo.AttrAt] != nil || item[dynamo.AttrAt] != nil {
		t.index(key, item)
	}
	if t.items[key] = item; item == nil {
		delete(t.items, key)
		delete(t.sortKeys[key.PK], key.SK)
	}
}

// Expire removes what time to live may remove by then. Changed is not told.
func (t *Table) Expire(now time.Time) {
	maps.DeleteFunc(t.items, func(key dynamo.Key, item dynamo.Item) bool {
		expired := item[dynamo.AttrTTL] != nil && item.Int(dynamo.AttrTTL) < now.Unix()
		if expired {
			delete(t.indexed, key)
		}
		return expired
	})
}

// Item returns what is stored under a key, or nil.
func (t *Table) Item(key dynamo.Key) dynamo.Item {
	return t.items[dynamo.Key{PK: key.PK, SK: cmp.Or(key.SK, "-")}]
}

// Size returns an item's bytes, as DynamoDB counts them or a few more.
func Size(item dynamo.Item) (size int) {
	for name, value := range item {
		size += len(name) + 1
		switch v := value.(type) {
		case *types.AttributeValueMemberS:
			size += len(v.Value)
		case *types.AttributeValueMemberB:
			size += len(v.Value)
		case *types.AttributeValueMemberN:
			size += (len(v.Value) + 1) / 2
		case *types.AttributeValueMemberSS:
			for _, member := range v.Value {
				size += len(member)
			}
		}
	}
	return size
}

func validItem(item dynamo.Item) error {
	if item == nil {
		return nil
	}
	for _, value := range item {
		if err := validSet(value); err != nil {
			return err
		}
	}
	if size := Size(item); size > maxItemBytes {
		return invalid("an item of %d bytes", size)
	}
	keys := []string{dynamo.AttrPK, dynamo.AttrSK, dynamo.AttrAt}
	for _, index := range dynamo.Indexes {
		keys = append(keys, string(index))
	}
	for i, name := range keys {
		if length := len(item.String(name)); (i < 2 || item[name] != nil) && (length == 0 || length > maxSortKeyBytes) {
			return invalid("the key %s has %d bytes", name, length)
		}
	}
	return nil
}
