//go:build !race

package scale

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weir/weir/pkg/core/settings"
	"github.com/weir/weir/pkg/policy"
)

func (s *site) setLimit(target settings.Target, n int) {
	must(s.admin.Settings.Set(s.t.Context(), policy.MainSite, settings.Rule{Budget: "crm", Target: target, Limit: policy.Limit{N: n}}))
	time.Sleep(5 * time.Second)
}

// Each burst begins on instances whose settings are stale, and so charge by the former limit.
func TestABusyBudgetFollowsItsLimitExactly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, ampleLimits+"budgets: {crm: {limit: 1000000, window: day, per: everyone}, plan: {limit: off}}")
		ann, bob := s.addUser("ann", "acme"), s.addUser("bob", "acme")
		burst := func(key string, wantInAll int) {
			t.Helper()
			l := &load{perSecond: 800, request: func(int) request { return request{read, key, address(0)} }}
			s.run(500*time.Millisecond, l)
			if sent := int(s.sent.Load()); sent != wantInAll || l.answers[http.StatusServiceUnavailable] > 0 {
				t.Fatalf("%d have been admitted in all, want %d; the answers were %v", sent, wantInAll, l.answers)
			}
		}
		burst(ann, 400)
		s.setLimit(settings.Target{}, 400)
		burst(ann, 400)
		s.setLimit(settings.Target{}, 1500)
		burst(ann, 800)
		s.setLimit(settings.Target{Kind: settings.ForUser, Name: "bob"}, 903)
		burst(bob, 903)
		burst(ann, 1303)
		s.setLimit(settings.Target{}, 1310)
		burst(ann, 1310)

		s.setLimit(settings.Target{}, 2000)
		shown := s.rest.invoke(t.Context(), event(http.MethodGet, "/weir/budgets", request{read, ann, address(0)})).Body
		if want := fmt.Sprintf(`"limit":2000,"remaining":%d`, 2000-1310); !strings.Contains(shown, want) {
			t.Errorf("the budgets are shown as %s, without %s", shown, want)
		}
	})
}
