//go:build bench

package bench

import (
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/pkg/app/lambdaenv"
	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/policy/policyfile"
	"github.com/weir/weir/pkg/tooling/local"
	"github.com/weir/weir/tests/bench/lambdahost"
	"github.com/weir/weir/tests/bench/meter"
	"github.com/weir/weir/tests/bench/price"
	"github.com/weir/weir/tests/harness"
)

const (
	programs = "../../.cache/bench/" // from make bench-programs
	origin   = "https://weir.example"
	user     = "ann"
)

// stack is an installation. Its functions reach AWS through the meter; its Instance, which sets
// things up, goes around it.
type stack struct {
	*local.Instance
	t        *testing.T
	meter    *meter.Meter
	upstream *upstream
	endpoint string // the meter's
	queueURL string
	root     string // holds weir.yaml and the compiled policy
	env      []string
	secure   []string // more of it, with which storage is reached over TLS
	key      string
}

// newStack provisions a stack whose policy has that many generated tools beside the fixed ones.
func newStack(t *testing.T, tools int) *stack {
	return stackOf(t, func(upstream string) []byte { return policySource(upstream, tools) })
}

func stackOf(t *testing.T, policyBefore func(upstream string) []byte) *stack {
	s := &stack{t: t, meter: meter.New(harness.Endpoint()), upstream: newUpstream(t), root: t.TempDir()}
	proxy := httptest.NewServer(s.meter)
	t.Cleanup(proxy.Close)
	s.endpoint = proxy.URL

	source := policyBefore(s.upstream.URL)
	p := must(policyfile.Parse("weir.yaml", source))(t)
	harness.Must(t, os.WriteFile(filepath.Join(s.root, "weir.yaml"), source, 0o600))
	harness.Must(t, os.WriteFile(filepath.Join(s.root, lambdaenv.PolicyFile), must(policy.Encode(p))(t), 0o600))

	name, cfg := unique(), local.AWSConfig(harness.Endpoint())
	s.queueURL = must(local.Provision(t.Context(), cfg, name))(t)
	s.Instance = local.NewInstance(local.Config{Policy: p, AWS: cfg, Stack: name, QueueURL: s.queueURL, Getenv: os.LookupEnv, Log: io.Discard, Now: time.Now})
	harness.Must(t, s.Describe(t.Context(), origin))
	s.env = []string{
		"AWS_ENDPOINT_URL=" + s.endpoint, "AWS_REGION=us-east-1", "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test",
		"AWS_EC2_METADATA_DISABLED=true", "HOME=" + s.root, "LAMBDA_TASK_ROOT=" + s.root,
		"WEIR_STACK=" + name, "WEIR_QUEUE_URL=" + s.queueURL, "WEIR_URL=" + origin, "UPSTREAM=" + s.upstream.URL,
		"GOMAXPROCS=1", "GOMEMLIMIT=" + price.MemoryLimit, "SSL_CERT_DIR=/opt/certs", // as in template.yaml
	}
	s.secure = s.overTLS()
	must(s.Identity.AddUser(t.Context(), policy.MainSite, user, append([]policy.Right{policy.Admin}, identity.Scopes...)))(t)
	s.key = s.newKey()
	return s
}

func (s *stack) newKey() string {
	key, _, err := s.Identity.CreateKey(s.t.Context(), policy.MainSite, user, identity.Scopes)
	harness.Must(s.t, err)
	return key
}

func (s *stack) newSession() string {
	return must(s.Identity.CreateSession(s.t.Context(), must(s.Identity.User(s.t.Context(), policy.MainSite, user))(s.t), ""))(s.t)
}

// ask makes a request around the meter.
func (s *stack) ask(r request) *httptest.ResponseRecorder {
	recorder := httptest.NewRecorder()
	s.Handler.ServeHTTP(recorder, r.http())
	return recorder
}

// submit queues a task, and returns its id.
func (s *stack) submit(tool string) string {
	return taskID(s.t, s.ask(toolCall(s.key, tool, fresh())).Body.String())
}

func (s *stack) cancel(task string) {
	record := must(s.Operations.Get(s.t.Context(), task))(s.t)
	must(s.Operations.Cancel(s.t.Context(), record, "benchmark"))(s.t)
}

func taskID(t *testing.T, answer string) string {
	t.Helper()
	id := harness.Reply{Body: answer}.Task("task_id")
	if id == "" {
		t.Fatalf("no task in %.500s", answer)
	}
	return id
}

// function starts one of Weir's, by its name in the template.
func (s *stack) function(name string) function { return s.start(nil, binary(name)) }

func binary(function string) string { return programs + function + "/bootstrap" }

func (s *stack) start(env []string, program string, args ...string) function {
	f := must(lambdahost.Start(slices.Concat(s.env, env), program, args...))(s.t)
	s.t.Cleanup(f.Stop)
	return function{f, s.t}
}

func unique() string { return "b" + strings.ToLower(rand.Text()[:12]) }

// fresh returns arguments that no other call has.
func fresh() string { return `{"n":"` + unique() + `"}` }

func encode(value any) []byte {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // the benchmark's own values
	}
	return []byte(strings.TrimSpace(out.String()))
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		harness.Must(t, err)
		return value
	}
}
