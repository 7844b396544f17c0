//go:build release

package upgrade

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/tests/harness"
)

// write is one action of a client, which it repeats until it is taken.
type write struct {
	n     int
	kind  string
	taken bool
	task  string
}

// callers send writes to whichever instance serves.
type callers struct {
	t      *testing.T
	key    string
	random *rand.Rand

	mu      sync.Mutex
	serving []*dev
	writes  []*write
	added   int
}

func (c *callers) at(d *dev) harness.Client {
	return harness.Client{T: c.t, URL: d.URL, Header: http.Header{"Authorization": {"Bearer " + c.key}}}
}

func (c *callers) serve(instances ...*dev) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.serving = instances
}

func (c *callers) send(w *write, d *dev) {
	client := c.at(d)
	arguments := fmt.Sprintf(`{"n":%d}`, w.n)
	var taken bool
	switch w.kind {
	case "/pay":
		taken = succeeded(client.With("Idempotency-Key", fmt.Sprint(w.n)).Post("/pay", arguments))
	case "/broken":
		taken = client.Tool("wire", arguments).Task("status") == "uncertain"
	case "/load":
		reply := client.Tool("load", fmt.Sprintf(`{"n":%d,"idempotency_key":"%[1]d"}`, w.n))
		if taken = succeeded(reply); taken && w.task == "" {
			w.task = reply.Task("task_id")
		}
	}
	w.taken = w.taken || taken
}

// add starts a write of each kind.
func (c *callers) add(kinds ...string) {
	for _, kind := range kinds {
		c.writes = append(c.writes, &write{n: c.added, kind: kind})
		c.added++
	}
}

// round sends every write to each instance, in a random order, as if each answer had been lost.
func (c *callers) round() (allTaken bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var requests sync.WaitGroup
	for _, w := range c.writes {
		first := c.random.IntN(len(c.serving))
		requests.Go(func() {
			for i := range c.serving {
				c.send(w, c.serving[(first+i)%len(c.serving)])
			}
		})
	}
	requests.Wait()
	return !slices.ContainsFunc(c.writes, func(w *write) bool { return !w.taken })
}

// during keeps adding and repeating writes for as long as the work takes.
func (c *callers) during(work func(), kinds ...string) {
	ended := make(chan struct{})
	var traffic sync.WaitGroup
	defer traffic.Wait()
	defer close(ended)
	traffic.Go(func() {
		for range 30 {
			c.add(kinds...)
			c.round()
			select {
			case <-ended:
				return
			case <-time.After(2 * time.Second):
			}
		}
	})
	work()
}

func TestReleaseBesideToday(t *testing.T) {
	former, today := buildFirstRelease(t), build(t, root, "./cmd/weir")
	api := harness.NewUpstream(t, serveUpstream)
	const generous = "ip: off, tool_call: off, submit: off, status: off, ip_status: off, money: 1000"
	config := filepath.Join(t.TempDir(), "weir.yaml")
	harness.Must(t, os.WriteFile(config, []byte(strings.Replace(read(t, "weir.yaml"), "money: 1000", generous, 1)), 0o600))
	target := []string{"--endpoint", harness.Endpoint(), "--stack", "beside"}
	start := func(binary string, flags ...string) *dev {
		return startDev(t, binary, []string{"API=" + api.URL}, slices.Concat(target, flags, []string{"--config", config})...)
	}
	kinds := []string{"/pay", "/broken", "/load"}

	old := start(former)
	c := &callers{t: t, key: old.Key, random: rand.New(rand.NewPCG(1, 2)), serving: []*dev{old}}
	c.add(kinds...)
	eventually(t, "0.1.0 takes writes", c.round)

	t.Log("upgrade, with only the worker of 0.1.0")
	var current *dev
	c.during(func() { current = start(today, "--no-worker") }, kinds...)
	equal(t, "0.1.0 takes writes", c.round(), false)
	equal(t, "what refuses them", c.at(old).Post("/items", "{}").RefusedBy(), "write")
	equal(t, "0.1.0 serves reads", succeeded(c.at(old).Get("/items")), true)
	equal(t, "0.1.0 takes anonymous writes", succeeded(c.at(old).With("Authorization", "").Post("/open", "{}")), false)
	equal(t, "0.1.0 takes delegated writes", c.at(old).Tool("shop__charge", "{}").RefusedBy(), "mcp_write")
	c.serve(old, current)
	eventually(t, "the refused writes are taken", c.round)
	c.round()
	eventually(t, "the worker of 0.1.0 meets a new task", func() bool {
		return strings.Contains(strings.Join(old.log.Lines(), ""), "dead-letter queue")
	})

	t.Log("roll back")
	current.stop()
	old.stop()
	old = start(former)
	c.serve(old)
	run(t, root, former, slices.Concat([]string{"logs"}, target)...)
	run(t, root, former, slices.Concat([]string{"task", "list"}, target)...)
	c.round() // the fence still keeps these from being sent again
	for _, budget := range []string{"write", "mcp_write", "anon_write"} {
		run(t, ".", former, append([]string{"limits", "unset", budget}, target...)...)
	}
	// Now 0.1.0 would send again what only the later release has stored, so those are not repeated to it.
	earlier := c.writes
	c.writes = nil
	c.add(kinds...)
	eventually(t, "0.1.0 takes writes again", c.round)

	t.Log("upgrade again, with both workers")
	c.during(func() { current = start(today) }, "/pay", "/broken")
	c.writes = slices.Concat(earlier, c.writes)
	c.serve(old, current)
	c.add("/load", "/load", "/load")
	eventually(t, "all writes are taken", c.round)
	c.round()

	t.Log("end 0.1.0")
	old.stop()
	c.serve(current)
	c.add("/load") // once it has run, the sweeper knows that those before it have no message
	eventually(t, "the last task is taken", c.round)
	time.Sleep(timing.Lease + time.Second)
	start(today) // which sweeps at once, as the first would within a minute
	for _, w := range c.writes {
		if w.task != "" {
			eventually(t, "task "+w.task+" has run", func() bool { return c.at(current).Poll(w.task).Task("status") == "succeeded" })
		}
	}
	c.round()

	times := map[string]int{}
	for _, request := range sent(api) {
		times[request]++
	}
	for _, w := range c.writes {
		request := fmt.Sprintf(`%s {"n":%d}`, w.kind, w.n)
		equal(t, "times that the upstream got "+request, times[request], 1)
	}
	equal(t, "left today", leftToday(t, c.at(current)), float64(1000-len(c.writes)))
}
