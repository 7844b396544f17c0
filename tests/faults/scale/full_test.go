//go:build !race

package scale

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weir/weir/tests/faults/model"
)

func TestACallerWhoseShareStaysFullCausesNoMoreWritesOfTheTally(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, largeShares+"queue: {per_caller: 3}")
		key := s.addUser("ann", "acme")
		if err := s.admin.Queue.SetPaused(t.Context(), true); err != nil {
			t.Fatal(err)
		}
		submit := func(int) request { return request{submission, key, address(0)} }
		s.run(time.Second, &load{perSecond: 5, request: submit})

		s.capacity = model.Capacity{}
		later := &load{perSecond: 5, request: submit}
		s.run(10*time.Second, later)
		s.wantOnly("the caller", later, http.StatusTooManyRequests)
		if units := s.capacity.Peaks()[model.Meter{Key: "queue#tally"}]; units > 0 {
			t.Errorf("the tally took up to %.0f write units a second", units)
		}
	})
}
