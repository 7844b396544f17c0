//go:build !race

package scale

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weir/weir/pkg/policy"
)

const (
	largeShares = "budgets: {crm: {limit: 10000000, per: everyone}, plan: {limit: 10000000, window: day, per: tenant}}\n"
	smallShare  = "budgets: {crm: {limit: 100, window: second, per: everyone}, plan: {limit: off, per: tenant}}\n"

	limitsOff    = "limits: {ip: off, read: off, write: off, tool_call: off, mcp_write: off, submit: off}\n"
	limitsRaised = "limits: {ip: 1000000, read: 1000000, write: 1000000, tool_call: 1000000, mcp_write: 1000000, submit: 1000000}\n"
)

type addresses int

const (
	ownAddress    addresses = iota
	sharedAddress           // the others' too
	manyAddresses
)

type credential int

const (
	goodKey credential = iota
	revokedKey
	madeUpKeys
	wrongSecrets // for a key that exists
)

var floods = map[string]struct {
	rules string
	kind
	addresses
	credential
	usesUp   bool // a budget of the others'
	timesOut bool // at the upstream, which is noted in the site's settings
}{
	"reads":                             {rules: largeShares},
	"reads from many addresses":         {rules: largeShares, addresses: manyAddresses},
	"reads without limits":              {rules: largeShares + limitsOff},
	"reads from a shared address":       {rules: largeShares + limitsRaised, addresses: sharedAddress},
	"reads of a small shared budget":    {rules: smallShare + limitsOff, usesUp: true},
	"keyed writes from many addresses":  {rules: largeShares, kind: keyedWrite, addresses: manyAddresses},
	"keyed writes without limits":       {rules: largeShares + limitsOff, kind: keyedWrite},
	"tool writes under raised limits":   {rules: largeShares + limitsRaised, kind: toolWrite},
	"submissions from many addresses":   {rules: largeShares, kind: submission, addresses: manyAddresses},
	"submissions without limits":        {rules: largeShares + limitsOff, kind: submission},
	"reads that time out":               {rules: largeShares + limitsOff, timesOut: true},
	"writes that time out":              {rules: largeShares + limitsOff, kind: keyedWrite, timesOut: true},
	"made-up keys":                      {rules: largeShares, credential: madeUpKeys},
	"made-up keys from many addresses":  {rules: largeShares, credential: madeUpKeys, addresses: manyAddresses},
	"wrong secrets from many addresses": {rules: largeShares, credential: wrongSecrets, addresses: manyAddresses},
	"a revoked key from many addresses": {rules: largeShares, credential: revokedKey, addresses: manyAddresses},
}

// The others are of the flooder's tenant, make every kind of call, and share 300 instances with it.
func TestOneCallersFloodGivesNoOtherCallerA503(t *testing.T) {
	for name, f := range floods {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newSite(t, f.rules)
				s.rest.warm(300)
				s.mcp.warm(300)
				flooder := s.addUser("flooder", "acme")
				if f.timesOut {
					s.unanswered = "flooder"
				}
				if f.credential == revokedKey {
					must(s.admin.Identity.RevokeKey(t.Context(), policy.MainSite, flooder))
				}
				flood := &load{perSecond: siteRate, request: func(n int) request {
					r := request{f.kind, flooder, address(0)}
					if f.addresses == manyAddresses {
						r.address = address(1000 + n%50_000)
					}
					switch f.credential {
					case madeUpKeys:
						r.key = withNewEnd(flooder, len(flooder)-1-strings.LastIndex(flooder, "_"))
					case wrongSecrets:
						r.key = withNewEnd(flooder, 20)
					}
					return r
				}}
				others := s.bystanders(f.addresses == sharedAddress)
				length := 200 * time.Millisecond // twice the writes that a key takes
				if f.credential != goodKey {
					length *= 2 // and more than the reads
				}
				s.run(lasting(length), flood, others)

				t.Logf("the flood got %v", flood.answers)
				for meter := range s.capacity.Throttled {
					if meter.Index != "" {
						t.Errorf("%+v was throttled, which on AWS can slow writes that have no entry there", meter)
					}
				}
				if f.usesUp {
					s.wantOnly("the others", others, http.StatusOK, http.StatusTooManyRequests)
				} else {
					s.wantOnly("the others", others, http.StatusOK)
				}
			})
		})
	}
}

// bystanders are 200 users within their budgets, one in twenty of whose calls is a submission.
func (s *site) bystanders(shareAddress bool) *load {
	keys := make([]string, 200)
	for n := range keys {
		keys[n] = s.addUser(fmt.Sprint("user", n), "acme")
	}
	kinds := [19]kind{1: keyedWrite, 5: toolWrite, 9: submission, 13: keyedWrite}
	return &load{perSecond: 200, request: func(n int) request {
		user := n % len(keys)
		if shareAddress {
			return request{kinds[n%len(kinds)], keys[user], address(0)}
		}
		return request{kinds[n%len(kinds)], keys[user], address(1 + user)}
	}}
}

// withNewEnd returns a key of the same form, whose last n characters are made up.
func withNewEnd(key string, n int) string {
	return key[:len(key)-n] + strings.ToLower(rand.Text() + rand.Text() + rand.Text())[:n]
}
