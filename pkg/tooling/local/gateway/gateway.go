// Package gateway stands in for API Gateway's HTTP API on a developer's machine. It routes as the
// template does, and hands functions the same events: a request is read whole, a function is not
// told when its client hangs up, and the client waits for at most Timeout.
package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"strconv"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/google/uuid"

	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/wire/apierror"
	"github.com/weir/weir/pkg/wire/apigateway"
)

// Timeout is the longest that an HTTP API waits for a function.
const Timeout = apigateway.Timeout

// maxRequestBytes is the most that API Gateway reads of a request.
const maxRequestBytes = 10 << 20

// maxDrainedBytes is the largest refused request that is read to its end, in a fraction of a second.
const maxDrainedBytes = 128 << 20

type gateway map[Function]apigateway.Handler

// New returns a gateway before those functions.
func New(functions map[Function]apigateway.Handler) http.Handler { return gateway(functions) }

func (g gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	response, err := g.answer(w, r)
	if err != nil {
		failure := apierror.From(err)
		if failure.Cause != nil {
			slog.Error("function failed", "path", r.URL.EscapedPath(), "error", failure.Cause)
		}
		response, _ = apigateway.ToResponse(apigateway.Failure(failure, "", r.URL.EscapedPath())) // well formed
	}
	defer response.Body.Close()
	w.Header()["Content-Type"] = nil // keeps net/http from guessing one
	maps.Copy(w.Header(), response.Header)
	if r.Method != http.MethodHead {
		w.Header().Set("Content-Length", strconv.FormatInt(response.ContentLength, 10))
	}
	w.WriteHeader(response.StatusCode)
	_, _ = io.Copy(w, response.Body) // the client may have gone
}

func (g gateway) answer(w http.ResponseWriter, r *http.Request) (*http.Response, error) {
	in, err := readEvent(w, r)
	if err != nil {
		return nil, err
	}
	function := g[Routes[in.RouteKey]]
	if function == nil {
		return nil, apierror.New(apierror.NotFound, "No function serves this path")
	}
	out, err := invoke(function, in)
	if err != nil {
		return nil, err
	}
	return apigateway.ToResponse(out)
}

func readEvent(w http.ResponseWriter, r *http.Request) (in events.APIGatewayV2HTTPRequest, err error) {
	tooLarge := apierror.New(apierror.TooLarge, "The request body is larger than 4 MiB")
	if r.ContentLength > maxRequestBytes {
		if r.ContentLength <= maxDrainedBytes && r.Header.Get("Expect") == "" {
			_, _ = io.Copy(io.Discard, r.Body) // a client that is still sending would miss the answer
		}
		return in, tooLarge
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return in, tooLarge
	} else if err != nil {
		return in, apierror.New(apierror.BadRequest, "The request body cannot be read: %v", err)
	}
	in = apigateway.FromRequest(r, apigateway.AsDelivered(r.Header, body))
	if len(body) > 0 {
		in.Headers["content-length"] = strconv.Itoa(len(body))
	}
	if len(in.Body) > apigateway.MaxPayloadBytes {
		if len(body) <= policy.MaxBodyBytes { // each stray byte has become three
			return in, apierror.New(apierror.TooLarge,
				"The request body is not UTF-8, and as text it is larger than the 6 MB that Lambda takes")
		}
		return in, tooLarge
	}
	in.RouteKey = Route(r.URL.Path)
	in.RequestContext.RouteKey = in.RouteKey
	apigateway.Stamp(&in, uuid.NewString(), time.Now())
	if earlier := in.Headers["x-forwarded-for"]; earlier != "" {
		in.Headers["x-forwarded-for"] = earlier + ", " + in.RequestContext.HTTP.SourceIP
	} else {
		in.Headers["x-forwarded-for"] = in.RequestContext.HTTP.SourceIP
	}
	// A tunnel to this machine ends TLS itself, and says so.
	if r.TLS != nil || in.Headers["x-forwarded-proto"] == "https" {
		in.Headers["x-forwarded-proto"] = "https"
	} else {
		in.Headers["x-forwarded-proto"] = "http"
	}
	return in, nil
}

// invoke runs the function in a context that, as on Lambda, knows nothing of the client's connection.
func invoke(function apigateway.Handler, in events.APIGatewayV2HTTPRequest) (events.APIGatewayV2HTTPResponse, error) {
	ctx, cancel := context.WithTimeout(context.Background(), Timeout)
	defer cancel()
	type result struct {
		out events.APIGatewayV2HTTPResponse
		err error
	}
	done := make(chan result, 1)
	go func() {
		ended := result{err: errors.New("function ended without an answer")}
		defer func() {
			if cause := recover(); cause != nil {
				ended.err = fmt.Errorf("function panicked: %v", cause)
			}
			done <- ended
		}()
		ended.out, ended.err = function(ctx, in)
	}()
	select {
	case ended := <-done:
		return ended.out, ended.err
	case <-ctx.Done():
		return events.APIGatewayV2HTTPResponse{}, apierror.New(apierror.GatewayTimeout,
			"No answer within %v. The request may still be carried out", Timeout)
	}
}
