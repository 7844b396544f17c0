//go:build bench

package bench

import (
	"fmt"
	"net/http"
	"testing"
)

// TestPeersWrite has each contender charge three budgets, and send a write once for its idempotency key.
func TestPeersWrite(t *testing.T) {
	s := newStack(t, 0)
	contenders := []struct {
		name string
		function
	}{
		{"Weir", s.function("Api")},
		{"Powertools behind rate-limiter-flexible", s.nodePeer("writes", nil)()},
	}
	keyed := func(path, body string) request { return post(s.key, path, body).with("Idempotency-Key", unique()) }
	for _, c := range contenders {
		s.checkSendsOnce(c.function, keyed("/items", "{}"))
		for range sized(300, 1) { // for Node's compiler
			c.send(keyed("/items", "{}"), answered)
		}
	}
	heading("A keyed write", append([]string{"contender", "p50 ms", "CPU ms"}, costColumns...)...)
	for _, body := range []struct{ name, path, text, want string }{
		{"small bodies", "/items", `{"n":1}`, answered},
		{"1 KB each way", "/echo", newGenerator().records(1 << 10), "200 OK"},
	} {
		var results []result
		for _, c := range contenders {
			r := s.measure(c.each(func() request { return keyed(body.path, body.text) }, body.want), usual/2)
			row(append([]any{c.name + ", " + body.name, r.took(50), r.cpu()}, r.costCells()...)...)
			results = append(results, r)
		}
		if body.path == "/items" {
			ours, peers := results[0].cost, results[1].cost
			goal("write units of a keyed write", ours.Write, 4)
			goal("round trips of a keyed write", float64(ours.RoundTrips), 3)
			goal("write units of a keyed write: half of the peer's", ours.Write, peers.Write/2)
		}
	}
}

// checkSendsOnce shows that a contender does the work that it is timed for.
func (s *stack) checkSendsOnce(f function, r request) {
	before := s.upstream.requests.Load()
	f.send(r, answered)
	f.send(r, answered)
	r.body = `{"other":true}`
	f.send(r, fmt.Sprint(http.StatusUnprocessableEntity))
	if sent := s.upstream.requests.Load() - before; sent != 1 {
		s.t.Errorf("a write, its repeat and another under its key reached the upstream %d times", sent)
	}
}
