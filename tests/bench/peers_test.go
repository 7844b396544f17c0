//go:build bench

package bench

import (
	"fmt"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/weir/weir/pkg/tooling/local"
	"github.com/weir/weir/tests/harness"
)

const (
	floodLimit     = 60
	floodRequests  = 5000
	floodInstances = 4
)

// contender charges three budgets on two keys for POST /items, and then asks the upstream. Only
// Weir's gate also authenticates the caller, checks its rights and logs the request.
type contender struct {
	name  string
	start func() function
	flood request // spends a budget of floodLimit
}

// The contenders, in order.
const (
	gate = iota
	library
	flexible
	zae
)

func (s *stack) contenders() []contender {
	flood, zaeTable := post(s.key, "/flood", ""), unique()
	return []contender{
		gate:     {"Weir, the whole gate", func() function { return s.function("Api") }, get("", "/open")},
		library:  {"Weir, pkg/limit", func() function { return s.start(nil, programs+"library") }, flood},
		flexible: {"rate-limiter-flexible", s.nodePeer("handler", nil), flood},
		zae: {"zae-limiter", func() function {
			return s.start([]string{"PEER_TABLE=" + zaeTable}, programs+"python/bin/python", "peers/python/handler.py")
		}, flood},
	}
}

// nodePeer creates the peer's table, and returns what starts an instance.
func (s *stack) nodePeer(script string, env []string) func() function {
	table, key, node := unique(), aws.String("key"), must(exec.LookPath("node"))(s.t)
	must(dynamodb.NewFromConfig(local.AWSConfig(harness.Endpoint())).CreateTable(s.t.Context(), &dynamodb.CreateTableInput{
		TableName: &table, BillingMode: types.BillingModePayPerRequest,
		KeySchema:            []types.KeySchemaElement{{AttributeName: key, KeyType: types.KeyTypeHash}},
		AttributeDefinitions: []types.AttributeDefinition{{AttributeName: key, AttributeType: types.ScalarAttributeTypeS}},
	}))(s.t)
	return func() function {
		return s.start(append(env, "PEER_TABLE="+table), node, programs+"node/"+script+".cjs")
	}
}

func TestPeersAdmit(t *testing.T) {
	s := newStack(t, 0)
	contenders := s.contenders()
	probes, results := make([]probe, len(contenders)), make([]result, len(contenders))
	for i, c := range contenders {
		probes[i] = c.start().repeat(post(s.key, "/items", "{}"), answered)
		for range sized(500, 5) { // for Node's compiler
			probes[i]()
		}
		results[i].cost = s.bill(probes[i], 3)
	}
	var direct result
	for range sized(25, 1) { // in turns, so that all meet the same machine
		for i, p := range probes {
			results[i].samples = append(results[i].samples, s.time(p, 20)...)
		}
		direct.samples = append(direct.samples, s.time(func() sample { return s.upstream.direct(t) }, 20)...)
	}
	added := func(i, percent int) float64 { return results[i].took(percent) - direct.took(50) }
	heading("An admitted request", append([]string{"contender", "added p50 ms", "added p99 ms", "CPU ms"}, costColumns...)...)
	for i, c := range contenders {
		row(append([]any{c.name, added(i, 50), added(i, 99), results[i].cpu()}, results[i].costCells()...)...)
	}
	count(t, "item writes per admitted request, authentication included", results[gate].cost.Writes, 2)
	count(t, "sequential round trips", results[gate].cost.RoundTrips, 1)
	atMost("added latency, p50: half of rate-limiter-flexible's", added(gate, 50), added(flexible, 50)/2, " ms")
	atMost("added latency, p50: below zae-limiter's", added(gate, 50), added(zae, 50), " ms")
}

// TestPeersRareCallers has callers that an instance has never seen, and the same a minute later.
func TestPeersRareCallers(t *testing.T) {
	s := newStack(t, 0)
	const billed = 2
	callers := make([]request, sized(20, 1)+billed)
	for i := range callers {
		callers[i] = post(s.newKey(), "/items", "{}")
		callers[i].address = fmt.Sprint("198.51.100.", i)
	}
	contenders := s.contenders()
	functions := make([]function, len(contenders))
	for i, c := range contenders {
		functions[i] = c.start()
		s.time(functions[i].repeat(post(s.key, "/items", "{}"), answered), sized(100, 1))
	}
	round := func(title string) (ofGate result) {
		heading(title, append([]string{"contender", "p50 ms"}, costColumns...)...)
		for i, c := range contenders {
			next := 0
			p := functions[i].each(func() request { next++; return callers[next-1] }, answered)
			r := result{s.time(p, len(callers)-billed), s.bill(p, billed)}
			if row(append([]any{c.name, r.took(50)}, r.costCells()...)...); i == gate {
				ofGate = r
			}
		}
		return ofGate
	}
	round("A caller's first request")
	time.Sleep(time.Duration(sized(61, 5)) * time.Second) // five are enough for Weir to read the credential again
	later := round("A caller who comes once a minute")
	count(t, "round trips of a write by a caller who comes once a minute", later.cost.RoundTrips, 2)
}

func TestPeersFlood(t *testing.T) {
	s := newStack(t, 0)
	heading("A flood", "contender", "admitted", "item writes", "calls", "seconds")
	for i, c := range s.contenders() {
		instances := make([]function, floodInstances)
		for i := range instances {
			instances[i] = c.start()
			instances[i].send(post(s.key, "/items", "{}"), answered)
		}
		if left := time.Minute - time.Since(time.Now().Truncate(time.Minute)); i <= library && left < 15*time.Second {
			time.Sleep(left) // Weir's windows follow the clock
		}
		event, before, began := c.flood.event(), s.upstream.requests.Load(), time.Now()
		tally := s.meter.Time(func() {
			var clients sync.WaitGroup
			for _, f := range instances {
				clients.Go(func() {
					for range floodRequests / floodInstances {
						if _, err := f.Invoke(event); err != nil {
							t.Error(err)
							return
						}
					}
				})
			}
			clients.Wait()
		})
		admitted := s.upstream.requests.Load() - before
		row(c.name, admitted, tally.Writes, tally.Calls, time.Since(began).Seconds())
		if admitted < floodLimit || i <= library && admitted > floodLimit {
			t.Errorf("%s admitted %d on a limit of %d", c.name, admitted, floodLimit)
		}
		if i == library {
			count(t, "item writes in a flood, pkg/limit", tally.Writes, 70)
		}
		for _, f := range instances {
			f.Stop()
		}
	}
}
