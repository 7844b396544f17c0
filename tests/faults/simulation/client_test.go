package simulation

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/weir/weir/pkg/platform/dynamo"
)

type tableOption = func(*dynamodb.Options)

// tableCall honours a call's own retryer, as the SDK does.
func tableCall(label string, item dynamo.Item, options []tableOption) *call {
	c := &call{service: dynamoService, label: label, item: item.String(dynamo.AttrPK), key: item.Key(), attempts: sdkAttempts}
	if len(options) == 0 {
		return c
	}
	var set dynamodb.Options
	for _, option := range options {
		option(&set)
	}
	if set.Retryer != nil {
		c.attempts = set.Retryer.MaxAttempts()
	}
	return c
}

func queueCall(label string) *call {
	return &call{service: sqsService, label: label, attempts: sdkAttempts}
}

// itemLabel leaves out the names of chunks and entries, which goroutines draw side by side and so
// in any order.
func itemLabel(verb string, item dynamo.Item) string {
	key, data := item.String(dynamo.AttrPK), item.Bytes("data")
	switch {
	case strings.HasPrefix(key, "chunk#"):
		return fmt.Sprintf("%s: chunk%s %d %.8q", verb, key[strings.LastIndex(key, "#"):], len(data), data)
	case item["record"] != nil:
		record, err := decodeRecord(item)
		if err != nil {
			return verb + " " + key
		}
		return verb + " " + record.ID + " " + string(record.State)
	case item[dynamo.AttrEntry] != nil:
		return verb + ": entry " + item.String(string(dynamo.ByOutcome))
	default:
		return verb + " " + key + " " + item.String(dynamo.AttrSK)
	}
}

// operands tells apart writes of one item.
func operands(names map[string]string, values dynamo.Item) string {
	words := slices.Collect(maps.Values(names))
	for placeholder := range values {
		words = append(append(words, values.String(placeholder)), values.Set(placeholder)...)
	}
	slices.Sort(words)
	return strings.Join(slices.Compact(words), " ")
}

func (p *process) GetItem(ctx context.Context, in *dynamodb.GetItemInput, options ...tableOption) (*dynamodb.GetItemOutput, error) {
	c := tableCall(itemLabel("get", in.Key), in.Key, options)
	if c.item == boardKey.PK && !p.dead {
		p.current.looked = p.step
	}
	return callAWS(ctx, p, c, func() (*dynamodb.GetItemOutput, error) { return p.table.GetItem(ctx, in) })
}

func (p *process) PutItem(ctx context.Context, in *dynamodb.PutItemInput, options ...tableOption) (*dynamodb.PutItemOutput, error) {
	c := tableCall(itemLabel("put", in.Item), in.Item, options)
	return callAWS(ctx, p, c, func() (*dynamodb.PutItemOutput, error) { return p.table.PutItem(ctx, in) })
}

func (p *process) UpdateItem(ctx context.Context, in *dynamodb.UpdateItemInput, options ...tableOption) (*dynamodb.UpdateItemOutput, error) {
	label := itemLabel("update", in.Key) + " " + operands(in.ExpressionAttributeNames, in.ExpressionAttributeValues)
	c := tableCall(label, in.Key, options)
	c.charges = strings.HasPrefix(c.item, "limit#") && strings.Contains(*in.UpdateExpression, "ADD ")
	return callAWS(ctx, p, c, func() (*dynamodb.UpdateItemOutput, error) { return p.table.UpdateItem(ctx, in) })
}

func (p *process) DeleteItem(ctx context.Context, in *dynamodb.DeleteItemInput, options ...tableOption) (*dynamodb.DeleteItemOutput, error) {
	c := tableCall(itemLabel("delete", in.Key)+" "+operands(nil, in.ExpressionAttributeValues), in.Key, options)
	return callAWS(ctx, p, c, func() (*dynamodb.DeleteItemOutput, error) { return p.table.DeleteItem(ctx, in) })
}

func (p *process) Query(ctx context.Context, in *dynamodb.QueryInput, options ...tableOption) (*dynamodb.QueryOutput, error) {
	c := tableCall("query"+operands(nil, in.ExpressionAttributeValues), nil, options)
	return callAWS(ctx, p, c, func() (*dynamodb.QueryOutput, error) { return p.table.Query(ctx, in) })
}

func (p *process) SendMessage(ctx context.Context, in *sqs.SendMessageInput, _ ...func(*sqs.Options)) (*sqs.SendMessageOutput, error) {
	return callAWS(ctx, p, queueCall("send to "+*in.QueueUrl), func() (*sqs.SendMessageOutput, error) {
		return &sqs.SendMessageOutput{}, p.enqueue(*in.QueueUrl, *in.MessageGroupId, aws.ToString(in.MessageDeduplicationId), *in.MessageBody)
	})
}

func (p *process) ChangeMessageVisibility(
	ctx context.Context, in *sqs.ChangeMessageVisibilityInput, _ ...func(*sqs.Options),
) (*sqs.ChangeMessageVisibilityOutput, error) {
	timeout := time.Duration(in.VisibilityTimeout) * time.Second
	c := queueCall(fmt.Sprint("hide ", *in.ReceiptHandle, " for ", timeout))
	return callAWS(ctx, p, c, func() (*sqs.ChangeMessageVisibilityOutput, error) {
		defer p.pollQueue()
		p.current.hidUntil = time.Now().Add(timeout)
		return &sqs.ChangeMessageVisibilityOutput{}, p.queue.ChangeVisibility(*in.ReceiptHandle, timeout)
	})
}
