package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/weir/weir/pkg/wire/apierror"
	"github.com/weir/weir/pkg/wire/mcpwire"
)

// rpcError is an error of the protocol, or one of an upstream's that is passed on.
type rpcError struct {
	status int
	wire   jsonrpc.Error
	passed bool
}

func (e *rpcError) Error() string { return e.wire.Message }

func rpcFailure(status int, code int64, format string, args ...any) *rpcError {
	return &rpcError{status: status, wire: jsonrpc.Error{Code: code, Message: fmt.Sprintf(format, args...)}}
}

func invalidParams(format string, args ...any) error {
	return rpcFailure(http.StatusOK, jsonrpc.CodeInvalidParams, format, args...)
}

// send writes the result, or else the error. With neither, the message needs no answer.
func (x *exchange) send(result mcpwire.Object, err error) {
	if protocol, ok := errors.AsType[*rpcError](err); ok {
		if !protocol.passed { // an upstream's words are a body, which stays out of the log
			_ = x.out.Note(&apierror.Error{Kind: apierror.BadRequest, Message: protocol.wire.Message})
		}
		x.write(protocol.status, "error", mcpwire.ParseObject(mcpwire.Encode(protocol.wire)))
		return
	}
	switch {
	case err != nil:
		failure := x.out.Note(err)
		x.write(x.statusOf(failure), "error", x.describe(failure))
	case result == nil:
		x.out.WriteHeader(http.StatusAccepted)
	case x.lacksOnlyScope():
		x.write(http.StatusForbidden, "result", x.finish(result))
	default:
		x.write(http.StatusOK, "result", x.finish(result))
	}
}

func (x *exchange) write(status int, name string, body mcpwire.Object) {
	head := mcpwire.Object{}
	if x.id != nil {
		head["id"] = x.id
	}
	header := x.out.Header()
	header.Set("Content-Type", "application/json")
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	x.out.WriteHeader(status)
	_, _ = x.out.Write(mcpwire.Envelope(head, name, body)) // the response is buffered
}

// finish gives a result what its generation expects of every one.
func (x *exchange) finish(result mcpwire.Object) mcpwire.Object {
	if !x.stateless {
		delete(result, "resultType")
		return result
	}
	if !result.Has("resultType") {
		result["resultType"] = mcpwire.Encode(mcpwire.ResultComplete)
	}
	result["_meta"] = result.Object("_meta").With(mcpwire.MetaServer, json.RawMessage(mcpwire.Implementation)).JSON()
	return result
}

// lacksOnlyScope reports that an OAuth token lacks a scope and nothing else. MCP wants HTTP 403 with a
// challenge for that, so that the client can ask its user; the body is what any denial gets.
func (x *exchange) lacksOnlyScope() bool {
	return x.out.Failure() != nil && x.out.Failure().Scope != ""
}

// statusOf is 200 wherever HTTP need not say more, since real clients drop the body of any other
// answer, or hang on it.
func (x *exchange) statusOf(failure *apierror.Error) int {
	isRefusal := failure.Kind == apierror.TooManyRequests || failure.Kind == apierror.Unavailable
	switch {
	case x.id == nil, x.lacksOnlyScope(), failure.Kind == apierror.Unauthorized:
		return failure.Kind.Status()
	case !isRefusal:
		return http.StatusOK
	case x.public(), x.arrival.Credential == "", x.isHandshake() && failure.PerIP:
		return failure.Kind.Status()
	case x.info.Site.MCP.RefusalStatus != http.StatusOK:
		return failure.Kind.Status()
	default:
		return http.StatusOK
	}
}

// describe makes a JSON-RPC error of one of Weir's own. Its code is the HTTP status.
func (x *exchange) describe(failure *apierror.Error) mcpwire.Object {
	code := failure.Kind.Status()
	message := failure.Message
	switch failure.Kind {
	case apierror.TooManyRequests:
		message = fmt.Sprintf("Too many requests: this one does not fit in what is left of the %q budget of %d, "+
			"and did not start. "+
			"Wait %s, then send the same request again.", failure.Budget, failure.Limit, apierror.Seconds(failure.RetryAfter))
	case apierror.Unavailable:
		message = fmt.Sprintf("%s. Wait %s, then send the same request again.",
			strings.TrimSuffix(message, "."), apierror.Seconds(max(failure.RetryAfter, 1)))
	case apierror.NotFound:
		code = jsonrpc.CodeInvalidParams // what MCP gives an unknown tool or task
	case apierror.Internal:
		code = jsonrpc.CodeInternalError
	}
	data := mcpwire.ParseObject(mcpwire.Encode(failure.Body(x.info.CorrelationID, x.info.FullPath)))
	if failure.RetryAfter > 0 {
		data["retry_after"] = mcpwire.Encode(failure.RetryAfter)
	}
	if failure.Kind == apierror.TooManyRequests {
		data["budget"] = mcpwire.Encode(failure.Budget)
		data["limit"] = mcpwire.Encode(failure.Limit)
	}
	return mcpwire.Object{"code": mcpwire.Encode(code), "message": mcpwire.Encode(message), "data": data.JSON()}
}

// passOn returns an upstream's JSON-RPC error as the caller's generation has it.
func (x *exchange) passOn(body []byte) *rpcError {
	failure := &rpcError{status: http.StatusOK, wire: *mcpwire.ParseError(body), passed: true}
	switch code := failure.wire.Code; {
	case code == mcpwire.CodeHeaderMismatch, code == mcpwire.CodeUnsupportedVersion,
		x.stateless && code == mcpwire.CodeURLElicitation:
		failure.wire.Code = jsonrpc.CodeInternalError // it speaks of Weir's request, not of the caller's
	case x.stateless && code == mcpwire.CodeMissingCapability:
		failure.status = http.StatusBadRequest
	case x.stateless && code == mcpwire.CodeResourceNotFound:
		failure.wire.Code = jsonrpc.CodeInvalidParams
	}
	return failure
}
