// Package price computes what a million requests cost on AWS. docs/deploying.md explains the model.
package price

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/tooling/local"
	"github.com/weir/weir/tests/bench/meter"
	"github.com/weir/weir/tests/harness"
)

// List prices in us-east-1, in dollars for a million.
const (
	gatewayRequest = 1.00
	invocation     = 0.20
	gbSecond       = 13.3334 // on arm64
	writeUnit      = 0.625
	readUnit       = 0.125
	queueCall      = 0.50
	logByte        = 0.50 * 1e6 / (1 << 30)
)

const (
	assumedSeconds    = 0.1 // of each invocation, the upstream's time included
	queueCallsPerTask = 4   // send, receive, change visibility, delete
)

// Bill is that of one request, with its share of the sweeper's work.
type Bill struct {
	meter.Units
	LogBytes float64
	tasks    float64
}

// Storage is the dollars for DynamoDB and SQS, for a million.
func (b Bill) Storage() float64 {
	return b.Write*writeUnit + b.Read*readUnit + b.tasks*queueCallsPerTask*queueCall
}

// Total is all the dollars for a million.
func (b Bill) Total() float64 {
	compute := (1 + b.tasks) * (invocation + assumedSeconds*gbSecond*MemoryMB/1024)
	return gatewayRequest + compute + b.Storage() + b.LogBytes*logByte
}

// Measure sends that many requests of one known caller, a second apart.
func (k Kind) Measure(t testing.TB, requests int) Bill {
	w := harness.Start(t, harness.Options{Policy: policySource})
	counted, log := meter.New(w.Endpoint), &harness.Log{}
	instance := meteredInstance(t, w, counted, log)
	server := httptest.NewServer(instance.Handler)
	t.Cleanup(server.Close)
	client := w.Client(k.key(t, w)).At(server.URL)

	sweeps := func() {
		for range 3 { // what a request leaves to the sweeper is done by then
			w.Clock.Advance(timing.Sweep)
			harness.Must(t, instance.Sweep(t.Context()))
		}
	}
	sweeps() // the first may have more to do
	idle := counted.Bill(0, sweeps)
	// A minute of requests then has one minute's costs, as in a steady stream, and not those of two.
	w.Clock.NextMinute()
	linesBefore := len(log.Lines())
	served := counted.Bill(0, func() {
		for n := range requests {
			reply := k.send(client, n)
			if reply.Status != http.StatusOK || reply.ToolError() || reply.RefusedBy() != "" {
				t.Fatalf("%d %s", reply.Status, reply.Body)
			}
			for range k.tasks {
				_, err := instance.WorkOnce(t.Context(), 0)
				harness.Must(t, err)
			}
			w.Clock.Advance(time.Second)
		}
	})
	written := strings.Join(log.Lines()[linesBefore:], "\n")
	swept := counted.Bill(0, sweeps)

	n := float64(requests)
	return Bill{
		Units: meter.Units{
			Write: (served.Write + swept.Write - idle.Write) / n,
			Read:  (served.Read + swept.Read - idle.Read) / n,
		},
		LogBytes: float64(len(written)) / n,
		tasks:    float64(k.tasks),
	}
}

// meteredInstance logs as a function does on Lambda.
func meteredInstance(t testing.TB, w *harness.Weir, counted *meter.Meter, log *harness.Log) *local.Instance {
	upstream := harness.NewUpstream(t, nil)
	endpoint := httptest.NewServer(counted)
	t.Cleanup(endpoint.Close)
	return local.NewInstance(local.Config{
		Policy: w.App.Policy, AWS: local.AWSConfig(endpoint.URL), Stack: w.Stack, QueueURL: w.QueueURL,
		Log: log, UndatedLog: true, Now: w.Clock.Now,
		Getenv: func(string) (string, bool) { return upstream.URL, true },
	})
}
