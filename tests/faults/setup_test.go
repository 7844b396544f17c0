package faults

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/weir/weir/pkg/core/operation"
	"github.com/weir/weir/tests/harness"
)

const basePolicy = `
version: 1
upstreams:
  api: {url: "${API}"}
routes:
  - {match: "POST /pay", upstream: api, class: money}
tools:
  report: {upstream: api, request: GET /report, background: true}
  load: {upstream: api, request: POST /load, background: true}
  refund: {upstream: api, request: POST /refund, class: money, approval: true}
`

type fixture struct {
	*harness.Weir
	t      *testing.T
	api    *harness.Upstream
	client harness.Client
	sqs    *sqs.Client
}

func start(t *testing.T, handler http.HandlerFunc) fixture {
	t.Helper()
	t.Parallel()
	api := harness.NewUpstream(t, handler)
	w := harness.Start(t, harness.Options{Policy: basePolicy, Env: map[string]string{"API": api.URL}, Instances: 2})
	return fixture{w, t, api, w.Client(w.Key("ann")), sqs.NewFromConfig(w.AWS)}
}

// stall is an upstream that keeps its first call waiting until it is released.
type stall struct {
	entered, released chan struct{}
	taken             atomic.Bool
	release           func()
}

func newStall() *stall {
	s := &stall{entered: make(chan struct{}), released: make(chan struct{})}
	s.release = sync.OnceFunc(func() { close(s.released) })
	return s
}

func (s *stall) serve(w http.ResponseWriter, r *http.Request) {
	if s.taken.CompareAndSwap(false, true) {
		close(s.entered)
		select {
		case <-s.released:
		case <-r.Context().Done():
		}
	}
	_, _ = w.Write([]byte("done"))
}

// during starts the work, and returns once it has reached the upstream. finish lets it end.
func (s *stall) during(t *testing.T, work func()) (finish func()) {
	t.Helper()
	done := make(chan struct{})
	go func() { work(); close(done) }()
	finish = func() { s.release(); <-done }
	t.Cleanup(finish)
	select {
	case <-s.entered:
	case <-done:
		t.Fatal("nothing reached the upstream")
	}
	return finish
}

func submit(t *testing.T, c harness.Client, tool, arguments string) string {
	t.Helper()
	reply := c.Tool(tool, arguments)
	if reply.ToolError() || reply.Task("task_id") == "" {
		t.Fatalf("not accepted: %.400s", reply.Body)
	}
	return reply.Task("task_id")
}

// take removes the oldest message from a queue, and returns its body or "".
func (f fixture) take(url string) string {
	f.t.Helper()
	out, err := f.sqs.ReceiveMessage(f.t.Context(), &sqs.ReceiveMessageInput{QueueUrl: &url, MaxNumberOfMessages: 1})
	harness.Must(f.t, err)
	if len(out.Messages) == 0 {
		return ""
	}
	_, err = f.sqs.DeleteMessage(f.t.Context(), &sqs.DeleteMessageInput{QueueUrl: &url, ReceiptHandle: out.Messages[0].ReceiptHandle})
	harness.Must(f.t, err)
	return aws.ToString(out.Messages[0].Body)
}

// intercepted submits a task, and takes its message from the queue for the test to deliver.
func (f fixture) intercepted(tool, arguments string) (task, message string) {
	f.t.Helper()
	return submit(f.t, f.client, tool, arguments), f.take(f.QueueURL)
}

// deliver hands a message to an instance's worker, and reports whether Lambda would delete it.
func (f fixture) deliver(instance int, message string) (deleted bool) {
	return f.deliverAs(instance, "m", message)
}

func (f fixture) deliverAs(instance int, id, message string) (deleted bool) {
	response, err := f.Instances[instance].Worker().Handle(context.WithoutCancel(f.t.Context()), events.SQSEvent{
		Records: []events.SQSMessage{{MessageId: id, ReceiptHandle: "spent", Body: message}},
	})
	return err == nil && len(response.BatchItemFailures) == 0
}

func (f fixture) sweep() {
	f.t.Helper()
	harness.Must(f.t, f.App.Sweep(f.t.Context()))
}

func (f fixture) record(task string) *operation.Record {
	f.t.Helper()
	r, err := f.App.Operations.Get(f.t.Context(), task)
	if r == nil {
		f.t.Fatalf("no task %s: %v", task, err)
	}
	return r
}

func (f fixture) slots() int {
	f.t.Helper()
	tally, err := f.App.Queue.Tally(f.t.Context())
	harness.Must(f.t, err)
	return tally.Depth()
}

// arrivals lists the arguments that reached the upstream.
func arrivals(api *harness.Upstream) string {
	var list []string
	for _, r := range api.Received() {
		list = append(list, r.URI+r.Body)
	}
	return strings.Join(list, " ")
}

// dieAt fails that AWS call and all after it, as if the process had died there, until the work ends.
func (f fixture) dieAt(last func(harness.Call) bool, work func()) {
	f.t.Helper()
	var dead atomic.Bool
	f.Tap.Intercept(func(call harness.Call, pass func() (*http.Response, error)) (*http.Response, error) {
		if dead.Load() || last(call) {
			dead.Store(true)
			return harness.Down(call, pass)
		}
		return pass()
	})
	defer f.Tap.Intercept(nil)
	work()
	equal(f.t, "it came to that call", dead.Load(), true)
}

func sending(call harness.Call) bool { return call.Operation == "SendMessage" }

// storing matches the write of a record in that state.
func storing(state operation.State) func(harness.Call) bool {
	return func(call harness.Call) bool { return call.Stores(state) }
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}
