// Package queue bounds background tasks, and says whose turn it is. It is three things in DynamoDB:
//
//   - the tally, one small item that counts unfinished tasks and hands out tickets;
//   - the line, one small item for each of those tasks, but for the front: one that found the queue
//     empty, and is kept in the tally;
//   - the board, one item with the seats of the tasks that may run, and the order of callers' turns.
//
// An SQS message only wakes a worker, so a lost, late or repeated one changes no order and starts
// nothing twice.
//
// # On failure
//
// A count only falls in a write that is safe to repeat. Whatever a dead process leaves can make the
// counts too high, never too low, and [Queue.Recount] puts them right.
package queue

import (
	"context"
	"fmt"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/weir/weir/pkg/platform/dynamo"
)

// The settings that the SQS queues must have.
const (
	// VisibilityTimeout is no shorter than the worker function's timeout, as Lambda requires.
	VisibilityTimeout = 15 * time.Minute
	Retention         = 14 * 24 * time.Hour
	// MaxReceiveCount is how often a message may come back before SQS gives it up.
	MaxReceiveCount = 50
)

const formatVersion = 1

// Client is the part of SQS that a Queue calls.
type Client interface {
	SendMessage(context.Context, *sqs.SendMessageInput, ...func(*sqs.Options)) (*sqs.SendMessageOutput, error)
	ChangeMessageVisibility(
		context.Context, *sqs.ChangeMessageVisibilityInput, ...func(*sqs.Options),
	) (*sqs.ChangeMessageVisibilityOutput, error)
}

// Queue is the installation's one task queue.
type Queue struct {
	client Client
	url    string
	table  *dynamo.Table
	now    func() time.Time

	recounting    chan struct{} // is full while releases recount
	recountsBegun atomic.Int64
	lastRecount   int64 // which of those last succeeded

	mu         sync.Mutex
	enlisted   map[string]bool // this instance's promises that the tally no longer needs
	formerHeld time.Time       // until when this instance knows the turn of format 1 to be held
}

// New returns the queue at that URL. It makes no call.
func New(client Client, url string, table *dynamo.Table, now func() time.Time) *Queue {
	return &Queue{client: client, url: url, table: table, now: now, recounting: make(chan struct{}, 1)}
}

// DeadLetters returns the name or URL of a queue's dead-letter queue.
func DeadLetters(queue string) string { return strings.TrimSuffix(queue, ".fifo") + "-dead.fifo" }

// Send adds a message. SQS drops another with the same id for five minutes. The id is also its group,
// so that a message which a dead worker has hidden holds up no other.
func (q *Queue) Send(ctx context.Context, id, body string) error { return q.send(ctx, q.url, id, body) }

// Bury puts a message that no worker can use into the dead-letter queue at once.
func (q *Queue) Bury(ctx context.Context, id, body string) error {
	return q.send(ctx, DeadLetters(q.url), id, body)
}

func (q *Queue) send(ctx context.Context, url, id, body string) error {
	_, err := q.client.SendMessage(ctx, &sqs.SendMessageInput{
		QueueUrl: &url, MessageBody: &body, MessageGroupId: &id, MessageDeduplicationId: &id,
	})
	if err != nil {
		return fmt.Errorf("send message: %w", err)
	}
	return nil
}

// RedeliverIn brings a received message back after that long, unless it is deleted.
func (q *Queue) RedeliverIn(ctx context.Context, receipt string, wait time.Duration) error {
	_, err := q.client.ChangeMessageVisibility(ctx, &sqs.ChangeMessageVisibilityInput{
		QueueUrl: &q.url, ReceiptHandle: &receipt, VisibilityTimeout: int32(max(math.Ceil(wait.Seconds()), 1)),
	})
	if err != nil {
		return fmt.Errorf("change message visibility: %w", err)
	}
	return nil
}
