//go:build bench

package bench

import (
	"fmt"
	"testing"

	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/wire/mcpwire"
)

// growth collects how the processor time of requests grows when their input grows tenfold.
type growth struct {
	last  map[string]float64
	worst float64
}

// note takes the results of each kind of request in order of size.
func (g *growth) note(kind string, r result, tenfold bool) {
	if g.last == nil {
		g.last = map[string]float64{}
	}
	if tenfold {
		g.worst = max(g.worst, r.cpu()/g.last[kind])
	}
	g.last[kind] = r.cpu()
}

func (g *growth) judge(input string) {
	atMost("processor time for ten times the "+input+", worst case", g.worst, 10, "×")
}

func TestBodies(t *testing.T) {
	s, g := newStack(t, 0), newGenerator()
	sizes := []struct {
		name           string
		bytes, samples int
	}{{"1 KB", 1 << 10, usual / 2}, {"10 KB", 10 << 10, usual / 2}, {"410 KB", largest / 10, 15}, {"4 MiB", largest, 5}}
	arguments := func(body string) string { return fmt.Sprintf(`{"n":%q,"records":%s}`, unique(), body) }
	heading("Bodies, sent and echoed", "request", "size", "p50 ms", "CPU ms", "write units", "peak MiB")
	var grown growth
	var stored float64
	for _, kind := range []struct {
		name, function string
		body           func(size int) string
		request        func(body string) request
		want           string
	}{
		{"REST, JSON", "Api", g.records, func(body string) request { return post(s.key, "/echo", body) }, "200 OK"},
		{"REST, binary", "Api", g.binary, func(body string) request {
			return post(s.key, "/echo", body).with("Content-Type", "application/octet-stream")
		}, "200 OK"},
		{"REST, with an Idempotency-Key", "Api", g.records, func(body string) request {
			return post(s.key, "/echo", body).with("Idempotency-Key", unique())
		}, "200 OK"},
		{"write tool", "Mcp", g.records, func(body string) request { return toolCall(s.key, "echo", arguments(body)) }, echoed},
		{"write tool with a schema", "Mcp", g.records, func(body string) request { return toolCall(s.key, "checked_echo", arguments(body)) }, echoed},
		{"background tool", "Mcp", g.records, func(body string) request { return toolCall(s.key, "load", arguments(body)) }, `"queued"`},
	} {
		for i, size := range sizes {
			f, body := s.function(kind.function), kind.body(size.bytes)
			r := s.measure(f.each(func() request { return kind.request(body) }, kind.want), size.samples)
			memory := must(f.Memory())(t).Peak
			row(kind.name, size.name, r.took(50), r.cpu(), fmt.Sprint(r.cost.Write), memory)
			stored = max(stored, r.cost.Write)
			grown.note(kind.name, r, i%2 == 1)
			f.Stop()
		}
	}
	grown.judge("body")
	const uncompressed = 4131
	goal("write units of a stored 4 MiB of ordinary JSON", stored, uncompressed/4)
}

func TestTools(t *testing.T) {
	add := timings("Few and many tools")
	var grown growth
	for _, tools := range []int{5, 200, 2000} {
		s := newStack(t, tools-5)
		f, api := s.function("Mcp"), s.function("Api")
		for _, kind := range []struct {
			name string
			probe
		}{
			{"tools/list", f.repeat(rpc(s.key, mcpwire.ListTools, ""), "open_look")},
			{"tools/list, stateless", f.repeat(statelessRPC(s.key, mcpwire.ListTools, "", ""), "open_look")},
			{"read tool", f.repeat(toolCall(s.key, "look", "{}"), answered)},
			{"REST read", api.repeat(get(s.key, "/items"), answered)},
		} {
			grown.note(kind.name, add(s, fmt.Sprintf("%s, %d tools", kind.name, tools), usual/2, kind.probe), tools == 2000)
		}
	}
	grown.judge("tools")
}

func TestQueueDepth(t *testing.T) {
	s := stackOf(t, func(upstream string) []byte {
		return append(policySource(upstream, 0), "  report: {upstream: api, request: GET /items, background: true}\n"...)
	})
	add := timings("An empty and a full queue")
	f, console, session := s.function("Mcp"), s.function("Console"), s.newSession()
	var grown growth
	submit := func(tool string) probe {
		return func() sample {
			taken, answer := f.send(toolCall(s.key, tool, fresh()), `"queued"`)
			s.cancel(taskID(t, answer))
			return taken
		}
	}
	var readUnits float64
	queued, last := 0, ""
	depths := []int{1, sized(100, 2), sized(policy.MaxQueueCapacity, 20) - 1}
	for i, depth := range depths {
		for ; queued < depth; queued++ {
			last = s.submit("load")
		}
		for _, kind := range []struct {
			name string
			probe
		}{
			{"submit a read", submit("report")},
			{"submit a write", submit("load")},
			{"poll", f.repeat(toolCall(s.key, "pom_get_task", `{"task_id":"`+last+`"}`), `"queued"`)},
			{"tasks/get", f.repeat(statelessRPC(s.key, mcpwire.GetTask, last, `"taskId":"`+last+`"`), `"working"`)},
			{"the console's queue", console.repeat(page(session, "/console/queue"), "200 OK")},
		} {
			r := add(s, fmt.Sprintf("%s, %d queued", kind.name, depth), usual/4, kind.probe)
			grown.note(kind.name, r, i == 2)
			if kind.name == "submit a read" {
				readUnits = max(readUnits, r.cost.Write)
			}
		}
	}
	grown.judge("queue")
	goal("write units of the submission of a read, at any depth", readUnits, 7)
	if !testing.Short() {
		s.submit("load")
		add(s, "a submission that finds it full", usual/4, f.each(func() request { return toolCall(s.key, "load", fresh()) }, "queue is full"))
	}
}
