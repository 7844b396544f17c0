//go:build soak

package soak

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/go-json-experiment/json"

	"github.com/weir/weir/pkg/tooling/local"
	"github.com/weir/weir/tests/faults/model"
	"github.com/weir/weir/tests/harness"
)

// serveStorage answers the calls on items from the model, and all others from the embedded emulator. That
// walks its whole table for each query, and with the items of 55,000 callers would miss Weir's deadline.
func serveStorage(t *testing.T, table *model.Shared) (endpoint string) {
	emulator, stop := local.Embed()
	t.Cleanup(stop)
	emulatorURL, err := url.Parse(emulator)
	harness.Must(t, err)
	others := httputil.NewSingleHostReverseProxy(emulatorURL)
	others.ErrorLog = log.New(io.Discard, "", 0) // Weir's last poll is cut off when it stops
	onItems := map[string]http.Handler{
		"GetItem":      serveCall(t, table.GetItem),
		"BatchGetItem": serveCall(t, table.BatchGetItem),
		"PutItem":      serveCall(t, table.PutItem),
		"UpdateItem":   serveCall(t, table.UpdateItem),
		"DeleteItem":   serveCall(t, table.DeleteItem),
		"Query":        serveCall(t, table.Query),
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, operation, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
		if handler := onItems[operation]; handler != nil {
			handler.ServeHTTP(w, r)
		} else {
			others.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func serveCall[In, Out any](t *testing.T, call func(context.Context, *In, ...func(*dynamodb.Options)) (*Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		request, err := io.ReadAll(r.Body)
		if err != nil {
			return // Weir has stopped
		}
		var in In
		if err := json.Unmarshal(request, &in, dynamoJSON); err != nil {
			t.Errorf("a call cannot be read: %v", err)
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		var answer any
		answer, err = call(r.Context(), &in)
		if refusal, ok := errors.AsType[*types.ConditionalCheckFailedException](err); ok {
			w.Header().Set("X-Amzn-ErrorType", refusal.ErrorCode())
			w.WriteHeader(http.StatusBadRequest)
			answer = refusal
		} else if err != nil {
			t.Errorf("the model rejects a call: %v", err)
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		body, err := json.Marshal(answer, dynamoJSON)
		if err != nil {
			t.Error(err)
		}
		_, _ = w.Write(body) // Weir may have stopped
	}
}
