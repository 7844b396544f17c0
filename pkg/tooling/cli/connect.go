package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/weir/weir/pkg/app"
	"github.com/weir/weir/pkg/core/installation"
	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/tooling/local"
)

const (
	defaultStack   = "weir"
	connectTimeout = 10 * time.Second
)

// connect returns the installation that the flags name, and its URL. Its policy is the outline
// that the installation keeps of itself: sites and limits, but no routes or tools.
func (e *env) connect(ctx context.Context) (a *app.App, baseURL string, err error) {
	cfg, stack, err := e.target(ctx)
	if err != nil {
		return nil, "", err
	}
	described, err := e.describe(ctx, cfg, stack)
	if err != nil {
		return nil, "", err
	}
	if described.Upgrading {
		fmt.Fprintf(e.Err, "weir: the stored data of the stack %q is not upgraded yet, so a user's counts leave out "+
			"their API keys. Deploy this release, and its sweeper does that; see docs/upgrading.md\n", stack)
	}
	client := dynamodb.NewFromConfig(cfg)
	a = app.New(app.Config{
		Stack: stack, Policy: described.Policy, Dynamo: client, Table: stack, Now: e.Now,
		Log: e.Err, LogLevel: slog.LevelWarn, // a command says itself what it did
		SQS: queueByName{sqs.NewFromConfig(cfg)}, QueueURL: local.QueueName(stack), TableSuffix: described.TableSuffix,
	})
	return a, cmp.Or(runningURL(ctx, aws.ToString(cfg.BaseEndpoint), stack), described.URL), nil
}

// queueByName takes a queue's name for its URL, so that only a command that sends a message looks that up.
type queueByName struct{ *sqs.Client }

func (c queueByName) SendMessage(
	ctx context.Context, in *sqs.SendMessageInput, options ...func(*sqs.Options),
) (*sqs.SendMessageOutput, error) {
	found, err := c.GetQueueUrl(ctx, &sqs.GetQueueUrlInput{QueueName: in.QueueUrl})
	if err != nil {
		return nil, err
	}
	addressed := *in
	addressed.QueueUrl = found.QueueUrl
	return c.Client.SendMessage(ctx, &addressed, options...)
}

// describe reads what the stack keeps of itself.
func (e *env) describe(ctx context.Context, cfg aws.Config, stack string) (*installation.Description, error) {
	where := aws.ToString(cfg.BaseEndpoint)
	if where == "" {
		where = "the region " + cfg.Region
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	client := dynamodb.NewFromConfig(cfg)
	described, err := installation.New(dynamo.New(client, stack), e.Now).Description(ctx)
	if described != nil && described.TableSuffix != "" {
		described, err = e.describeRestored(ctx, client, stack, described.TableSuffix)
	}
	if _, missing := errors.AsType[*types.ResourceNotFoundException](err); missing {
		return nil, fmt.Errorf("there is no stack %q at %s; check --stack, or start it with `weir dev`", stack, where)
	}
	if err != nil {
		return nil, fmt.Errorf(
			"cannot reach the stack %q at %s; check --endpoint, or for a deployed stack your AWS credentials: %w",
			stack, where, err)
	}
	if described == nil {
		return nil, fmt.Errorf(
			"the stack %q is not ready: its sweeper first runs within a minute of deployment; try again then", stack)
	}
	return described, nil
}

// describeRestored returns nil until the sweeper has adopted that table.
func (e *env) describeRestored(
	ctx context.Context, client *dynamodb.Client, stack, suffix string,
) (*installation.Description, error) {
	described, err := installation.New(dynamo.New(client, stack+suffix), e.Now).WithSuffix(suffix).Description(ctx)
	if described == nil || described.TableSuffix != suffix {
		return nil, err
	}
	return described, nil
}

func (e *env) target(ctx context.Context) (cfg aws.Config, stack string, err error) {
	switch {
	case e.endpoint != "":
		return local.AWSConfig(e.endpoint), cmp.Or(e.stack, defaultStack), checkEndpoint(e.endpoint)
	case e.stack != "":
		cfg, err = e.account(ctx)
		return cfg, e.stack, err
	default:
		dev, err := e.findDev(ctx)
		return local.AWSConfig(dev.Endpoint), dev.Stack, err
	}
}

// account is the way to a deployed stack, through the operator's usual credentials.
func (e *env) account(ctx context.Context, options ...func(*config.LoadOptions) error) (aws.Config, error) {
	cfg, err := config.LoadDefaultConfig(ctx, options...)
	if err == nil && cfg.Region == "" {
		err = fmt.Errorf(
			"no AWS region is set for the stack %q; set AWS_REGION or AWS_PROFILE, or give --endpoint for a local one", e.stack)
	}
	return cfg, err
}

func checkEndpoint(endpoint string) error {
	if u, err := url.Parse(endpoint); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return fmt.Errorf("--endpoint %q is not a URL; write it like http://127.0.0.1:4566", endpoint)
	}
	return nil
}
