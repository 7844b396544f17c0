//go:build !race

package scale

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/weir/weir/tests/faults/model"
)

type kind int

const (
	read kind = iota
	keyedWrite
	toolWrite
	submission
)

type request struct {
	kind
	key, address string
}

// load is some callers' traffic, and how it was answered.
type load struct {
	perSecond int
	request   func(n int) request

	mu      sync.Mutex
	answers map[int]int // by HTTP status, or what stands for it on MCP
}

// address returns the nth of those that are set aside for benchmarks.
func address(n int) string {
	return netip.AddrFrom4([4]byte{198, 18 + byte(n>>16&1), byte(n >> 8), byte(n)}).String()
}

// run sends the loads for that long, and waits for every answer.
func (s *site) run(length time.Duration, loads ...*load) {
	s.storage.Intercept(overNetwork)
	s.storage.Limit(&s.capacity)
	ctx, stopWorker := context.WithCancel(s.t.Context())
	var worker, requests sync.WaitGroup
	worker.Go(func() { s.work(ctx) })
	id := 0
	for ms := range int(length.Milliseconds()) {
		for _, l := range loads {
			for n := ms * l.perSecond / 1000; n < (ms+1)*l.perSecond/1000; n++ {
				id++
				r, unique := l.request(n), id
				requests.Go(func() { l.count(s.serve(r, unique)) })
			}
		}
		time.Sleep(time.Millisecond)
	}
	requests.Wait()
	stopWorker()
	worker.Wait()
	time.Sleep(time.Second) // for the writes that nobody waits for
	s.storage.Limit(nil)
	s.logBusiest()
}

func (l *load) count(status int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.answers == nil {
		l.answers = map[int]int{}
	}
	l.answers[status]++
}

func event(method, path string, r request) events.APIGatewayV2HTTPRequest {
	in := events.APIGatewayV2HTTPRequest{RawPath: path, Headers: map[string]string{
		"host": "weir.example.com", "authorization": "Bearer " + r.key, "content-type": "application/json",
	}}
	in.RequestContext.HTTP.SourceIP = r.address
	in.RequestContext.HTTP.Method = method
	return in
}

func (s *site) serve(r request, id int) (status int) {
	in := event(http.MethodPost, "/items", r)
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	switch r.kind {
	case read:
		in.RequestContext.HTTP.Method = http.MethodGet
		return s.rest.invoke(ctx, in).StatusCode
	case keyedWrite:
		in.Body = fmt.Sprintf(`{"n":%d}`, id)
		in.Headers["idempotency-key"] = fmt.Sprint("key-", id)
		return s.rest.invoke(ctx, in).StatusCode
	default:
		tool := map[kind]string{toolWrite: "add", submission: "report"}[r.kind]
		in.RawPath = "/mcp"
		in.Headers["accept"] = "application/json, text/event-stream"
		in.Headers["mcp-protocol-version"] = "2025-11-25"
		in.Body = fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":{"n":%d}}}`, tool, id)
		return statusOnMCP(s.mcp.invoke(ctx, in))
	}
}

func statusOnMCP(out events.APIGatewayV2HTTPResponse) int {
	switch {
	case out.StatusCode != http.StatusOK:
		return out.StatusCode
	case strings.Contains(out.Body, `"code":429`), strings.Contains(out.Body, "QueueFullError"):
		return http.StatusTooManyRequests
	case strings.Contains(out.Body, `"code":503`):
		return http.StatusServiceUnavailable
	case strings.Contains(out.Body, `"error":`), strings.Contains(out.Body, `"isError":true`):
		return http.StatusInternalServerError
	default:
		return http.StatusOK
	}
}

// wantOnly fails unless the load got each of those answers, and no other.
func (s *site) wantOnly(whose string, l *load, statuses ...int) {
	s.t.Helper()
	s.t.Logf("%s got %v", whose, l.answers)
	if !slices.Equal(slices.Sorted(maps.Keys(l.answers)), statuses) {
		s.t.Errorf("%s got %v, want only %v; throttled: %v", whose, l.answers, statuses, s.capacity.Throttled)
	}
}

func (s *site) logBusiest() {
	peaks := s.capacity.Peaks()
	meters := slices.SortedFunc(maps.Keys(peaks), func(a, b model.Meter) int { return cmp.Compare(peaks[b], peaks[a]) })
	for _, reads := range []bool{false, true} {
		busiest := slices.DeleteFunc(slices.Clone(meters), func(m model.Meter) bool { return m.Reads != reads })
		for _, meter := range busiest[:min(2, len(busiest))] {
			s.t.Logf("%4.0f units in a second: %+v", peaks[meter], meter)
		}
	}
	s.t.Logf("%d instances; throttled: %v", s.rest.started+s.mcp.started, s.capacity.Throttled)
}
