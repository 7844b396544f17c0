//go:build bench

package bench

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// answered is in every answer of the upstream but an echo.
const answered = "from-the-upstream"

// upstream answers at once. It echoes at /echo, and is an MCP server with sessions at /mcp.
type upstream struct {
	*httptest.Server
	requests atomic.Int64
	called   atomic.Pointer[time.Time] // when the last request arrived
	canned   atomic.Pointer[canned]
}

func newUpstream(t *testing.T) *upstream {
	tools := mcp.NewServer(&mcp.Implementation{Name: "upstream", Version: "1"}, nil)
	mcp.AddTool(tools, &mcp.Tool{Name: "remote"}, func(context.Context, *mcp.CallToolRequest, map[string]any) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: answered}}}, nil, nil
	})
	mux := http.NewServeMux()
	mux.Handle("/mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, nil))
	echo := func(w http.ResponseWriter, r *http.Request) {
		body := make([]byte, r.ContentLength)
		_, _ = io.ReadFull(r.Body, body) // the benchmark checks what comes back
		w.Header().Set("Content-Type", r.Header.Get("Content-Type"))
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		_, _ = w.Write(body)
	}
	mux.HandleFunc("/echo", echo)
	mux.HandleFunc("/echo/priced", echo)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"answer":"`+answered+`"}`)
	})
	u := &upstream{}
	mux.HandleFunc("/canned", u.answerCanned)
	mux.HandleFunc("/canned-mcp", u.answerCannedMCP)
	u.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		u.requests.Add(1)
		u.called.Store(new(time.Now()))
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(u.Close)
	return u
}

// call makes one request, as a client without a gate would.
func (u *upstream) call(t *testing.T) {
	response := must(u.Client().Get(u.URL + "/items"))(t)
	defer response.Body.Close()
	must(io.ReadAll(response.Body))(t)
}

// direct times one.
func (u *upstream) direct(t *testing.T) sample {
	began := time.Now()
	u.call(t)
	return sample{took: time.Since(began)}
}
