//go:build bench

package bench

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/weir/weir/pkg/wire/mcpwire"
	"github.com/weir/weir/tests/harness"
)

// echoed is in a tool's result that has the arguments of an echo.
const echoed = `"structuredContent":{"n"`

// peaks notes the most memory that any large body takes.
type peaks struct{ most float64 }

// cell runs the work on a function that may have done others, and returns its peak and processor time.
func (p *peaks) cell(f function, work func()) string {
	harness.Must(f.t, f.ResetPeak())
	before := must(f.CPU())(f.t)
	work()
	peak := must(f.Memory())(f.t).Peak
	p.most = max(p.most, peak)
	return fmt.Sprintf("%.0f (%.0f)", peak, milliseconds(must(f.CPU())(f.t)-before))
}

func TestMemory(t *testing.T) {
	s := stackOf(t, largeBodyPolicy)
	var p peaks
	s.largeObjects(&p)
	s.largeAnswers(&p)
	count(t, "peak MiB with any 4 MiB body", int(math.Ceil(p.most)), 199)
}

func (s *stack) largeObjects(p *peaks) {
	all := shapes()
	if testing.Short() {
		all = []shape{nestedShape(), membersShape()}
	}
	columns := []string{"peak MiB (CPU ms)"}
	for _, each := range all {
		columns = append(columns, each.name)
	}
	heading("Memory with 4 MiB of JSON", columns...)
	add := func(name string, f function, send func(object string)) {
		cells := []any{name}
		for _, each := range all {
			cells = append(cells, p.cell(f, func() { send(each.object()) }))
		}
		row(cells...)
	}
	api, mcp, worker := s.function("Api"), s.function("Mcp"), s.function("Worker")
	tool := func(name, want string) func(string) {
		return func(object string) { mcp.send(toolCall(s.key, name, object), want) }
	}

	add("REST", api, func(object string) { api.send(post(s.key, "/echo", object), "200 OK") })
	add("REST, with an amount", api, func(object string) { api.send(post(s.key, "/order", object), answered) })
	add("REST, keyed, and its replay", api, func(object string) {
		keyed := post(s.key, "/echo", object).with("Idempotency-Key", unique())
		api.send(keyed, object)
		api.send(keyed, object)
	})
	add("write tool with an amount", mcp, tool("priced_echo", echoed))
	add("write tool with a recursive schema", mcp, tool("strict_echo", echoed))
	add("dry run", mcp, func(object string) { tool("echo", "would_send")(`{"dry_run":true,` + object[1:]) })
	add("MCP upstream, keyed", mcp, func(object string) {
		s.upstream.canned.Store(&canned{body: `{"content":[],"structuredContent":` + object + "}"})
		tool("canned", echoed)(`{"idempotency_key":"` + unique() + `",` + object[1:])
	})

	var tasks []string
	add("background tool", mcp, func(object string) {
		_, answer := mcp.send(toolCall(s.key, "later_echo", object), `"queued"`)
		tasks = append(tasks, taskID(s.t, answer))
	})
	ran := p.cell(worker, func() {
		s.eventSource(harness.Endpoint()).deliver(func(event []byte) { worker.work(event) })
	})
	row(append([]any{"the worker, all of them in one shift", ran}, slices.Repeat([]any{""}, len(all)-1)...)...)
	add("their results, by pom_get_task and tasks/get", mcp, func(string) {
		task := tasks[0]
		tasks = tasks[1:]
		tool("pom_get_task", `"succeeded"`)(`{"task_id":"` + task + `"}`)
		mcp.send(statelessRPC(s.key, mcpwire.GetTask, task, `"taskId":"`+task+`"`), `"completed"`)
	})
}

func (s *stack) largeAnswers(p *peaks) {
	heading("Memory with other bodies of 4 MiB", "request", "peak MiB (CPU ms)")
	api, mcp := s.function("Api"), s.function("Mcp")
	binary := newGenerator().binary(largest)
	controls := strings.Repeat("\x01", largest)
	rest := func(name, path, contentType, body string) {
		keyed := post(s.key, path, body).with("Content-Type", contentType).with("Idempotency-Key", unique())
		row(name, p.cell(api, func() { api.send(keyed, "200 OK") }))
	}
	rest("REST, keyed, binary", "/echo", "application/octet-stream", binary)
	rest("REST, keyed, control characters", "/echo", "text/plain", controls)
	rest("REST, keyed, a form with an amount", "/order", "application/x-www-form-urlencoded",
		"price=1"+strings.Repeat("&a=", largest/3))

	const block = `{"type":"text","text":""}`
	for _, kind := range []struct {
		name, tool string
		answer     canned
	}{
		{"a tool's answer, an image", "fetch", canned{contentType: "image/png", body: binary}},
		{"a tool's answer, control characters", "fetch", canned{contentType: "text/plain", body: controls}},
		{"a tool's answer, Latin-1", "fetch", canned{contentType: "text/plain; charset=iso-8859-1", body: binary}},
		{"an MCP upstream's answer, empty blocks", "canned", canned{
			body: `{"content":[` + strings.Repeat(block+",", largest/(len(block)+1)) + block + "]}",
		}},
		{"an MCP upstream's answer, members", "canned", canned{body: `{"content":[],` + membersShape().members + "}"}},
	} {
		s.upstream.canned.Store(&kind.answer)
		row(kind.name, p.cell(mcp, func() { mcp.send(toolCall(s.key, kind.tool, fresh()), `"result"`) }))
	}
	for _, kind := range []struct{ name, members string }{
		{"a message's parameters, members", calling("look", "{}") + "," + membersShape().members},
		{"a message's _meta, members", calling("look", "{}") + `,"_meta":{` + membersShape().members + "}"},
	} {
		row(kind.name, p.cell(mcp, func() { mcp.send(rpc(s.key, mcpwire.CallTool, kind.members), answered) }))
	}
	for _, each := range []shape{membersShape(), {"zeros", repeated("0")}} {
		row("a tool's query, "+each.name, p.cell(mcp, func() { mcp.send(toolCall(s.key, "look", each.object()), `"result"`) }))
	}
}
