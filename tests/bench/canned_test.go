//go:build bench

package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/weir/weir/pkg/wire/mcpwire"
)

// canned is an answer that the upstream has been told to give.
type canned struct {
	contentType, body string
	notBefore         time.Time
}

func (u *upstream) answerCanned(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	answer := u.canned.Load()
	time.Sleep(time.Until(answer.notBefore))
	w.Header().Set("Content-Type", answer.contentType)
	_, _ = io.WriteString(w, answer.body)
}

// answerCannedMCP is an MCP server whose one tool has the canned body as its result. The SDK's server
// would decode each large message into maps, and take longer than Weir.
func (u *upstream) answerCannedMCP(w http.ResponseWriter, r *http.Request) {
	var message struct {
		ID     json.RawMessage
		Method string
	}
	if json.NewDecoder(r.Body).Decode(&message) != nil || message.ID == nil {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	outcome := `"error":{"code":-32601,"message":"Method not found"}`
	switch message.Method {
	case mcpwire.Initialize:
		outcome = fmt.Sprintf(`"result":{"protocolVersion":%q,"capabilities":{"tools":{}}}`, mcpwire.Handshake)
	case mcpwire.ListTools:
		outcome = `"result":{"tools":[{"name":"canned","inputSchema":{"type":"object"}}]}`
	case mcpwire.CallTool:
		outcome = `"result":` + u.canned.Load().body
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: {\"jsonrpc\":\"2.0\",\"id\":%s,%s}\n\n", message.ID, outcome)
}
