//go:build localstack

package deploy_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/tooling/local"
	"github.com/weir/weir/tests/harness"
)

// TestLocalStackSQS takes the tour with LocalStack's SQS. Without Docker, its DynamoDB would be
// DynamoDB Local, so the table stays on the embedded emulator.
func TestLocalStackSQS(t *testing.T) {
	if os.Getenv("WEIR_TEST_LOCALSTACK") == "" {
		t.Fatal("run this through `make test-localstack-sqs`")
	}
	proxyTo := func(endpoint string) http.Handler {
		target, err := url.Parse(endpoint)
		harness.Must(t, err)
		return &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}
	}
	embedded, stop := local.Embed()
	t.Cleanup(stop)
	tables, queues := proxyTo(embedded), proxyTo(os.Getenv("WEIR_TEST_LOCALSTACK"))
	both := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.Header.Get("X-Amz-Target"), "AmazonSQS.") {
			queues.ServeHTTP(w, r)
		} else {
			tables.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(both.Close)
	t.Setenv("WEIR_TEST_ENDPOINT", both.URL)

	w := harness.Start(t, harness.Options{})
	if !strings.HasPrefix(w.QueueURL, os.Getenv("WEIR_TEST_LOCALSTACK")) {
		t.Fatalf("the queue %s is not LocalStack's", w.QueueURL)
	}
	r := &tour{t: t, url: w.URL, key: w.Key("demo"), idle: w.Drain}
	var err error
	r.code, _, err = w.App.Identity.CreateLoginCode(t.Context(), policy.MainSite, "demo", "")
	harness.Must(t, err)
	r.run()
}
