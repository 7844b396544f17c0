// Package local runs Weir without AWS: every function in one process, behind a stand-in for API
// Gateway and the queue's event source, through the same event handlers as on Lambda.
package local

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/weir/weir/pkg/app"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/surface/console"
	"github.com/weir/weir/pkg/surface/mcp"
	"github.com/weir/weir/pkg/surface/oauth"
	"github.com/weir/weir/pkg/surface/request"
	"github.com/weir/weir/pkg/surface/rest"
	"github.com/weir/weir/pkg/tooling/local/gateway"
	"github.com/weir/weir/pkg/tooling/sample"
	"github.com/weir/weir/pkg/upstream/awslambda"
	"github.com/weir/weir/pkg/upstream/httpclient"
	"github.com/weir/weir/pkg/upstream/mcpclient"
	"github.com/weir/weir/pkg/wire/apigateway"
)

// The sample runs in the process too, as the function that this variable names by default.
const (
	sampleVariable = "WEIR_SAMPLE_FUNCTION"
	sampleFunction = "sample"
)

// Config is what an Instance is made of. The stack must have been provisioned.
type Config struct {
	Policy   *policy.Policy
	AWS      aws.Config
	Stack    string
	QueueURL string
	// TableSuffix is as in app.Config.
	TableSuffix string
	Getenv      func(string) (string, bool)
	Log         io.Writer
	Now         func() time.Time
	// UndatedLog and StorageTime are as in app.Config.
	UndatedLog  bool
	StorageTime time.Duration
}

// Instance is one process of an installation.
type Instance struct {
	*app.App
	// Handler is what clients call.
	Handler http.Handler

	sqs      *sqs.Client
	queueURL string
	config   Config
}

// Environment adds to getenv what a deployment sets for the sample policy.
func Environment(getenv func(string) (string, bool)) func(string) (string, bool) {
	return func(name string) (string, bool) {
		if value, ok := getenv(name); ok || name != sampleVariable {
			return value, ok
		}
		return sampleFunction, true
	}
}

// NewInstance assembles an Instance. It makes no call.
func NewInstance(c Config) *Instance {
	i := &Instance{sqs: sqs.NewFromConfig(c.AWS), queueURL: c.QueueURL, config: c}
	secrets := Secrets(c.Getenv, c.AWS, c.Now)
	functions := &invoker{others: awslambda.New(c.AWS)}
	client := httpclient.NewClient(c.Policy, secrets, functions, nil)
	i.App = app.New(app.Config{
		Stack:       c.Stack,
		Policy:      c.Policy,
		Dynamo:      dynamodb.NewFromConfig(c.AWS),
		Table:       c.Stack,
		TableSuffix: c.TableSuffix,
		SQS:         i.sqs,
		QueueURL:    c.QueueURL,
		Notices:     i.sqs,
		Secrets:     secrets,
		HTTP:        client,
		MCP:         mcpclient.New(c.Policy, client, c.Now),
		Log:         c.Log,
		UndatedLog:  c.UndatedLog,
		Now:         c.Now,
		StorageTime: c.StorageTime,
	})
	functions.sample = apigateway.Adapt(sample.New(i.Table, c.Now))
	i.Handler = gateway.New(map[gateway.Function]apigateway.Handler{
		gateway.API:     i.Serve(request.REST, rest.New(i.Gate)),
		gateway.MCP:     i.Serve(request.MCP, mcp.New(i.Gate)),
		gateway.OAuth:   i.Serve(request.OAuth, oauth.New(i.Services)),
		gateway.Console: i.Serve(request.Console, console.New(i.Services)),
	})
	return i
}

// WithPolicy returns a new instance of the same installation.
func (i *Instance) WithPolicy(p *policy.Policy) *Instance {
	c := i.config
	c.Policy = p
	return NewInstance(c)
}

// invoker runs the sample itself, and leaves other functions to the endpoint.
type invoker struct {
	sample apigateway.Handler
	others httpclient.Invoker
}

func (i *invoker) Invoke(ctx context.Context, function string, payload []byte) ([]byte, error) {
	if function != sampleFunction {
		return i.others.Invoke(ctx, function, payload)
	}
	var request events.APIGatewayV2HTTPRequest
	if err := json.Unmarshal(payload, &request); err != nil {
		return nil, err
	}
	response, err := i.sample(ctx, request)
	if err != nil {
		return nil, err
	}
	return json.Marshal(response)
}
