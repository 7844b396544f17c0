// Package dynamo is Weir's thin layer over one DynamoDB table. Reads by key are strongly
// consistent. It writes only the plain expressions that DynamoDB and its emulators agree on, and it
// does not hide expired items: DynamoDB removes them days late, so each reader checks its own expiry.
package dynamo

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// Client is the part of DynamoDB that a Table calls.
type Client interface {
	GetItem(context.Context, *dynamodb.GetItemInput, ...func(*dynamodb.Options)) (*dynamodb.GetItemOutput, error)
	BatchGetItem(
		context.Context, *dynamodb.BatchGetItemInput, ...func(*dynamodb.Options),
	) (*dynamodb.BatchGetItemOutput, error)
	PutItem(context.Context, *dynamodb.PutItemInput, ...func(*dynamodb.Options)) (*dynamodb.PutItemOutput, error)
	UpdateItem(context.Context, *dynamodb.UpdateItemInput, ...func(*dynamodb.Options)) (*dynamodb.UpdateItemOutput, error)
	DeleteItem(context.Context, *dynamodb.DeleteItemInput, ...func(*dynamodb.Options)) (*dynamodb.DeleteItemOutput, error)
	Query(context.Context, *dynamodb.QueryInput, ...func(*dynamodb.Options)) (*dynamodb.QueryOutput, error)
}

// Table is one DynamoDB table with the string keys "pk" and "sk".
type Table struct {
	client Client
	name   string
}

// New returns the table of that name. It makes no call.
func New(client Client, name string) *Table { return &Table{client: client, name: name} }

// ErrCondition means that a write's condition did not hold. The SDK resends after a lost reply, so
// a write can lose to its own first attempt: look at the item before concluding that another won.
var ErrCondition = errors.New("condition not met")

type conditionError struct{ old Item }

func (conditionError) Error() string { return ErrCondition.Error() }
func (conditionError) Unwrap() error { return ErrCondition }

// Get returns the item, or nil when there is none.
func (t *Table) Get(ctx context.Context, key Key) (Item, error) {
	out, err := t.client.GetItem(ctx, &dynamodb.GetItemInput{
		TableName: &t.name, Key: key.item(), ConsistentRead: aws.Bool(true),
	})
	if err != nil {
		return nil, fmt.Errorf("read item: %w", err)
	}
	if len(out.Item) == 0 {
		return nil, nil
	}
	return out.Item, nil
}

// Blocking returns the item that made a write fail with ErrCondition, or nil when there is none.
// It costs no call where DynamoDB sent the item with its refusal.
func (t *Table) Blocking(ctx context.Context, key Key, failure error) (Item, error) {
	if failed, ok := errors.AsType[conditionError](failure); ok && len(failed.old) > 0 {
		return failed.old, nil
	}
	return t.Get(ctx, key)
}

// Put replaces the item if the condition holds. A nil condition always holds.
func (t *Table) Put(ctx context.Context, key Key, attrs Attrs, condition Condition) error {
	return t.put(ctx, key, attrs, condition)
}

func (t *Table) put(
	ctx context.Context, key Key, attrs Attrs, condition Condition, options ...func(*dynamodb.Options),
) error {
	item := key.item()
	for name, value := range attrs {
		item[name] = attributeValue(value)
	}
	var e expression
	input := &dynamodb.PutItemInput{
		TableName: &t.name, Item: item, ConditionExpression: e.condition(condition),
		ReturnValuesOnConditionCheckFailure: oldItemOn(condition),
	}
	input.ExpressionAttributeNames = e.names
	input.ExpressionAttributeValues = e.values
	_, err := t.client.PutItem(ctx, input, options...)
	return writeError(err)
}

// Update applies the change, creating the item if its condition allows, and returns the new item.
func (t *Table) Update(ctx context.Context, key Key, change Change) (Item, error) {
	return t.update(ctx, key, change)
}

// UpdateOnce is Update for a change that must not apply twice. The SDK does not resend it, so an
// error leaves its outcome unknown.
func (t *Table) UpdateOnce(ctx context.Context, key Key, change Change) (Item, error) {
	return t.update(ctx, key, change, func(o *dynamodb.Options) { o.Retryer = aws.NopRetryer{} })
}

func (t *Table) update(ctx context.Context, key Key, change Change, options ...func(*dynamodb.Options)) (Item, error) {
	var e expression
	input := &dynamodb.UpdateItemInput{
		TableName: &t.name, Key: key.item(), ReturnValues: types.ReturnValueAllNew,
		UpdateExpression: e.update(change), ConditionExpression: e.condition(change.If),
		ReturnValuesOnConditionCheckFailure: oldItemOn(change.If),
	}
	input.ExpressionAttributeNames = e.names
	input.ExpressionAttributeValues = e.values
	out, err := t.client.UpdateItem(ctx, input, options...)
	if err != nil {
		return nil, writeError(err)
	}
	return out.Attributes, nil
}

// Delete removes the item if the condition holds. A nil condition always holds.
func (t *Table) Delete(ctx context.Context, key Key, condition Condition) error {
	var e expression
	input := &dynamodb.DeleteItemInput{TableName: &t.name, Key: key.item(), ConditionExpression: e.condition(condition)}
	input.ExpressionAttributeNames = e.names
	input.ExpressionAttributeValues = e.values
	_, err := t.client.DeleteItem(ctx, input)
	return writeError(err)
}

func oldItemOn(condition Condition) types.ReturnValuesOnConditionCheckFailure {
	if condition == nil {
		return ""
	}
	return types.ReturnValuesOnConditionCheckFailureAllOld
}

func writeError(err error) error {
	if err == nil {
		return nil
	}
	if failed, ok := errors.AsType[*types.ConditionalCheckFailedException](err); ok {
		return conditionError{old: failed.Item}
	}
	return fmt.Errorf("write item: %w", err)
}
