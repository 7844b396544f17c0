package operation

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/wire/apierror"
)

// Message is what SQS carries. It only wakes a worker, which chooses a task itself.
type Message struct {
	Version int `json:"v"`
	// ID names the task that is likely to be next. In format 1, each task had its own message.
	ID string `json:"id,omitempty"`
}

// ParseMessage reads a message's body. Its error is an apierror.Unreadable.
func ParseMessage(body string) (Message, error) {
	var m Message
	if err := json.Unmarshal([]byte(body), &m); err != nil {
		return m, apierror.Damaged("The message", err)
	}
	switch {
	case m.Version != recordFormat && m.Version != formerFormat:
		return m, apierror.NewerFormat("The message", int64(m.Version))
	case m.Former() && !validID(m.ID):
		return m, apierror.Damaged("The message", errors.New("it is not a task"))
	}
	return m, nil
}

// Former reports whether an instance of format 1 sent the message.
func (m Message) Former() bool { return m.Version == formerFormat }

// Wake has a worker look at the queue.
func (e *Engine) Wake(ctx context.Context) error { return e.send(ctx, Message{Version: recordFormat}) }

// wakeFor is Wake for a task that has just been queued.
func (e *Engine) wakeFor(ctx context.Context, task *Record) error {
	if !task.Place.Front {
		return e.Wake(ctx)
	}
	return e.send(ctx, Message{Version: recordFormat, ID: task.ID})
}

func (e *Engine) send(ctx context.Context, m Message) error {
	body, _ := json.Marshal(m) // a number and a string always encode
	return e.queue.Send(ctx, dynamo.NewMark(), string(body))
}

// Foresee returns the task that a message names, if that is queued. It changes nothing, and leaves
// every failure to HolderOf.
func (e *Engine) Foresee(ctx context.Context, m Message) *Record {
	task, _ := e.load(ctx, m.ID)
	if task == nil || task.State != Queued {
		return nil
	}
	return task
}
