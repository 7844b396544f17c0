package simulation

import (
	"context"
	"io"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weir/weir/pkg/app"
	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/core/operation"
	"github.com/weir/weir/pkg/limit"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/tests/faults/model"
)

const (
	agentsPerUser = 2
	// recovery is how long the installation has, once the faults end, to finish all its work.
	recovery     = 45 * time.Minute
	sweepTimeout = 55 * time.Second
)

// world is one schedule: an installation, its faults, its clients, and the history of what they did.
type world struct {
	*scheduler
	weather
	history
	admin      *app.App          // reaches the table at once, and without faults
	script     func(*send) reply // if set, it answers for the REST upstreams
	bank       bank
	bounds     policy.Queue
	splitting  limit.Splitting
	keys       map[string][]apiKey // by user, oldest first
	oldOnesEnd time.Time           // when processes with an earlier policy take no more work
	idle       map[role][]*process
	jumped     atomic.Int64 // nanoseconds; read by goroutines that end without a further call
	agents     int
	crowded    bool // its agents favour background tasks
	over       bool

	table              *model.Table
	queue, deadLetters model.Queue
	polls, poisons     int
}

func newWorld(seed uint64, tracing bool) *world {
	return &world{
		scheduler: &scheduler{Rand: rand.New(rand.NewPCG(seed, 0)), start: time.Now(), tracing: tracing},
		history: history{
			handed: map[string]bool{}, unclear: map[string]bool{},
			records: map[string]*record{}, recordOf: map[string]*record{},
			editions: []*edition{firstEdition}, queueWasFull: map[string]time.Time{}, counts: map[string]int{},
		},
		keys: map[string][]apiKey{}, idle: map[role][]*process{},
	}
}

// simulate runs the schedule of a seed. It must be called in a synctest bubble.
func simulate(t *testing.T, seed uint64, tracing bool) *world {
	t.Helper()
	w := newWorld(seed, tracing)
	// Time starts with the leap year 2000.
	beforeMidnight := pick(w.scheduler, day, 31*day, 366*day) - w.between(0, 30*time.Second)
	w.jumped.Store(int64(pick(w.scheduler, w.between(0, time.Hour), w.between(0, time.Hour), beforeMidnight)))
	w.bank.stateless = w.chance(0.5)
	w.table = &model.Table{Changed: w.observe, HideOldItem: w.chance(0.2), IndexLag: func() time.Duration { return w.between(0, 2*time.Second) }}
	w.forecast()
	w.bounds = firstEdition.policy().Queue
	w.crowded = w.chance(0.25)
	w.bounds.Workers = pick(w.scheduler, 1, 1, 2)
	w.bounds.Patience = pick(w.scheduler, 2*time.Second, time.Hour)

	w.admin = app.New(app.Config{Policy: firstEdition.policy(), Dynamo: w.table, Log: io.Discard, Now: w.now})
	w.drawSplitting()
	for _, user := range users {
		must(w.admin.Identity.AddUser(t.Context(), policy.MainSite, user, identity.Scopes))
		for range 1 + w.IntN(2) {
			w.addKey(user)
		}
		for range agentsPerUser {
			w.startAgent(w.between(0, time.Second), func() { w.agent(user) })
		}
	}
	w.spawn(0, w.settle)
	w.after(w.between(0, time.Minute), w.sweep)
	// Some storms end early, so that retries meet what a fault has only just left behind.
	ends := time.Now().Add(pick(w.scheduler, w.between(0, 20*time.Second), day, day, day))
	w.after(0, func() { w.storm(ends) })
	w.run()
	w.check()
	return w
}

func (w *world) sweep() {
	if w.over {
		return
	}
	w.table.Expire(w.now().Add(-maxSkew))
	w.spawn(0, func() {
		w.invoke(sweeper, sweepTimeout, func(ctx context.Context, p *process) {
			_ = p.app.Sweep(ctx) // what a failed sweep leaves is the next one's
		})
	})
	w.after(time.Minute, w.sweep)
}

// storm lasts until the agents are done, or its time is. Then they retry what has not run, and ask
// for nothing else, so that the worker and the sweeper must end what is left.
func (w *world) storm(ends time.Time) {
	if w.agents == 0 || time.Now().After(ends) {
		w.calm = true
		w.note("the faults end")
		w.faultLasts(0)
		w.allowEverything()
		for _, i := range w.intents {
			w.spawn(w.between(0, 6*time.Second), func() { w.insist(i) })
		}
		w.recover(time.Now().Add(recovery))
		return
	}
	if m := w.draw(operator, nil); m != none {
		w.change(m)
	}
	if !w.workersOnly && w.draw(clock, nil) == jumps {
		w.jumpClock(w.between(0, pick(w.scheduler, 20*time.Second, 2*time.Minute, 2*time.Hour)))
	}
	w.after(w.between(0, 4*time.Second), func() { w.storm(ends) })
}

func (w *world) recover(deadline time.Time) {
	waiting, unfinished := 0, len(w.queue.Messages)+w.actors
	for _, r := range w.records {
		if r.State == operation.AwaitingApproval && w.now().Before(r.Deadline) {
			waiting++
		} else if r.unfinished() || w.awaitsSweeper(r) {
			unfinished++
		}
	}
	// A write that is still on its way may yet make work.
	quiet := len(w.faultTimes) == 0 || time.Since(w.faultTimes[len(w.faultTimes)-1]) > maxLateness
	switch {
	case time.Now().After(deadline), quiet && waiting+unfinished+w.slotsHeld() == 0:
		w.over = true
		return
	case quiet && unfinished == 0 && waiting > 0:
		w.jumped.Add(int64(time.Hour)) // in place of sixty sweeps
	}
	w.after(10*time.Second, func() { w.recover(deadline) })
}
