// Package app assembles one instance of Weir. Each function, and the local runner, builds an App
// and puts its own surface on it, so that a function links only the surfaces that it serves.
package app

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"time"

	"github.com/weir/weir/pkg/core"
	"github.com/weir/weir/pkg/core/catalog"
	"github.com/weir/weir/pkg/core/gate"
	"github.com/weir/weir/pkg/core/health"
	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/core/installation"
	"github.com/weir/weir/pkg/core/notice"
	"github.com/weir/weir/pkg/core/operation"
	"github.com/weir/weir/pkg/core/queue"
	"github.com/weir/weir/pkg/core/restore"
	"github.com/weir/weir/pkg/core/settings"
	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/core/upgrade"
	"github.com/weir/weir/pkg/core/worker"
	"github.com/weir/weir/pkg/limit"
	"github.com/weir/weir/pkg/platform/chores"
	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/policy/secret"
	"github.com/weir/weir/pkg/surface/request"
	"github.com/weir/weir/pkg/telemetry/activity"
	"github.com/weir/weir/pkg/telemetry/logline"
	"github.com/weir/weir/pkg/telemetry/requestlog"
	"github.com/weir/weir/pkg/upstream"
	"github.com/weir/weir/pkg/wire/apigateway"
)

// Config is what an App is made of. What a function does not use may be nil.
type Config struct {
	Stack    string
	Policy   *policy.Policy
	Dynamo   dynamo.Client
	Table    string
	SQS      queue.Client
	QueueURL string
	// Notices reaches the notifier's queue. Without it, a notice waits for the sweeper's next run.
	Notices queue.Client
	// TableSuffix follows Table in the name of a restored table that takes its place.
	TableSuffix string
	// Origin is where clients reach Weir. When empty, each request's own host is taken.
	Origin  string
	Secrets *secret.Resolver
	HTTP    upstream.Sender
	MCP     MCPClient
	Log     io.Writer // gets one JSON object a line
	// UndatedLog leaves the time of each line to whoever keeps the log.
	UndatedLog bool
	LogLevel   slog.Level // the lowest that is written
	Now        func() time.Time
	// StorageTime is how long a request waits for storage; zero for timing.Storage.
	StorageTime time.Duration
	// Splitting says when a shared budget moves to several items; zero for the defaults.
	Splitting limit.Splitting
}

// MCPClient reaches MCP upstreams.
type MCPClient interface {
	upstream.Sender
	catalog.ToolLister
}

// App is one instance.
type App struct {
	*core.Services
	Stack string

	bell     *notice.Bell
	chores   *chores.List
	restorer restore.Restorer
	front    request.Front
}

// New assembles an App. It makes no call.
func New(c Config) *App {
	if c.Now == nil {
		c.Now = time.Now
	}
	c.StorageTime = cmp.Or(c.StorageTime, timing.Storage)
	tableName := c.Table + c.TableSuffix
	table := dynamo.New(c.Dynamo, tableName)
	sender := upstreams{policy: c.Policy, http: c.HTTP, mcp: c.MCP}
	log := logline.New(c.Log, logline.Options{Stack: c.Stack, Undated: c.UndatedLog, Least: c.LogLevel})
	pending := chores.New(log)
	limiter := limit.New(c.Dynamo, tableName,
		limit.WithClock(c.Now), limit.WithTimeout(c.StorageTime), limit.WithSplitting(c.Splitting))
	s := &core.Services{
		Policy: c.Policy, Table: table, Now: c.Now, Log: log, Secrets: c.Secrets,
		Installation: installation.New(table, c.Now).WithSuffix(c.TableSuffix),
		Identity:     identity.New(table, c.Policy, c.Now),
		Settings:     settings.New(table, c.Policy, c.Now),
		Catalog:      catalog.New(c.Policy, c.MCP),
		Limiter:      limiter,
		Queue:        queue.New(c.SQS, c.QueueURL, table, c.Now),
	}
	missing := &missingToolsReporter{log: log, activity: activity.New(table, c.Now), now: c.Now}
	s.Catalog.OnNotice(missing.report)
	if c.Secrets != nil {
		s.Catalog.UseEnvironment(c.Secrets.Getenv)
	}
	bell := &notice.Bell{
		Receivers: c.Policy.Notify, SQS: c.Notices, QueueURL: notice.QueueOf(c.QueueURL), Log: log, Now: c.Now,
	}
	s.Health = health.New(health.Config{
		Policy: c.Policy, Settings: s.Settings, Sender: sender, Log: log, Now: c.Now, StorageTime: c.StorageTime,
		Ring: bell.Ring,
	})
	s.Operations = operation.New(operation.Config{
		Table: table, Queue: s.Queue, Policy: c.Policy, Sender: sender, Chores: pending, Log: log, Now: c.Now,
		Limiter: s.Limiter,
		Ring:    bell.Ring, Observe: s.Health.ObserveCall,
	})
	s.Gate = &gate.Gate{
		Policy: c.Policy, Catalog: s.Catalog, Identity: s.Identity, Settings: s.Settings, Installation: s.Installation,
		Limiter: s.Limiter, Operations: s.Operations, Sender: sender, Now: c.Now, StorageTime: c.StorageTime,
		Health: s.Health,
	}
	front := request.Front{
		Policy: c.Policy, Origin: c.Origin, Gate: s.Gate, Log: requestlog.New(table, log, c.Now), Now: c.Now,
	}
	restorer := restore.Restorer{Services: s}
	if c.TableSuffix != "" {
		restorer.Replaced = dynamo.New(c.Dynamo, c.Table)
	}
	return &App{Services: s, restorer: restorer, Stack: c.Stack, bell: bell, chores: pending, front: front}
}

// Serve returns the Lambda handler of a surface, such as request.REST.
func (a *App) Serve(surface string, handler request.Handler) apigateway.Handler {
	return apigateway.Adapt(a.front.Wrap(surface, handler))
}

// Worker returns the worker, whose Handle is the Lambda handler of the queue.
func (a *App) Worker() *worker.Worker {
	return &worker.Worker{
		Gate: a.Gate, Operations: a.Operations, Queue: a.Queue, Chores: a.chores, Log: a.Log, Now: a.Now,
		Seats: a.Policy.Queue.Workers, Health: a.Health,
	}
}

// Notifier returns the notifier, whose Handle is the Lambda handler of its queue.
func (a *App) Notifier() *notice.Notifier {
	return &notice.Notifier{
		Policy: a.Policy, Bell: a.bell, Table: a.Table, Operations: a.Operations, Settings: a.Settings,
		Installation: a.Installation, Secrets: a.Secrets, Origin: a.front.Origin, Log: a.Log, Now: a.Now,
	}
}

// Upgrader returns what brings the stored data up to this release's format.
func (a *App) Upgrader() upgrade.Upgrader { return upgrade.Upgrader{Services: a.Services} }

// Describe stores what the command line needs to know of the installation, which is at that URL.
func (a *App) Describe(ctx context.Context, url string) error {
	return a.Installation.Describe(ctx, url, a.Policy)
}
