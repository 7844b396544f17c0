// Package harness starts a whole installation for a test: several instances on one emulator, with
// a clock that the test moves and a tap on every AWS call. WEIR_TEST_ENDPOINT names another
// DynamoDB and SQS than the embedded one.
package harness

import (
	"context"
	"crypto/rand"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/weir/weir"
	"github.com/weir/weir/pkg/app"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/policy/policyfile"
	"github.com/weir/weir/pkg/tooling/local"
	"github.com/weir/weir/pkg/wire/apierror"
)

// Endpoint returns the emulator of this test process.
var Endpoint = sync.OnceValue(func() string {
	if endpoint := os.Getenv("WEIR_TEST_ENDPOINT"); endpoint != "" {
		return endpoint
	}
	endpoint, _ := local.Embed() // it ends with the process
	return endpoint
})

// Options describe an installation.
type Options struct {
	Policy    string            // weir.yaml; empty for the sample
	Env       map[string]string // for its ${VARIABLES}
	Instances int               // at least one
	Workers   int               // polling all the time; with none, call Work or Drain
	// Patient waits long for storage, where a test's own load may slow the emulator down to a 503.
	Patient bool
}

// Weir is a running installation.
type Weir struct {
	URL       string // the first of URLs
	URLs      []string
	Instances []*local.Instance
	// App is an instance of its own for setting up and looking in. Its calls pass no tap.
	App      *app.App
	Clock    *Clock
	Tap      *Tap
	Log      *Log // of all instances
	Endpoint string
	Stack    string
	QueueURL string
	AWS      aws.Config // untapped

	t       testing.TB
	config  local.Config
	latency atomic.Int64
}

// Start provisions a new stack and serves it until the test ends.
func Start(t testing.TB, options Options) *Weir {
	t.Helper()
	source := []byte(options.Policy)
	if options.Policy == "" {
		source = weir.SamplePolicy
	}
	p, err := policyfile.Parse("weir.yaml", source)
	Must(t, err)
	w := &Weir{Clock: NewClock(), Log: &Log{}, Endpoint: Endpoint(), Stack: "t" + strings.ToLower(rand.Text()[:12]), t: t}
	w.AWS = local.AWSConfig(w.Endpoint)
	w.QueueURL, err = local.Provision(t.Context(), w.AWS, w.Stack)
	Must(t, err)
	w.config = local.Config{
		Policy: p, AWS: w.AWS, Stack: w.Stack, QueueURL: w.QueueURL, Log: w.Log, Now: w.Clock.Now,
		Getenv: func(name string) (string, bool) { value, ok := options.Env[name]; return value, ok },
	}
	if options.Patient {
		w.config.StorageTime = 25 * time.Second
	}
	w.App = local.NewInstance(w.config).App
	w.Tap = &Tap{next: w.AWS.HTTPClient, flush: w.flush}
	w.config.AWS.HTTPClient = w.Tap
	for range max(options.Instances, 1) {
		w.AddInstance()
	}
	w.URL = w.URLs[0]
	Must(t, w.App.Describe(t.Context(), w.URL))

	ctx, stop := context.WithCancel(context.Background())
	var workers sync.WaitGroup
	for range options.Workers {
		worker := local.NewInstance(w.config)
		workers.Go(func() { worker.Work(ctx, ctx) })
	}
	t.Cleanup(func() {
		stop()
		workers.Wait()
		if t.Failed() {
			lines := w.Log.Lines()
			t.Logf("last log lines:\n%s", strings.Join(lines[max(len(lines)-15, 0):], "\n"))
		}
	})
	return w
}

func (w *Weir) flush() {
	for _, instance := range w.Instances {
		instance.Identity.Flush()
	}
}

// AddInstance starts one more instance, which remembers nothing, and returns its URL.
func (w *Weir) AddInstance() string {
	instance := local.NewInstance(w.config)
	server := httptest.NewServer(w.overNetwork(instance.Handler))
	w.t.Cleanup(server.Close)
	w.Instances, w.URLs = append(w.Instances, instance), append(w.URLs, server.URL)
	return server.URL
}

// Redeploy starts an instance with another policy on the same stack, and makes it the first. Clients
// and workers from before stay with the old instances, which keep running.
func (w *Weir) Redeploy(source string) {
	w.t.Helper()
	p, err := policyfile.Parse("weir.yaml", []byte(source))
	Must(w.t, err)
	w.config.Policy = p
	untapped := w.config
	untapped.AWS = w.AWS
	w.App = local.NewInstance(untapped).App
	w.Instances = nil
	w.URLs = nil
	w.URL = w.AddInstance()
	Must(w.t, w.App.Describe(w.t.Context(), w.URL))
}

// Work lets the first instance handle one queued message, and reports whether there was one.
func (w *Weir) Work() bool {
	w.t.Helper()
	worked, err := w.Instances[0].WorkOnce(w.t.Context(), 0)
	Must(w.t, err)
	return worked
}

// Drain handles messages until none is visible.
func (w *Weir) Drain() {
	w.t.Helper()
	for range 10 * policy.MaxQueueCapacity {
		if !w.Work() {
			return
		}
	}
	w.t.Fatal("the queue does not drain")
}

// Upgrade brings the stored data up to date, and moves the clock where the upgrade must wait.
func (w *Weir) Upgrade() {
	w.t.Helper()
	w.UpgradeBy(w.App)
}

// UpgradeBy is Upgrade through that instance.
func (w *Weir) UpgradeBy(instance *app.App) {
	w.t.Helper()
	for {
		wait, err := instance.Upgrader().Advance(w.t.Context())
		Must(w.t, err)
		if wait == 0 {
			return
		}
		w.Clock.Advance(wait)
	}
}

// Key returns a new key with all scopes, of a user of the main site with all capabilities.
func (w *Weir) Key(user string) string {
	w.t.Helper()
	return w.KeyOf(policy.MainSite, user, "read,write,money,admin", "read,write,money")
}

// KeyOf returns a new key with those scopes. It creates the user, if need be, with those capabilities.
func (w *Weir) KeyOf(site, user, can, scopes string) string {
	w.t.Helper()
	rights := func(list string) []policy.Right {
		parsed, err := policy.ParseRights(list)
		Must(w.t, err)
		return parsed
	}
	if _, err := w.App.Identity.AddUser(w.t.Context(), site, user, rights(can)); !apierror.Is(err, apierror.Conflict) {
		Must(w.t, err)
	}
	secret, _, err := w.App.Identity.CreateKey(w.t.Context(), site, user, rights(scopes))
	Must(w.t, err)
	return secret
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
