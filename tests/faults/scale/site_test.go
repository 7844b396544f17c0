//go:build !race

package scale

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/weir/weir/pkg/app"
	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/policy/policyfile"
	"github.com/weir/weir/pkg/surface/mcp"
	surface "github.com/weir/weir/pkg/surface/request"
	"github.com/weir/weir/pkg/surface/rest"
	"github.com/weir/weir/pkg/upstream"
	"github.com/weir/weir/pkg/wire/apigateway"
	"github.com/weir/weir/tests/faults/model"
)

var seconds = flag.Int("seconds", 0, "run each load at its full rate for this many virtual seconds")

// lasting returns how long a load runs.
func lasting(byDefault time.Duration) time.Duration {
	return cmp.Or(time.Duration(*seconds)*time.Second, byDefault)
}

const upstreamTime = 30 * time.Millisecond

// Every call spends the budgets crm and plan, which each test defines.
const policyText = `
version: 1
%s
upstreams:
  api: {url: "https://api.example.com", spends: {crm: 1, plan: 1}}
routes:
  - {match: GET /items, upstream: api}
  - {match: POST /items, upstream: api}
tools:
  add: {upstream: api, request: POST /items}
  report: {upstream: api, request: GET /report, background: true}
`

func TestMain(m *testing.M) {
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(2 << 30)
	os.Exit(m.Run())
}

// site is an installation. It is also its instances' SQS and upstream.
type site struct {
	t          *testing.T
	policy     *policy.Policy
	storage    model.Shared
	capacity   model.Capacity
	admin      *app.App
	rest       function
	mcp        function
	sent       atomic.Int64 // calls that have reached the upstream
	unanswered string       // the user whose calls time out there
	wakeUps    chan string
}

// function gives each request to the instance that has been idle longest, which knows least.
type function struct {
	start   func() apigateway.Handler
	mu      sync.Mutex
	idle    []apigateway.Handler
	started int
}

func newSite(t *testing.T, rules string) *site {
	s := &site{t: t, wakeUps: make(chan string, 1)}
	s.policy = must(policyfile.Parse("weir.yaml", fmt.Appendf(nil, policyText, rules)))
	s.admin = s.instance()
	s.rest.start = func() apigateway.Handler {
		a := s.instance()
		return a.Serve(surface.REST, rest.New(a.Gate))
	}
	s.mcp.start = func() apigateway.Handler {
		a := s.instance()
		return a.Serve(surface.MCP, mcp.New(a.Gate))
	}
	return s
}

func (s *site) instance() *app.App {
	return app.New(app.Config{
		Stack: "weir", Policy: s.policy, Dynamo: &s.storage, Table: "weir", SQS: s, QueueURL: "tasks.fifo",
		HTTP: s, Log: io.Discard,
	})
}

// addUser returns the new user's API key.
func (s *site) addUser(name, tenant string) string {
	ctx := s.t.Context()
	must(s.admin.Identity.AddUser(ctx, policy.MainSite, name, identity.Scopes))
	must(s.admin.Identity.ChangeUser(ctx, policy.MainSite, name, identity.UserChange{Tenant: &tenant}))
	secret, _, err := s.admin.Identity.CreateKey(ctx, policy.MainSite, name, identity.Scopes)
	return must(secret, err)
}

// warm starts that many instances, as earlier traffic would have.
func (f *function) warm(instances int) {
	for range instances {
		f.idle = append(f.idle, f.start())
	}
	f.started += instances
}

func (f *function) invoke(ctx context.Context, in events.APIGatewayV2HTTPRequest) events.APIGatewayV2HTTPResponse {
	f.mu.Lock()
	if len(f.idle) == 0 {
		f.warm(1)
	}
	serve := f.idle[0]
	f.idle = f.idle[1:]
	f.mu.Unlock()

	out := must(serve(ctx, in))

	f.mu.Lock()
	defer f.mu.Unlock()
	f.idle = append(f.idle, serve)
	return out
}

// overNetwork takes 2 to 6 ms for a call to DynamoDB. One that is throttled fails when the SDK would
// give up, but without the luck of its further attempts.
func overNetwork(ctx context.Context, _ string, apply func() error) error {
	time.Sleep(time.Duration(2+rand.IntN(5)) * time.Millisecond)
	if err := ctx.Err(); err != nil {
		return err
	}
	err := apply()
	if dynamo.IsThrottled(err) {
		time.Sleep(30 * time.Millisecond)
	}
	return err
}

func (s *site) Send(ctx context.Context, request *upstream.Request) upstream.Result {
	if request.LastCheck != nil {
		if err := request.LastCheck(ctx); err != nil {
			return upstream.Result{Verdict: upstream.NotSent, Cause: upstream.StoppedError{Why: err}}
		}
	}
	s.sent.Add(1)
	time.Sleep(upstreamTime)
	if request.User == s.unanswered {
		return upstream.Result{Verdict: upstream.Unknown, Cause: context.DeadlineExceeded}
	}
	return upstream.Result{Verdict: upstream.Applied, Response: &upstream.Response{Status: 200, Body: []byte(`{"ok":true}`)}}
}

func (s *site) SendMessage(_ context.Context, in *sqs.SendMessageInput, _ ...func(*sqs.Options)) (*sqs.SendMessageOutput, error) {
	select {
	case s.wakeUps <- *in.MessageBody:
	default: // the worker is awake already
	}
	return &sqs.SendMessageOutput{}, nil
}

func (s *site) ChangeMessageVisibility(
	context.Context, *sqs.ChangeMessageVisibilityInput, ...func(*sqs.Options),
) (*sqs.ChangeMessageVisibilityOutput, error) {
	return &sqs.ChangeMessageVisibilityOutput{}, nil
}

// work is the worker, until the context ends.
func (s *site) work(ctx context.Context) {
	worker := s.instance().Worker()
	for {
		select {
		case <-ctx.Done():
			return
		case body := <-s.wakeUps:
			shift, cancel := context.WithTimeout(ctx, 15*time.Minute)
			_, _ = worker.Handle(shift, events.SQSEvent{Records: []events.SQSMessage{{Body: body}}})
			cancel()
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
