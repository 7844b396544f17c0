//go:build bench

package bench

import (
	"cmp"
	"encoding/pem"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/pkg/wire/mcpwire"
	"github.com/weir/weir/tests/harness"
)

// start is one process, up to its first answer.
type start struct {
	took, waited, cpu time.Duration
	untilCall         time.Duration // of the upstream; only of a worker
	roundTrips        int
	memory            float64
}

type starts []start

func (all starts) median(of func(start) time.Duration) float64 {
	return milliseconds(percentile(all, 50, of))
}

func (all starts) took() float64 { return all.median(func(s start) time.Duration { return s.took }) }

// own leaves out the wait for storage.
func (all starts) own() float64 {
	return all.median(func(s start) time.Duration { return s.took - s.waited })
}

func (all starts) memory() float64 {
	return percentile(all, 100, func(s start) float64 { return s.memory })
}

func (all starts) cells() []any {
	return []any{
		all.took(), all.own(), percentile(all, 0, func(s start) int { return s.roundTrips }),
		all.median(func(s start) time.Duration { return s.cpu }), all.memory(),
	}
}

var startColumns = []string{"function and request", "p50 ms", "without storage", "round trips", "CPU ms", "peak MiB"}

// cold starts a process and gives it one event, whose answer must contain want.
func (s *stack) cold(launch func() function, event []byte, want string) (c start) {
	tally := s.meter.Time(func() {
		f := launch()
		defer f.Stop()
		answer := must(f.Invoke(event))(s.t)
		c = start{took: time.Since(f.Started), cpu: must(f.CPU())(s.t), memory: must(f.Memory())(s.t).Peak}
		if !strings.Contains(string(answer), want) {
			s.t.Fatalf("want %s in %.600s", want, answer)
		}
	})
	c.waited, c.roundTrips = tally.Waited, tally.RoundTrips
	return c
}

// firstRequest is a way to start a function.
type firstRequest struct {
	function, name string
	run            func() start
}

func (s *stack) first(name, what string, r request, want string) firstRequest {
	return firstRequest{name, what, func() start {
		return s.cold(func() function { return s.start(s.secure, binary(name)) }, r.event(), want)
	}}
}

var systemBundle = cmp.Or(os.Getenv("SSL_CERT_FILE"), "/etc/ssl/certs/ca-certificates.crt")

// overTLS returns the environment of a function that, as on AWS, loads the system's bundle of root
// certificates and shakes hands before its first call. The meter's own certificate comes on top.
func (s *stack) overTLS() []string {
	proxy, dir := httptest.NewTLSServer(s.meter), s.t.TempDir()
	s.t.Cleanup(proxy.Close)
	file := filepath.Join(dir, "meter.pem")
	harness.Must(s.t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw}), 0o600))
	if _, err := os.Stat(systemBundle); err != nil {
		s.t.Fatalf("a start is measured with the system's root certificates: %v", err)
	}
	return []string{"SSL_CERT_FILE=" + systemBundle, "AWS_ENDPOINT_URL=" + proxy.URL, "SSL_CERT_DIR=" + dir, "NODE_EXTRA_CA_CERTS=" + file}
}

// firstRequests gives each function the peer's work, one request that pays its budgets, or the
// nearest that it has to that.
func (s *stack) firstRequests() []firstRequest {
	return []firstRequest{
		s.first("Api", "a public read", get("", "/open"), answered),
		s.first("Mcp", "a public tool", toolCall("", "open_look", "{}"), answered),
		s.first("OAuth", "a refused token request", form("/oauth/token", url.Values{"grant_type": {"password"}}), "unsupported_grant_type"),
		s.first("Console", "a page, signed out", page("", "/console"), "/oauth/sign-in"),
		s.first("Sample", "its accounts", get("", "/v0/account").with("X-Weir-User", user), "acc_"),
		{"Sweeper", "a sweep", func() start {
			return s.cold(func() function { return s.start(s.secure, binary("Sweeper")) }, []byte("{}"), "null")
		}},
		{"Worker", "a task", func() (c start) {
			s.submit("load")
			s.eventSource(harness.Endpoint()).deliver(func(event []byte) {
				var worker function
				c = s.cold(func() function {
					worker = s.start(s.secure, binary("Worker"))
					return worker
				}, event, `"batchItemFailures":[]`)
				c.untilCall = s.upstream.called.Load().Sub(worker.Started)
			})
			return c
		}},
	}
}

// inTurns runs them one after the other, again and again, so that all meet the same machine.
func inTurns(requests []firstRequest) []starts {
	all := make([]starts, len(requests))
	for range sized(21, 1) {
		for i, r := range requests {
			all[i] = append(all[i], r.run())
		}
	}
	return all
}

func TestPeersStart(t *testing.T) {
	s := newStack(t, 0)
	requests, session := s.firstRequests(), s.newSession()
	requests = append(requests, stackOf(t, noticePolicy).firstNotice())
	judged := len(requests)
	node := s.nodePeer("handler", s.secure)
	requests = append(requests,
		s.first("Api", "a read with a key", get(s.key, "/items"), answered),
		s.first("Mcp", "a tool with a key", toolCall(s.key, "look", "{}"), answered),
		s.first("Console", "the overview", page(session, "/console"), "Overview"),
		firstRequest{"Node peer", "a public tool", func() start {
			call := toolCall("", "open_look", "{}")
			call.address = unique() // new keys are its best case, of one round trip
			return s.cold(node, call.event(), answered)
		}},
	)
	all := inTurns(requests)
	peer := all[len(all)-1]

	heading("From process start to the first answer", startColumns...)
	for i, r := range requests {
		row(append([]any{r.function + ", " + r.name}, all[i].cells()...)...)
	}
	shifts := all[slices.IndexFunc(requests, func(r firstRequest) bool { return r.function == "Worker" })]
	heading("From the worker's start", "until", "p50 ms")
	row("its call reaches the upstream", shifts.median(func(s start) time.Duration { return s.untilCall }))
	row("its shift ends", shifts.took())
	memory := 0.0
	for i, r := range requests[:judged] {
		atMost("start of "+r.function+": a tenth of the peer's", all[i].took(), peer.took()/10, " ms")
		memory = max(memory, all[i].memory())
	}
	for i, r := range requests[judged : judged+2] { // the peer looks up no credential
		atMost("start of "+r.function+" for a caller with a key", all[judged+i].took(), peer.took()/10, " ms")
	}
	atMost("peak memory at the first answer, worst function", memory, 25, " MiB")

	heading("Binaries", "function", "MB")
	largest := 0
	for _, r := range requests[:judged] {
		size := int(must(os.Stat(binary(r.function)))(t).Size())
		row(r.function, float64(size)/1e6)
		largest = max(largest, size)
	}
	count(t, "largest binary, in kB", largest/1000, 20_000)
}

func TestStartWithManyTools(t *testing.T) {
	few, many := newStack(t, 0), newStack(t, 2000-5)
	requests := func(s *stack) []firstRequest {
		withPolicy := slices.DeleteFunc(s.firstRequests(), func(r firstRequest) bool { return r.function == "Sample" })
		return append(withPolicy, s.first("Mcp", "tools/list", rpc(s.key, mcpwire.ListTools, ""), "open_look"))
	}
	kinds := requests(few)
	all := inTurns(append(requests(many), kinds...))
	heading("The same with 2,000 tools", append(startColumns, "times that with 5")...)
	ratios := make([]float64, len(kinds))
	for i, r := range kinds {
		ratios[i] = all[i].took() / all[len(kinds)+i].took()
		row(append(append([]any{r.function + ", " + r.name}, all[i].cells()...), ratios[i])...)
	}
	list := len(kinds) - 1
	atMost("start with 2,000 tools, of that with 5: worst function", slices.Max(ratios[:list]), 2, "×")
	atMost("the same, when the first answer lists them all", ratios[list], 2, "×")
}
