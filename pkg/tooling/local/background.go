package local

import (
	"context"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/weir/weir/pkg/core/timing"
)

const (
	// firstVisibility covers a process that is killed before its worker sets the task's own.
	firstVisibility = 20
	// The embedded queue's long poll does not wake when a visibility timeout ends.
	pollSeconds = 1
	// lastTaskTime is how long a running task may go on after the process is told to stop.
	lastTaskTime = 5 * time.Second
)

// Work feeds the queue to workers, as Lambda's event source does, until ctx ends. Once serving has
// ended it begins no task, but finishes those that run.
func (i *Instance) Work(ctx, serving context.Context) {
	var deliveries sync.WaitGroup
	defer deliveries.Wait()
	// One more than there are seats, so that a message is never kept waiting by a running task.
	spare := make(chan struct{}, i.Policy.Queue.Workers+1)
	for serving.Err() == nil {
		spare <- struct{}{}
		message, err := i.receive(serving, pollSeconds)
		if err != nil && serving.Err() == nil {
			i.Log.WarnContext(ctx, "the queue could not be polled", "error", err)
			wait(ctx, time.Second)
		}
		if message == nil {
			<-spare
			continue
		}
		deliveries.Go(func() {
			defer func() { <-spare }()
			if err := i.deliver(ctx, message, serving.Done()); err != nil {
				i.Log.WarnContext(ctx, "a message could not be deleted", "error", err)
			}
		})
	}
}

// WorkOnce handles one message, if one arrives within that many seconds, and runs at most one task.
func (i *Instance) WorkOnce(ctx context.Context, waitSeconds int32) (worked bool, err error) {
	message, err := i.receive(ctx, waitSeconds)
	if message == nil {
		return false, err
	}
	stopped := make(chan struct{})
	close(stopped)
	return true, i.deliver(ctx, message, stopped)
}

func (i *Instance) receive(ctx context.Context, waitSeconds int32) (*types.Message, error) {
	// A poll that is cut short may have taken a message, which would then stay hidden.
	polling, endPoll := context.WithTimeout(context.WithoutCancel(ctx), time.Duration(waitSeconds+5)*time.Second)
	defer endPoll()
	received, err := i.sqs.ReceiveMessage(polling, &sqs.ReceiveMessageInput{
		QueueUrl: &i.queueURL, MaxNumberOfMessages: 1, WaitTimeSeconds: waitSeconds, VisibilityTimeout: firstVisibility,
		MessageSystemAttributeNames: []types.MessageSystemAttributeName{types.MessageSystemAttributeNameAll},
	})
	if err != nil || len(received.Messages) == 0 {
		return nil, err
	}
	message := &received.Messages[0]
	if ctx.Err() != nil {
		return nil, i.Queue.RedeliverIn(polling, aws.ToString(message.ReceiptHandle), 0)
	}
	return message, nil
}

func (i *Instance) deliver(ctx context.Context, message *types.Message, stop <-chan struct{}) error {
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	stopWaiting := context.AfterFunc(ctx, func() {
		wait(running, lastTaskTime)
		cancel()
	})
	defer stopWaiting()

	worker := i.Worker()
	worker.Stop = stop
	response, err := worker.Handle(running, eventOf(message))
	if err != nil || len(response.BatchItemFailures) > 0 {
		return err
	}
	deleting, endDelete := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer endDelete()
	_, err = i.sqs.DeleteMessage(deleting, &sqs.DeleteMessageInput{
		QueueUrl:      &i.queueURL,
		ReceiptHandle: message.ReceiptHandle,
	})
	return err
}

// SweepEachMinute runs the sweeper as its schedule does, until the context ends.
func (i *Instance) SweepEachMinute(ctx context.Context) {
	for ctx.Err() == nil {
		sweeping, cancel := context.WithTimeout(ctx, timing.Sweep)
		if err := i.Sweep(sweeping); err != nil && ctx.Err() == nil {
			i.Log.WarnContext(ctx, "the sweep failed", "error", err)
		}
		cancel()
		wait(ctx, timing.Sweep)
	}
}

func wait(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
