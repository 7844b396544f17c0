//go:build bench

package bench

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/weir/weir/pkg/core/identity"
)

const spendingRoutes = `budgets:
  calls: {limit: 1000000000, window: month, per: tenant}
  crm: {limit: 1000000000, per: everyone}
  priced: {limit: 1000000000, window: day}
plans: {free: {}, pro: {ip: off}}
default_plan: free
routes:
  - {match: "GET /metered", upstream: api, spends: {calls: 1, crm: 1}}
  - {match: "POST /order", upstream: api, spends: {priced: {from: price, times: 100}}}
`

func TestOwnBudgets(t *testing.T) {
	s := stackOf(t, func(upstream string) []byte {
		return bytes.Replace(policySource(upstream, 0), []byte("routes:\n"), []byte(spendingRoutes), 1)
	})
	api, add := s.function("Api"), timings("Your own budgets")
	metered := add(s, "read that spends a tenant's month and everyone's minute", usual, api.repeat(get(s.key, "/metered"), answered))
	count(t, "item writes of a read with two further owners and windows", metered.cost.Writes, 4)
	count(t, "round trips of that read", metered.cost.RoundTrips, 1)

	key := s.newMember(identity.Membership{Plan: "pro"})
	exempt := add(s, "read under a plan with ip: off", usual, api.repeat(get(key, "/items"), answered))
	count(t, "item writes of a read under ip: off", exempt.cost.Writes, 1)

	for _, kb := range []int{1, 400, 4000} {
		body := fmt.Sprintf(`{"records":%s,"price":19.99}`, newGenerator().records(kb<<10))
		add(s, fmt.Sprintf("write with an amount, %d KB", kb), usual/10, api.repeat(post(s.key, "/order", body), answered))
	}
}
