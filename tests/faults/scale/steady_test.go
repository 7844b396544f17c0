//go:build !race

package scale

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weir/weir/pkg/core/budget"
	"github.com/weir/weir/pkg/policy"
)

const (
	siteRate = 10_000
	// The callers' own budgets are charged, but leave the refusing to everyone's.
	ampleLimits = "limits: {ip: 1000000, read: 10000, write: 10000, tool_call: 10000, mcp_write: 10000}\n"
)

// The two writes in each ten requests. A tool's write is listed in an index, and a keyed REST write is not.
var (
	allListed = [2]kind{toolWrite, toolWrite}
	halfKeyed = [2]kind{keyedWrite, toolWrite}
)

// busySite has 5,000 users, half of them of one tenant. Half of the calls come from one address.
func busySite(t *testing.T, crm string, writes [2]kind) (*site, *load) {
	s := newSite(t, ampleLimits+"budgets: {crm: "+crm+", plan: {limit: 100000000, window: month, per: tenant}}")
	// All of a site's API keys are in one partition, which this load has had DynamoDB split.
	s.capacity.SplitByItem = func(partition string) bool { return strings.HasPrefix(partition, "keys#") }
	keys := make([]string, 5000)
	for n := range keys {
		keys[n] = s.addUser(fmt.Sprint("user", n), fmt.Sprint("tenant", n%2*n))
	}
	kinds := [10]kind{writes[0], 5: writes[1]}
	return s, &load{perSecond: siteRate, request: func(n int) request {
		user := rand.IntN(len(keys))
		return request{kinds[n%len(kinds)], keys[user], address(user / 2 % 2 * user)}
	}}
}

func (s *site) wantExactly(l *load, admitted int) {
	s.t.Helper()
	s.wantOnly("the callers", l, http.StatusOK, http.StatusTooManyRequests)
	if sent := int(s.sent.Load()); sent != admitted || l.answers[http.StatusOK] != admitted {
		s.t.Errorf("%d calls were admitted and %d reached the upstream, want %d", l.answers[http.StatusOK], sent, admitted)
	}
	if len(s.capacity.Throttled) > 0 {
		s.t.Errorf("calls were throttled: %v", s.capacity.Throttled)
	}
}

func TestASiteSpendsExactlyEveryonesDayAtTenThousandRequestsASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		length := lasting(1200 * time.Millisecond)
		limit := int(length.Seconds()*siteRate)*7/10 + 1
		s, callers := busySite(t, fmt.Sprintf("{limit: %d, window: day, per: everyone}", limit), allListed)
		s.run(length, callers)
		s.wantExactly(callers, limit)

		// Each tenant has paid for its admitted calls, and has been given back the refused ones.
		for _, name := range []policy.Budget{"crm", "plan"} {
			row, _ := budget.Find(s.policy.Sites[policy.MainSite], name)
			used := 0
			for _, owner := range must(budget.Usage(t.Context(), s.admin.Limiter, policy.MainSite, row, time.Now(), time.Now())) {
				used += owner.Used
			}
			if used != limit {
				t.Errorf("the usage of %s adds up to %d, want %d", name, used, limit)
			}
		}
	})
}

func TestASiteSpendsExactlyEachOfEveryonesSecondsAtTenThousandRequestsASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limit, windows := 7001, *seconds
		began := time.Now()
		length := time.Duration(windows)*time.Second - 100*time.Millisecond
		if windows == 0 { // the end of one second, and the start of the next
			limit, windows = 3001, 2
			length = 800 * time.Millisecond
			time.Sleep(600 * time.Millisecond)
		}
		s, callers := busySite(t, fmt.Sprintf("{limit: %d, window: second, per: everyone}", limit), halfKeyed)
		s.run(length, callers)
		s.wantExactly(callers, windows*limit)

		row, _ := budget.Find(s.policy.Sites[policy.MainSite], "crm")
		for _, past := range must(s.admin.Limiter.History(t.Context(), began, budget.Account{}.Counter(row, policy.MainSite))) {
			if past.Used[0] != limit {
				t.Errorf("the second from %s counts %d, want %d", past.Start, past.Used[0], limit)
			}
		}
	})
}
