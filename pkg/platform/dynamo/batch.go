package dynamo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// MaxBatch is the most keys that DynamoDB takes in one call.
const MaxBatch = 100

// GetAll returns those of the items that exist, in no order, with a call for each hundred. No key may
// be given twice. If any attributes are named, it returns only those.
func (t *Table) GetAll(ctx context.Context, keys []Key, attrs ...string) (items []Item, err error) {
	for batch := range slices.Chunk(keys, MaxBatch) {
		wanted := batchRequest(batch, attrs)
		// DynamoDB may leave some keys for another call. Where it would leave all, it fails.
		for len(wanted.Keys) > 0 {
			out, err := t.client.BatchGetItem(ctx, &dynamodb.BatchGetItemInput{
				RequestItems: map[string]types.KeysAndAttributes{t.name: wanted},
			})
			if err != nil {
				return nil, fmt.Errorf("read items: %w", err)
			}
			for _, item := range out.Responses[t.name] {
				items = append(items, item)
			}
			wanted.Keys = out.UnprocessedKeys[t.name].Keys
		}
	}
	return items, nil
}

func batchRequest(keys []Key, attrs []string) types.KeysAndAttributes {
	request := types.KeysAndAttributes{ConsistentRead: aws.Bool(true)}
	for _, key := range keys {
		request.Keys = append(request.Keys, key.item())
	}
	if len(attrs) == 0 {
		return request
	}
	var e expression
	names := make([]string, len(attrs))
	for i, attr := range attrs {
		names[i] = e.name(attr)
	}
	request.ProjectionExpression = new(strings.Join(names, ", "))
	request.ExpressionAttributeNames = e.names
	return request
}
