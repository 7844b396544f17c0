package operation

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/weir/weir/pkg/limit"
	"github.com/weir/weir/pkg/platform/chores"
	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/upstream"
	"github.com/weir/weir/tests/faults/model"
)

var (
	noon      = time.Date(2100, 1, 1, 12, 0, 0, 0, time.UTC)
	allStates = []State{NotStored, Reserved, AwaitingApproval, Queued, Running, Succeeded, Failed, Uncertain, Cancelled}
)

func newEngine(storage *model.Shared, now *time.Time, sender upstream.Sender) *Engine {
	log := slog.New(slog.DiscardHandler)
	clock := func() time.Time { return *now }
	return New(Config{
		Table: dynamo.New(storage, "weir"), Sender: sender, Chores: chores.New(log), Log: log,
		Now: clock, Limiter: limit.New(storage, "weir", limit.WithClock(clock)),
	})
}

func TestOnlyTheListedTransitionsAreStored(t *testing.T) {
	e := newEngine(&model.Shared{}, &noon, nil)
	for _, from := range allStates {
		for _, to := range allStates[1:] {
			before := e.newRecord(Terms{})
			before.State = from
			if from != NotStored {
				if _, err := e.swap(t.Context(), &before, revisionIs("")); err != nil {
					t.Fatal(err)
				}
			}
			next := before
			next.State = to
			_, err := e.save(t.Context(), &next, before)
			stored, _ := e.read(t.Context(), next.key())
			written := stored != nil && stored.revision != before.revision
			if legal := slices.Contains(Transitions[from], to); written != legal || (err == nil) != legal {
				t.Errorf("%q to %q: written is %t, with the error %v", from, to, written, err)
			}
		}
	}
}

func TestATerminalStateLeadsToNoOther(t *testing.T) {
	for from, nexts := range Transitions {
		for _, to := range nexts {
			if from.Terminal() && to != from {
				t.Errorf("%s leads to %s", from, to)
			}
		}
	}
}

func TestHowARunEnds(t *testing.T) {
	answer := func(verdict upstream.Verdict, status int) upstream.Result {
		return upstream.Result{Verdict: verdict, Response: &upstream.Response{Status: status, Header: http.Header{}}}
	}
	e := newEngine(&model.Shared{}, &noon, nil)
	e.policy = &policy.Policy{Queue: policy.Queue{Patience: time.Hour}}
	cut := upstream.Result{Verdict: upstream.Applied, Response: &upstream.Response{Cut: true}}
	for name, c := range map[string]struct {
		result           upstream.Result
		write, firstRead State
		cause            Cause
		keyFree          bool
	}{
		"200":           {answer(upstream.Applied, 200), Succeeded, Succeeded, "", false},
		"too large":     {cut, Succeeded, Failed, ResultCut, false},
		"400":           {answer(upstream.Rejected, 400), Failed, Failed, ErrorAnswer, false},
		"307":           {answer(upstream.Deferred, 307), Failed, Failed, NotStarted, true},
		"no connection": {upstream.Result{Verdict: upstream.NotSent}, Failed, Queued, Unreachable, true},
		"500":           {answer(upstream.Unknown, 500), Uncertain, Queued, ErrorAnswer, false},
		"timeout":       {upstream.Result{Cause: context.DeadlineExceeded}, Uncertain, Queued, TimedOut, false},
		"broken":        {upstream.Result{Cause: errors.New("reset")}, Uncertain, Queued, Broken, false},
	} {
		write := (&Record{Terms: Terms{Write: true}, Attempts: 1}).endingOf(c.result)
		if write.state != c.write || write.cause != c.cause || write.keyFree != c.keyFree {
			t.Errorf("%s: a write ends as %+v", name, write)
		}
		task := Terms{Background: true}
		if read := e.taskEnding(&Record{Terms: task, Attempts: 1}, c.result); read.state != c.firstRead {
			t.Errorf("%s: a read ends as %+v", name, read)
		}
		spent := Record{Terms: task, Attempts: maxReadAttempts}.waiting(noon.Add(-time.Hour))
		if last := e.taskEnding(&spent, c.result); !last.state.Terminal() || last.state == Uncertain {
			t.Errorf("%s: a read's last attempt ends as %+v", name, last)
		}
	}
}
