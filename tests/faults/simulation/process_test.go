package simulation

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/weir/weir/pkg/app"
	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/policy/secret"
	"github.com/weir/weir/pkg/surface/mcp"
	surface "github.com/weir/weir/pkg/surface/request"
	"github.com/weir/weir/pkg/surface/rest"
	"github.com/weir/weir/pkg/upstream/httpclient"
	"github.com/weir/weir/pkg/upstream/mcpclient"
	"github.com/weir/weir/pkg/wire/apigateway"
)

type role string

const (
	restRole role = "api"
	mcpRole  role = "mcp"
	worker   role = "worker"
	sweeper  role = "sweeper"
	console  role = "console"

	queueURL = "tasks.fifo"
)

// process is one instance of a function. It is also that instance's DynamoDB, SQS and network.
type process struct {
	*world
	app     *app.App
	serve   apigateway.Handler
	edition *edition
	current *invocation
	role    role
	name    string
	offset  time.Duration
	dead    bool
	diedAt  time.Time
}

// invoke runs work as Lambda does: on an idle instance if there is one, else on a new one.
func (w *world) invoke(r role, timeout time.Duration, work func(context.Context, *process)) {
	var p *process
	w.idle[r] = slices.DeleteFunc(w.idle[r], (*process).retired)
	if idle := w.idle[r]; len(idle) > 1 || len(idle) == 1 && w.chance(0.8) {
		i := w.IntN(len(idle))
		p = idle[i]
		w.idle[r] = slices.Delete(idle, i, i+1)
	} else {
		p = w.coldStart(r)
	}
	p.current = &invocation{lastFailed: map[dynamo.Key]int{}}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	if work(ctx, p); !p.dead {
		w.idle[r] = append(w.idle[r], p)
	}
}

func (w *world) coldStart(r role) *process {
	w.counts["processes"]++
	p := &process{
		world: w, edition: w.latestEdition(), role: r,
		name: fmt.Sprint(r, w.counts["processes"]), offset: w.between(-w.skew, w.skew),
	}
	rules := new(*p.edition.policy())
	rules.Queue = w.bounds
	web := httpclient.NewClient(rules, secret.New(nil, nil, p.clock), nil, p)
	p.app = app.New(app.Config{
		Stack: "weir", Policy: rules, Dynamo: p, Table: "weir", SQS: p, QueueURL: queueURL,
		HTTP: web, MCP: mcpclient.New(rules, web, p.clock), Log: io.Discard, Now: p.clock,
		Splitting: w.splitting,
	})
	switch r {
	case restRole:
		p.serve = p.app.Serve(surface.REST, rest.New(p.app.Gate))
	case mcpRole:
		p.serve = p.app.Serve(surface.MCP, mcp.New(p.app.Gate))
	}
	return p
}

func (p *process) clock() time.Time { return p.now().Add(p.offset) }

// die lets the process's code run on to its end, but nothing that it does has any effect.
func (p *process) die() {
	if !p.dead {
		p.dead, p.diedAt = true, time.Now()
		p.current.died = true
	}
}
