package model

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/weir/weir/pkg/platform/dynamo"
)

const (
	maxBatchKeys = 100
	// servedKeys is how many keys of a batch are read. DynamoDB may leave the rest unprocessed.
	servedKeys = 90
)

// BatchGetItem is always consistent, and rejects a read that does not ask for that.
func (t *Table) BatchGetItem(
	_ context.Context, in *dynamodb.BatchGetItemInput, _ ...option,
) (*dynamodb.BatchGetItemOutput, error) {
	out := &dynamodb.BatchGetItemOutput{
		Responses:       map[string][]map[string]types.AttributeValue{},
		UnprocessedKeys: map[string]types.KeysAndAttributes{},
	}
	for table, wanted := range in.RequestItems {
		names, err := projection(wanted)
		if err := cmp.Or(err, validBatch(wanted)); err != nil {
			return nil, err
		}
		served := min(len(wanted.Keys), servedKeys)
		for _, key := range wanted.Keys[:served] {
			item := t.Item(keyOf(key))
			if err := t.Capacity.get(keyOf(key), item); err != nil {
				return nil, err
			}
			if item != nil && names != nil {
				item = project(item, names...)
			}
			if item != nil {
				out.Responses[table] = append(out.Responses[table], item)
			}
		}
		wanted.Keys = wanted.Keys[served:]
		if len(wanted.Keys) > 0 {
			out.UnprocessedKeys[table] = wanted
		}
	}
	return out, nil
}

func validBatch(wanted types.KeysAndAttributes) error {
	distinct := map[dynamo.Key]bool{}
	for _, key := range wanted.Keys {
		distinct[keyOf(key)] = true
	}
	switch {
	case !aws.ToBool(wanted.ConsistentRead):
		return invalid("an eventually consistent read")
	case len(distinct) == 0 || len(distinct) > maxBatchKeys || len(distinct) != len(wanted.Keys):
		return invalid("a batch of %d keys, of which %d differ", len(wanted.Keys), len(distinct))
	default:
		return nil
	}
}

// projection returns the attributes that a batch asks for, or nil for all.
func projection(wanted types.KeysAndAttributes) (names []string, err error) {
	e := &expressions{names: wanted.ExpressionAttributeNames}
	if wanted.ProjectionExpression != nil {
		e.begin(*wanted.ProjectionExpression)
		for more := true; more; more = e.accept(",") {
			names = append(names, e.name())
		}
		e.expect("")
	}
	return names, e.check()
}

// BatchGetItem is that of Table.
func (s *Shared) BatchGetItem(
	ctx context.Context, in *dynamodb.BatchGetItemInput, _ ...option,
) (*dynamodb.BatchGetItemOutput, error) {
	return call(ctx, s, "BatchGetItem", in, s.table.BatchGetItem)
}
