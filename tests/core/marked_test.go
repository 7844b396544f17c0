package core

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weir/weir/pkg/admin"
	"github.com/weir/weir/pkg/core/operation"
	"github.com/weir/weir/tests/bench/meter"
	"github.com/weir/weir/tests/harness"
)

var immediateWrites = []string{"keyed REST", "keyed tool", "tool"}

// failAfterMark lets the work's calls pass up to its mark, as if the process had died just after that.
func (f fixture) failAfterMark(work func()) {
	var marked atomic.Bool
	f.Tap.Intercept(func(call harness.Call, pass func() (*http.Response, error)) (*http.Response, error) {
		if marked.Load() {
			return harness.Down(call, pass)
		}
		marked.Store(setsMark(call))
		return pass()
	})
	defer f.Tap.Intercept(nil)
	work()
}

// sweepUpOne sweeps, and returns the one write that must then be listed as uncertain.
func (f fixture) sweepUpOne(t *testing.T) *operation.Record {
	t.Helper()
	harness.Must(t, f.App.Sweep(t.Context()))
	uncertain, _, err := f.App.Operations.List(t.Context(), "main", []string{"uncertain"}, "", 10)
	if err != nil || len(uncertain) != 1 {
		t.Fatalf("%d are listed as uncertain: %v", len(uncertain), err)
	}
	r, err := f.App.Operations.Get(t.Context(), uncertain[0].ID)
	harness.Must(t, err)
	return r
}

func TestTheSweeperFindsAWriteThatDiedAfterItsCharge(t *testing.T) {
	for _, name := range immediateWrites {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := start(t, harness.Options{Instances: 2}, nil)
			f.failAfterMark(func() { onceOnlyWrites[name](f.client.At(f.URLs[1])) })
			f.Clock.Advance(90 * time.Second)
			r := f.sweepUpOne(t)
			request, err := f.App.Operations.Request(t.Context(), r)
			harness.Must(t, err)
			equal(t, "its request", request.Target+string(request.Body), "/pay{}")
			contains(t, onceOnlyWrites[name](f.client).Body, "uncertain", r.ID)
			equal(t, "upstream calls", f.api.Count(), 1)
		})
	}
}

func TestAWriteThatDiedBeforeItsChargeRunsWeeksLater(t *testing.T) {
	for _, name := range immediateWrites {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := start(t, harness.Options{Instances: 2}, nil)
			var dead atomic.Bool
			f.Tap.Intercept(func(call harness.Call, pass func() (*http.Response, error)) (*http.Response, error) {
				if dead.Load() || setsMark(call) {
					dead.Store(true)
					return harness.Down(call, pass)
				}
				return pass()
			})
			contains(t, onceOnlyWrites[name](f.client.At(f.URLs[1])).Body, "RateLimitUnavailableError")
			f.Tap.Intercept(nil)
			f.Clock.Advance(21 * 24 * time.Hour)
			passed(t, onceOnlyWrites[name](f.client))
			equal(t, "upstream calls", f.api.Count(), 1)
		})
	}
}

func TestAWriteWhoseChargeLostItsReplyIsSentOnce(t *testing.T) {
	for _, name := range immediateWrites {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := start(t, harness.Options{}, nil)
			var marks atomic.Int32
			f.Tap.Intercept(func(call harness.Call, pass func() (*http.Response, error)) (*http.Response, error) {
				response, err := pass()
				if err != nil || !setsMark(call) {
					return response, err
				}
				marks.Add(1)
				_ = response.Body.Close()
				return harness.Down(call, pass)
			})
			passed(t, onceOnlyWrites[name](f.client))
			equal(t, "attempts to mark it", marks.Load(), 1)
			onceOnlyWrites[name](f.client)
			f.Clock.Advance(2 * time.Minute)
			harness.Must(t, f.App.Sweep(t.Context()))
			open, _, err := f.App.Operations.List(t.Context(), "main", []string{"uncertain"}, "", 10)
			harness.Must(t, err)
			equal(t, "open writes", len(open), 0)
			equal(t, "upstream calls", f.api.Count(), 1)
		})
	}
}

func TestAnAmountIsGivenBackWhenAWriteThatDiedIsSettled(t *testing.T) {
	const rules = "  tip: {upstream: api, request: POST /tip, spends: {tips: {from: n}}}\n" +
		"budgets: {tips: {limit: 10, window: day}}"
	f := start(t, harness.Options{Policy: rules}, nil)
	f.Tap.Intercept(func(call harness.Call, pass func() (*http.Response, error)) (*http.Response, error) {
		if call.Stores(operation.Succeeded) {
			return harness.Down(call, pass)
		}
		return pass()
	})
	f.client.Tool("tip", numbered(7))
	f.Clock.Advance(2 * time.Minute)
	_, err := f.App.Operations.Settle(t.Context(), f.sweepUpOne(t), false, "operator", "")
	harness.Must(t, err)
	equal(t, "tips left", left(t, f.client, "tips"), 10)
}

func TestAWriteIsNotMarkedOnLimitsThatWentStaleDuringItsReservation(t *testing.T) {
	f := start(t, harness.Options{}, nil)
	passed(t, f.client.RPC("ping", "{}"))
	_, err := operator(t, f).SetLimit(t.Context(), admin.LimitChange{Budget: "money", Limit: "0"})
	harness.Must(t, err)
	f.Clock.Advance(3900 * time.Millisecond)
	f.Tap.Intercept(func(call harness.Call, pass func() (*http.Response, error)) (*http.Response, error) {
		if call.Stores(operation.Reserved) {
			f.Clock.Advance(1500 * time.Millisecond)
		}
		return pass()
	})
	equal(t, "refused by", onceOnlyWrites["keyed REST"](f.client).RefusedBy(), "money")
	equal(t, "upstream calls", f.api.Count(), 0)
}

func TestWriteUnitsOfAnImmediateWrite(t *testing.T) {
	for name, want := range map[string]float64{"keyed REST write": 4, "tool write": 6} {
		for _, c := range costs {
			if c.name != name {
				continue
			}
			t.Run(name, func(t *testing.T) {
				f := start(t, harness.Options{}, nil)
				passed(t, f.client.RPC("ping", "{}"))
				billed := meter.New(f.Endpoint)
				var units []string
				for n := range 10 {
					f.Tap.Intercept(func(call harness.Call, _ func() (*http.Response, error)) (*http.Response, error) {
						answer := httptest.NewRecorder()
						billed.ServeHTTP(answer, call.Request)
						return answer.Result(), nil
					})
					units = append(units, fmt.Sprint(billed.Bill(0, func() { passed(t, c.send(f, "", n)) }).Write))
				}
				// The minute's first write also puts the caller's counter into the index.
				equal(t, "units", strings.Join(units, " "), fmt.Sprint(want+1)+strings.Repeat(fmt.Sprint(" ", want), 9))
			})
		}
	}
}
