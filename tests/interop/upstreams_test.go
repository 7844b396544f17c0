//go:build interop

package interop

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/weir/weir/tests/harness"
	"github.com/weir/weir/tests/mcp/official"
)

const everythingPolicy = `tools:
  echo: {upstream: up, class: read}
  get-structured-content: {upstream: up, class: read}
  trigger-long-running-operation: {upstream: up, class: read, background: true}
`

func startEverything(t *testing.T, port string) (kill func()) {
	cmd := node(t, "--import", "./loopback.ts", "node_modules/@modelcontextprotocol/server-everything/dist/index.js", "streamableHttp")
	cmd.Env = append(cmd.Env, "PORT="+port)
	return serve(t, cmd, port)
}

func TestUpstreamEverything(t *testing.T) {
	port := freePort(t)
	kill := startEverything(t, port)
	w := harness.Start(t, harness.Options{Policy: guarding("http://127.0.0.1:"+port+"/mcp", everythingPolicy)})
	for _, version := range official.Generations {
		t.Run(version, func(t *testing.T) {
			session := official.Connect(t, w, w.Key("ann"), version, nil)
			if names := session.Names(); !slices.IsSorted(names) || !slices.Contains(names, "get-sum") || !slices.Contains(names, "pom_get_task") {
				t.Errorf("listed %v", names)
			}
			if sum := official.Text(session.Call("get-sum", `{"a":2,"b":3}`)); !strings.Contains(sum, "is 5") {
				t.Errorf("get-sum said %q", sum)
			}
			if weather := session.Call("get-structured-content", `{"location":"Chicago"}`); official.Field(weather, "temperature") == nil {
				t.Errorf("structured content is %v", weather.StructuredContent)
			}
			resources, err := session.ListResources(t.Context(), nil)
			harness.Must(t, err)
			read, err := session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: resources.Resources[0].URI})
			if err != nil || read.Contents[0].Text == "" {
				t.Errorf("read %v, %v", read, err)
			}

			handle := session.Call("trigger-long-running-operation", `{"duration":1,"steps":2}`)
			w.Drain()
			if done := session.Poll(handle); official.Field(done, "status") != "succeeded" || !strings.Contains(official.Text(done), "operation completed") {
				t.Errorf("the long operation ended with %s", official.Text(done))
			}

			for call := 3; call <= 60; call++ {
				if echo := official.Text(session.Call("echo", fmt.Sprintf(`{"message":"%d"}`, call))); echo != fmt.Sprint("Echo: ", call) {
					t.Fatalf("call %d echoed %q", call, echo)
				}
			}
			_, err = session.Try("echo", `{"message":"61"}`)
			if refusal := official.RefusalIn(t, err); refusal.Budget != "tool_call" || !strings.Contains(refusal.Message, fmt.Sprintf("Wait %d seconds", refusal.RetryAfter)) {
				t.Errorf("call 61 got %+v", refusal)
			}
			w.Clock.NextMinute()
			session.Call("echo", `{"message":"the next minute"}`)
		})
	}

	// It answers a session that it does not know with 400, not the 404 of the specification.
	session := official.Connect(t, w, w.Key("bob"), official.Generations[1], nil)
	session.Call("get-sum", `{"a":1,"b":1}`)
	kill()
	startEverything(t, port)
	session.Call("get-sum", `{"a":1,"b":2}`)
}

func TestUpstreamFastMCP(t *testing.T) {
	for _, c := range []struct {
		name, environment string
		flags             []string
	}{
		{"3-with-sessions", "fastmcp3", nil},
		{"3-without-sessions", "fastmcp3", []string{"--stateless"}},
		{"4", "python", nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			port, ledger := freePort(t), filepath.Join(t.TempDir(), "ledger")
			start := func() (kill func()) {
				args := append([]string{"python/server.py", "--port", port, "--ledger", ledger}, c.flags...)
				return serve(t, command(t, installed(t, "interop/"+c.environment+"/bin/python"), args...), port)
			}
			kill := start()
			w := harness.Start(t, harness.Options{Policy: guarding("http://127.0.0.1:"+port+"/mcp", "tools: {double: {upstream: up, class: read}}")})
			ann := official.Connect(t, w, w.Key("ann"), official.Generations[0], nil)
			bob := official.Connect(t, w, w.Key("bob"), official.Generations[1], nil)
			ann.Call("record", `{"entry":"ann before"}`)
			bob.Call("record", `{"entry":"bob before"}`)
			if doubled := official.Text(bob.Call("double", `{"number":9007199254740993}`)); doubled != "18014398509481986" {
				t.Errorf("doubled to %s", doubled)
			}

			kill()
			// A write on a connection that broke just now is rightly uncertain. net/http lets go of an idle one
			// after a second, by the real clock.
			time.Sleep(1100 * time.Millisecond)
			during := `{"entry":"ann during","idempotency_key":"k"}`
			if result, err := ann.Try("record", during); err != nil || !strings.Contains(official.Text(result), "Nothing was sent") {
				t.Fatalf("a write while it is down gave %v, %v", result, err)
			}
			start()
			ann.Call("record", during)
			bob.Call("record", `{"entry":"bob after"}`)

			entries, err := os.ReadFile(ledger)
			if want := "ann before\nbob before\nann during\nbob after\n"; err != nil || string(entries) != want {
				t.Errorf("the ledger holds %q, %v; want %q", entries, err, want)
			}
		})
	}
}
