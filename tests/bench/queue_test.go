//go:build bench

package bench

import (
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/tooling/local"
	"github.com/weir/weir/tests/harness"
)

// eventSource does what Lambda's event source mapping does for the worker.
type eventSource struct {
	*stack
	client *sqs.Client
	queue  string
}

func (s *stack) eventSource(endpoint string) eventSource {
	return eventSource{s, sqs.NewFromConfig(local.AWSConfig(endpoint)), s.queueURL}
}

// deliver receives the next message, has it handled, and deletes it.
func (e eventSource) deliver(handle func(event []byte)) {
	received := must(e.client.ReceiveMessage(e.t.Context(), &sqs.ReceiveMessageInput{QueueUrl: &e.queue}))(e.t)
	if len(received.Messages) != 1 {
		e.t.Fatal("the queue has no message")
	}
	m := received.Messages[0]
	handle(encode(events.SQSEvent{Records: []events.SQSMessage{{MessageId: *m.MessageId, ReceiptHandle: *m.ReceiptHandle, Body: *m.Body}}}))
	must(e.client.DeleteMessage(e.t.Context(), &sqs.DeleteMessageInput{QueueUrl: &e.queue, ReceiptHandle: m.ReceiptHandle}))(e.t)
}

// work gives the worker a task, which must end.
func (f function) work(event []byte) sample {
	taken, answer := f.invoke(event)
	if !strings.Contains(string(answer), `"batchItemFailures":[]`) {
		f.t.Fatalf("the task did not end: %s", answer)
	}
	return taken
}

// TestDrain compares the worker with a loop that makes only the five calls which a worker with one
// message for each task cannot leave out or overlap: receive the message; read whether its caller may
// still run it; store that it is running; and after the upstream's answer store the outcome; delete
// the message.
func TestDrain(t *testing.T) {
	s := newStack(t, 0)
	worker, source := s.function("Worker"), s.eventSource(s.endpoint)
	table, key := dynamo.New(dynamodb.NewFromConfig(local.AWSConfig(s.endpoint)), s.Stack), dynamo.Key{PK: "bare"}
	tasks := sized(120, 20)
	// The first message runs the whole backlog. On AWS another instance takes the others meanwhile.
	weir := func() sample {
		began := time.Now()
		source.deliver(func(event []byte) { worker.work(event) })
		return sample{took: time.Since(began)}
	}
	bare := func() sample {
		began := time.Now()
		for range tasks {
			source.deliver(func([]byte) {
				must(table.Get(t.Context(), key))(t)
				harness.Must(t, table.Put(t.Context(), key, nil, nil))
				s.upstream.call(t)
				harness.Must(t, table.Put(t.Context(), key, nil, nil))
			})
		}
		return sample{took: time.Since(began)}
	}
	fill := func() {
		for range tasks + 1 {
			s.submit("load")
		}
	}
	heading("Draining the queue", "worker", "tasks a second", "round trips", "write units", "read units")
	fill()
	before := s.upstream.requests.Load()
	spent := [2]time.Duration{s.time(weir, 1)[0].took, s.time(bare, 1)[0].took}
	if sent := int(s.upstream.requests.Load() - before); sent != 2*tasks+1 {
		t.Fatalf("%d calls reached the upstream, want %d", sent, 2*tasks+1)
	}
	fill()
	cost := s.bill(weir, 1)
	ran := float64(tasks + 1)
	rates := [2]float64{ran / spent[0].Seconds(), float64(tasks) / spent[1].Seconds()}
	row("Weir", rates[0], float64(cost.RoundTrips)/ran, cost.Write/ran, cost.Read/ran)
	row("the unavoidable calls alone", rates[1], 5, 2, 1)
	peak("Worker", worker)
	count(t, "round trips of a task", cost.RoundTrips/(tasks+1), 5)
	atLeast("tasks drained, of what the unavoidable calls allow", 100*rates[0]/rates[1], 80, "%")
}
