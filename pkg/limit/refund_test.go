package limit_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/weir/weir/pkg/limit"
	"github.com/weir/weir/tests/harness"
)

func used(t *testing.T, l *limit.Limiter, b limit.Budget) int {
	t.Helper()
	decision, err := l.Peek(t.Context(), b)
	harness.Must(t, err)
	return decision.Usage[0].Used
}

func TestARefundReachesEveryInstanceWithinFourSeconds(t *testing.T) {
	w, instances := limiters(t, 2)
	b := limit.Budget{Name: "spend", Key: "ann", Limit: 10, Cost: 10, Refundable: true}
	charged := allow(t, instances[0], b)
	allow(t, instances[1], b)
	w.Clock.Advance(4 * time.Second)
	flood := w.Tap.Count(func() {
		for range 100 {
			allow(t, instances[1], b)
		}
	})
	if len(flood.Calls) != 1 || flood.Writes != 0 {
		t.Errorf("a flood made %d calls and %d writes, want one read", len(flood.Calls), flood.Writes)
	}
	harness.Must(t, instances[0].Refund(t.Context(), charged.Usage...))
	w.Clock.Advance(4 * time.Second)
	if !allow(t, instances[1], b).Allowed() || allow(t, instances[0], b).Allowed() {
		t.Error("the refund should admit exactly one more")
	}
}

func TestARefundWhoseReplyIsLostIsNotSentAgain(t *testing.T) {
	w, instances := limiters(t, 1)
	b := limit.Budget{Name: "spend", Key: "ann", Limit: 10, Refundable: true}
	allow(t, instances[0], b)
	allow(t, instances[0], b)
	charged := allow(t, instances[0], b)
	w.Tap.Intercept(func(call harness.Call, send func() (*http.Response, error)) (*http.Response, error) {
		if response, err := send(); err == nil {
			_ = response.Body.Close()
		}
		return harness.Down(call, send)
	})
	err := instances[0].Refund(t.Context(), charged.Usage...)
	w.Tap.Intercept(nil)
	if got := used(t, instances[0], b); err == nil || got != 2 {
		t.Errorf("used = %d after the error %v, want 2 and an error", got, err)
	}
}

func TestARefundGoesToTheWindowThatWasCharged(t *testing.T) {
	w, instances := limiters(t, 1)
	b := limit.Budget{Name: "spend", Key: "ann", Limit: 10, Refundable: true}
	earlier := allow(t, instances[0], b)
	w.Clock.NextMinute()
	allow(t, instances[0], b)
	harness.Must(t, instances[0].Refund(t.Context(), earlier.Usage...))
	if got := used(t, instances[0], b); got != 1 {
		t.Errorf("used = %d in the next window, want 1", got)
	}
}

func TestARefusalByOneKeyGivesBackTheRefundableOthers(t *testing.T) {
	_, instances := limiters(t, 2)
	own := limit.Budget{Name: "own", Key: "ann", Limit: 1}
	shared := limit.Budget{Name: "shared", Key: "all", Limit: 10, Refundable: true}
	allow(t, instances[0], own, shared)
	if allow(t, instances[1], own, shared).Allowed() || used(t, instances[1], shared) != 1 {
		t.Error("the refused request should leave the shared budget at 1")
	}
}

func TestLabelsNameTheAdmittedRequestsUntilAWindowIsFull(t *testing.T) {
	w, instances := limiters(t, 1)
	l, began := instances[0], w.Clock.Now()
	b := limit.Budget{Name: "calls", Key: "ann", Limit: 1}
	for _, label := range []string{"admitted", "refused"} {
		b.Label = label
		allow(t, l, b)
	}
	labels, complete, err := l.Labels(t.Context(), began, b)
	if err != nil || !complete || !slices.Equal(labels, []string{"admitted"}) {
		t.Errorf("Labels = %v, %t, %v", labels, complete, err)
	}
	w.Clock.NextMinute()
	b.Limit = 1000
	for i := range 110 {
		b.Label = fmt.Sprint(i)
		allow(t, l, b)
	}
	labels, complete, err = l.Labels(t.Context(), began, b)
	if err != nil || complete || len(labels) != 61 {
		t.Errorf("Labels = %d labels, %t, %v; want 61 and incomplete", len(labels), complete, err)
	}
}
