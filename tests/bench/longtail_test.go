//go:build bench

package bench

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/policy"
)

const (
	tailCallers = 10_000
	// tailExponent makes the caller of rank n call in proportion to 1/n^tailExponent.
	tailExponent = 1.1
	// One request in writesOneIn is a write.
	writesOneIn = 5
)

// visit is one request of the load, and the instance that gets it.
type visit struct {
	caller, instance int
	request          request
}

// longTail draws the load. Each caller has its own user, key and address; only those who call are stored.
func (s *stack) longTail(requests, instances int) []visit {
	g := newGenerator()
	rank := rand.NewZipf(g.Rand, tailExponent, 1, tailCallers-1)
	keys := map[int]string{}
	visits := make([]visit, requests)
	for i := range visits {
		caller := int(rank.Uint64())
		if keys[caller] == "" {
			keys[caller] = s.newMember(identity.Membership{})
		}
		r := get(keys[caller], "/items")
		if g.IntN(writesOneIn) == 0 {
			r = post(keys[caller], "/items", "{}")
		}
		r.address = fmt.Sprintf("198.18.%d.%d", caller/256, caller%256)
		visits[i] = visit{caller, g.IntN(instances), r}
	}
	return visits
}

// newMember adds a user, and returns its key.
func (s *stack) newMember(membership identity.Membership) string {
	name := unique()
	must(s.Identity.AddMember(s.t.Context(), policy.MainSite, name, identity.Scopes, membership))(s.t)
	key, _, err := s.Identity.CreateKey(s.t.Context(), policy.MainSite, name, identity.Scopes)
	return must(key, err)(s.t)
}

// fleet is the instances of one contender.
type fleet []function

func (s *stack) fleetOf(c contender, instances int) fleet {
	all := make(fleet, instances)
	for i := range all {
		all[i] = c.start()
		if i == 0 { // it may have a table to create
			all[i].send(post(s.key, "/items", "{}"), answered)
		}
	}
	return all
}

// serveAtOnce lets each instance take its own visits, side by side.
func (all fleet) serveAtOnce(visits []visit) {
	var instances sync.WaitGroup
	turns := make(chan struct{}, 3) // more would only wait for the emulator
	for i, f := range all {
		instances.Go(func() {
			turns <- struct{}{}
			defer func() { <-turns }()
			for _, v := range visits {
				if v.instance != i {
					continue
				}
				if _, err := f.Invoke(v.request.event()); err != nil {
					f.t.Error(err)
					return
				}
			}
		})
	}
	instances.Wait()
}

// credentials counts how many of the timed visits bring a credential that their instance has not read lately.
type credentials struct {
	read         map[[2]int]time.Time
	unknown, old int
}

func (c *credentials) note(v visit, now time.Time) {
	at := [2]int{v.caller, v.instance}
	last, known := c.read[at]
	switch {
	case !known:
		c.unknown++
	case now.Sub(last) >= timing.Fresh:
		c.old++
	default:
		return
	}
	c.read[at] = now
}

func TestPeersLongTail(t *testing.T) {
	s := newStack(t, 0)
	instances, before, timed := sized(20, 2), sized(1000, 10), sized(400, 20)
	visits := s.longTail(before+timed, instances)
	all := s.contenders()
	contenders := []contender{all[zae], all[flexible], all[gate]}
	fleets := make([]fleet, len(contenders))
	for i, c := range contenders {
		fleets[i] = s.fleetOf(c, instances)
		fleets[i].serveAtOnce(visits[:before])
	}
	seen := credentials{read: map[[2]int]time.Time{}}
	for _, v := range visits[:before] {
		seen.read[[2]int{v.caller, v.instance}] = time.Time{}
	}

	results := make([]result, len(contenders))
	roundTrips := make([]int, len(contenders))
	var direct result
	for _, v := range visits[before:] { // in turns, so that all meet the same machine
		for i, f := range fleets {
			roundTrips[i] += s.meter.Time(func() {
				taken, _ := f[v.instance].send(v.request, answered)
				results[i].samples = append(results[i].samples, taken)
			}).RoundTrips
		}
		seen.note(v, time.Now())
		direct.samples = append(direct.samples, s.upstream.direct(t))
	}

	heading("A long tail of callers", "contender", "mean added ms", "added p50 ms", "added p99 ms", "mean round trips")
	added := make([]float64, len(contenders))
	for i, c := range contenders {
		r, base := results[i], direct.took(50)
		added[i] = r.mean() - base
		row(c.name, added[i], r.took(50)-base, r.took(99)-base, float64(roundTrips[i])/float64(timed))
	}
	fmt.Printf("\nOf the credentials, %d%% were new to their instance and %d%% stale.\n", 100*seen.unknown/timed, 100*seen.old/timed)
	ours := len(contenders) - 1
	for i, peer := range contenders[:ours] {
		atMost("mean added latency with a long tail: below "+peer.name+"'s", added[ours], added[i], " ms")
	}
}
