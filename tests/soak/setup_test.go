//go:build soak

package soak

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/policy/policyfile"
	"github.com/weir/weir/tests/bench/lambdahost"
	"github.com/weir/weir/tests/faults/model"
	"github.com/weir/weir/tests/harness"
)

// Every budget has its default. A caller's address comes in X-Forwarded-For.
const policySource = `
version: 1
trusted_proxies: [127.0.0.1/32]
upstreams:
  api: {url: "%[1]s"}
  server: {url: "%[1]s/mcp", protocol: mcp}
routes:
  - {match: "GET /items/{id}", upstream: api}
  - {match: "POST /pay", upstream: api, class: money}
  - {match: "POST /trial", upstream: api, class: money, public: true}
tools:
  look: {upstream: api, request: GET /look}
  add: {upstream: api, request: POST /add}
  load: {upstream: api, request: POST /load, background: true}
  remote: {upstream: server, class: read}
`

// soaked is a `weir dev` with every function, the worker and the sweeper. Its storage is in the test's process.
type soaked struct {
	t        *testing.T
	instance lambdahost.Process
	url      string
	identity *identity.Store
}

func start(t *testing.T) *soaked {
	dir := t.TempDir()
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", dir, "../../cmd/weir").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	source := fmt.Appendf(nil, policySource, upstream(t))
	harness.Must(t, os.WriteFile(filepath.Join(dir, "weir.yaml"), source, 0o600))
	p, err := policyfile.Parse("weir.yaml", source)
	harness.Must(t, err)

	var storage model.Shared
	process, instance := dev(t, dir, serveStorage(t, &storage))
	table := dynamo.New(&storage, instance.Stack)
	return &soaked{t: t, instance: process, url: instance.URL, identity: identity.New(table, p, time.Now)}
}

func dev(t *testing.T, dir, endpoint string) (_ lambdahost.Process, ready struct{ URL, Stack string }) {
	command := exec.CommandContext(t.Context(), filepath.Join(dir, "weir"), "dev", "--json", "--listen", "127.0.0.1:0", "--endpoint", endpoint)
	command.Dir, command.Env, command.SysProcAttr = dir, []string{"HOME=" + dir}, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	output, err := command.StdoutPipe()
	harness.Must(t, err)
	harness.Must(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() }) // the test's context has ended it
	harness.Must(t, json.NewDecoder(output).Decode(&ready))
	return lambdahost.Process(command.Process.Pid), ready
}

// upstream echoes requests, and is an MCP server with sessions at /mcp.
func upstream(t *testing.T) string {
	tools := mcp.NewServer(&mcp.Implementation{Name: "upstream", Version: "1"}, nil)
	mcp.AddTool(tools, &mcp.Tool{Name: "remote"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "echo"}}}, nil, nil
	})
	mux := http.NewServeMux()
	mux.Handle("/mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, &mcp.StreamableHTTPOptions{SessionTimeout: time.Minute}))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // the callers check what comes back
		fmt.Fprintf(w, "echo %s", body)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}
