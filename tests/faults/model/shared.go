package model

import (
	"context"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
)

// Shared is a Table that is safe for concurrent use, for the tests of one package.
type Shared struct {
	mu     sync.Mutex
	table  Table
	around Around
}

// Around stands in for a call, such as "PutItem". Each use of apply makes the call once more.
type Around func(ctx context.Context, operation string, apply func() error) error

// Intercept routes all calls through around from now on; nil ends that.
func (s *Shared) Intercept(around Around) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.around = around
}

// Limit gives each key that capacity from now on. Read it only once all calls have ended.
func (s *Shared) Limit(capacity *Capacity) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.table.Capacity = capacity
}

type option = func(*dynamodb.Options)

func call[In, Out any](
	ctx context.Context, s *Shared, operation string, in In, method func(context.Context, In, ...option) (Out, error),
) (out Out, err error) {
	apply := func() (err error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		out, err = method(ctx, in)
		return err
	}
	s.mu.Lock()
	around := s.around
	s.mu.Unlock()
	if around == nil {
		err = apply()
	} else {
		err = around(ctx, operation, apply)
	}
	return out, err
}

// GetItem is that of Table.
func (s *Shared) GetItem(ctx context.Context, in *dynamodb.GetItemInput, _ ...option) (*dynamodb.GetItemOutput, error) {
	return call(ctx, s, "GetItem", in, s.table.GetItem)
}

// PutItem is that of Table.
func (s *Shared) PutItem(ctx context.Context, in *dynamodb.PutItemInput, _ ...option) (*dynamodb.PutItemOutput, error) {
	return call(ctx, s, "PutItem", in, s.table.PutItem)
}

// UpdateItem is that of Table.
func (s *Shared) UpdateItem(
	ctx context.Context, in *dynamodb.UpdateItemInput, _ ...option,
) (*dynamodb.UpdateItemOutput, error) {
	return call(ctx, s, "UpdateItem", in, s.table.UpdateItem)
}

// DeleteItem is that of Table.
func (s *Shared) DeleteItem(
	ctx context.Context, in *dynamodb.DeleteItemInput, _ ...option,
) (*dynamodb.DeleteItemOutput, error) {
	return call(ctx, s, "DeleteItem", in, s.table.DeleteItem)
}

// Query is that of Table.
func (s *Shared) Query(ctx context.Context, in *dynamodb.QueryInput, _ ...option) (*dynamodb.QueryOutput, error) {
	return call(ctx, s, "Query", in, s.table.Query)
}

// Expire is that of Table.
func (s *Shared) Expire(now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.table.Expire(now)
}

// Resending is an Around for an SDK that loses the reply to each call, and sends it again.
func Resending(_ context.Context, _ string, apply func() error) error {
	if err := apply(); err != nil {
		return err
	}
	return apply()
}
