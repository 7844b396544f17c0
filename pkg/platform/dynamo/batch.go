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

// maxBatch is the most keys that DynamoDB takes in one call.
const maxBatch = 100

// BatchClient is a Client that also reads many items in one call.
type BatchClient interface {
	Client
	BatchGetItem(
		context.Context, *dynamodb.BatchGetItemInput, ...func(*dynamodb.Options),
	) (*dynamodb.BatchGetItemOutput, error)
}

// Batches reads a table a hundred items at a time.
type Batches struct {
	client BatchClient
	table  string
}

// NewBatches returns the reader of the table of that name. It makes no call.
func NewBatches(client BatchClient, table string) *Batches {
	return &Batches{client: client, table: table}
}

// Get returns those of the items that exist, in no order. No key may be given twice. If any
// attributes are named, it returns only those.
func (b *Batches) Get(ctx context.Context, keys []Key, attrs ...string) (items []Item, err error) {
	for batch := range slices.Chunk(keys, maxBatch) {
		wanted := batchRequest(batch, attrs)
		// DynamoDB may leave some keys for another call. Where it would leave all, it fails.
		for len(wanted.Keys) > 0 {
			out, err := b.client.BatchGetItem(ctx, &dynamodb.BatchGetItemInput{
				RequestItems: map[string]types.KeysAndAttributes{b.table: wanted},
			})
			if err != nil {
				return nil, fmt.Errorf("read items: %w", err)
			}
			for _, item := range out.Responses[b.table] {
				items = append(items, item)
			}
			wanted.Keys = out.UnprocessedKeys[b.table].Keys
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
