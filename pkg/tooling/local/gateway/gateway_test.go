package gateway_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/weir/weir/pkg/tooling/local/gateway"
	"github.com/weir/weir/pkg/wire/apierror"
	"github.com/weir/weir/pkg/wire/apigateway"
)

func send(r *http.Request, h http.HandlerFunc) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	gateway.New(map[gateway.Function]apigateway.Handler{gateway.API: apigateway.Adapt(h)}).ServeHTTP(w, r)
	return w
}

func wantFailure(t *testing.T, w *httptest.ResponseRecorder, kind apierror.Kind) {
	t.Helper()
	var body apierror.Body
	err := json.Unmarshal(w.Body.Bytes(), &body)
	if err != nil || w.Code != kind.Status() || body.Title != kind || body.CorrelationID != w.Header().Get("X-Correlation-Id") {
		t.Errorf("got %d %s, want %s", w.Code, w.Body, kind)
	}
}

func TestRoutes(t *testing.T) {
	for function, paths := range map[gateway.Function]string{
		gateway.MCP:     "/mcp /mcp/public /sites/shop/mcp /sites/shop/mcp/public",
		gateway.OAuth:   "/oauth/token /sites/shop/oauth/approve/1 /.well-known/oauth-protected-resource /.well-known/oauth-authorization-server/sites/shop/mcp",
		gateway.Console: "/console /console/ /console/a/b /sites/shop/console",
		gateway.API:     "/ /healthz /mcpx /mcp/x /v0/mcp /oauth /consoles /sites//mcp /sites/shop/v0/console /.well-known/security.txt",
	} {
		for path := range strings.FieldsSeq(paths) {
			if got := gateway.Routes[gateway.Route(path)]; got != function {
				t.Errorf("%s goes to %s, want %s", path, got, function)
			}
		}
	}
}

func TestFunctionSeesWhatAPIGatewayShows(t *testing.T) {
	r := httptest.NewRequest(http.MethodGet, "http://weir.example/a%2Fb|c?x=%20&x=2", nil)
	r.RemoteAddr = "[2001:db8::1]:4711"
	r.Header = http.Header{"X-Tag": {"a", "b"}, "X-Forwarded-For": {"192.0.2.9"}, "Cookie": {"a=1", "b=2"}}
	w := send(r, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, strings.Join([]string{
			r.URL.String(), r.RemoteAddr, r.Header.Get("X-Tag"), r.Header.Get("X-Forwarded-For"), r.Header.Get("Cookie"),
		}, "\n"))
	})
	want := "http://weir.example/a%2Fb%7Cc?x=%20&x=2\n[2001:db8::1]:0\na,b\n192.0.2.9, 2001:db8::1\na=1; b=2"
	if w.Body.String() != want {
		t.Errorf("got\n%s\nwant\n%s", w.Body, want)
	}
}

func TestOversizedRequestReachesNoFunction(t *testing.T) {
	announced := httptest.NewRequest(http.MethodPost, "/", iotest.ErrReader(io.ErrUnexpectedEOF))
	announced.ContentLength = 1 << 30 // refused unread
	chunked := httptest.NewRequest(http.MethodPost, "/", io.MultiReader(bytes.NewReader(make([]byte, 11<<20))))
	tooLargeInBase64 := httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(make([]byte, 5<<20)))
	for _, r := range []*http.Request{announced, chunked, tooLargeInBase64} {
		wantFailure(t, send(r, func(http.ResponseWriter, *http.Request) { t.Error("the function ran") }), apierror.TooLarge)
	}
}

func TestABodyThatGrowsAsTextIsToldWhy(t *testing.T) {
	r := httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(bytes.Repeat([]byte{0xff}, 3<<20)))
	r.Header.Set("Content-Type", "application/json")
	w := send(r, func(http.ResponseWriter, *http.Request) { t.Error("the function ran") })
	if w.Code != http.StatusRequestEntityTooLarge || !strings.Contains(w.Body.String(), "not UTF-8") {
		t.Errorf("%d %s", w.Code, w.Body)
	}
}

func TestFunctionOutlivesItsClient(t *testing.T) {
	ctx, hangUp := context.WithCancel(t.Context())
	w := send(httptest.NewRequestWithContext(ctx, http.MethodPost, "/", nil), func(w http.ResponseWriter, r *http.Request) {
		if hangUp(); r.Context().Err() == nil {
			w.WriteHeader(http.StatusCreated)
		}
	})
	if w.Code != http.StatusCreated {
		t.Errorf("the function was cancelled: %d", w.Code)
	}
}

func TestClientWaitsThirtySeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, release := time.Now(), make(chan struct{})
		defer close(release)
		w := send(httptest.NewRequest(http.MethodGet, "/", nil), func(http.ResponseWriter, *http.Request) { <-release })
		wantFailure(t, w, apierror.GatewayTimeout)
		if waited := time.Since(start); waited != 30*time.Second {
			t.Errorf("waited %v", waited)
		}
	})
}

func TestCrashedFunction(t *testing.T) {
	w := send(httptest.NewRequest(http.MethodGet, "/", nil), func(http.ResponseWriter, *http.Request) { panic("a secret") })
	wantFailure(t, w, apierror.Internal)
	if strings.Contains(w.Body.String(), "secret") {
		t.Errorf("the cause reached the client: %s", w.Body)
	}
}
