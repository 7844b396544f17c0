package operation

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/weir/weir/pkg/core/queue"
	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/limit"
	"github.com/weir/weir/pkg/platform/chores"
	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/telemetry/activity"
	"github.com/weir/weir/pkg/upstream"
)

const (
	rememberedDuplicates = 1024
	rememberedOwners     = 1024
)

// Config is what an Engine needs.
type Config struct {
	Table   *dynamo.Table
	Queue   *queue.Queue
	Limiter *limit.Limiter
	Policy  *policy.Policy
	Sender  upstream.Sender // nil where nothing is run
	Chores  *chores.List
	Log     *slog.Logger
	Now     func() time.Time
	// Ring, if set, is told when a record has been stored that waits for a person.
	Ring func(context.Context, policy.Event)
	// Observe, if set, is told what came of each immediate write, while its outcome is stored.
	Observe func(context.Context, *upstream.Request, upstream.Result)
}

// Engine makes every transition.
type Engine struct {
	table    *dynamo.Table
	activity *activity.Log
	queue    *queue.Queue
	limiter  *limit.Limiter
	policy   *policy.Policy
	sender   upstream.Sender
	chores   *chores.List
	log      *slog.Logger
	now      func() time.Time
	ring     func(context.Context, policy.Event)
	observer func(context.Context, *upstream.Request, upstream.Result)

	lastEnded *lru.Cache[string, endedWrite] // by fingerprint
	noRoom    *lru.Cache[string, shortage]   // by owner
	madeRoom  atomic.Int64                   // when a full queue was last looked through, in Unix nanoseconds
}

// New returns an Engine. It makes no call.
func New(c Config) *Engine {
	lastEnded, _ := lru.New[string, endedWrite](rememberedDuplicates) // fails only on a size below one
	noRoom, _ := lru.New[string, shortage](rememberedOwners)
	return &Engine{
		table: c.Table, queue: c.Queue, policy: c.Policy, sender: c.Sender, chores: c.Chores, log: c.Log, now: c.Now,
		limiter: c.Limiter, ring: c.Ring, observer: c.Observe, lastEnded: lastEnded, noRoom: noRoom,
		activity: activity.New(c.Table, c.Now),
	}
}

func (e *Engine) observe(ctx context.Context, request *upstream.Request, result upstream.Result) {
	if e.observer != nil {
		e.observer(ctx, request, result)
	}
}

// ringFor follows a record that has been stored.
func (e *Engine) ringFor(ctx context.Context, r *Record) {
	switch {
	case e.ring == nil:
	case r.State == AwaitingApproval:
		e.ring(ctx, policy.EventApproval)
	case r.Unsettled():
		e.ring(ctx, policy.EventUncertain)
	}
}

// detach gives work that must follow a failure its own time, after the request's has run out.
func detach(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), timeout)
}

func (e *Engine) cleanUp(ctx context.Context, list ...chores.Chore) {
	e.chores.TryWithin(ctx, timing.CleanUp, list...)
}
