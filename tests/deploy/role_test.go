package deploy_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/weir/weir"
	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/tooling/local"
	"github.com/weir/weir/pkg/tooling/local/gateway"
	"github.com/weir/weir/pkg/tooling/sample"
	"github.com/weir/weir/pkg/wire/apigateway"
	"github.com/weir/weir/tests/harness"
)

// TestRoles runs each function apart, under a name of its own, and holds every AWS call that it
// makes against its role in the template.
func TestRoles(t *testing.T) {
	w := harness.Start(t, harness.Options{Policy: samplePolicyWithSecrets(t)})
	tpl := readTemplate(t, w.Stack)
	rec := &recorder{t: t, tpl: tpl, seen: map[access]bool{}}
	useEveryFunction(t, w, rec)

	seen := rec.accesses()
	for function := range tpl.functions() {
		statements := tpl.statements(t, function)
		for _, a := range seen {
			if a.function == function && !slices.ContainsFunc(statements, func(s statement) bool { return s.allows(a) }) {
				t.Errorf("the role of %s does not allow %s on %s (key %q)", function, a.action, a.resource, a.leadingKey)
			}
		}
		for _, s := range statements {
			used := slices.ContainsFunc(seen, func(a access) bool { return a.function == function && s.allows(a) })
			if !used && !strings.HasPrefix(s.Action[0], "logs:") { // Lambda writes the log
				t.Errorf("%s made no use of %v on %s", function, s.Action, s.Resource)
			}
		}
	}
	for _, s := range tpl.statements(t, "sample") {
		for _, a := range seen {
			if a.function != "sample" && s.allows(a) {
				t.Errorf("the sample's role allows what %s does: %s on %s (key %q)", a.function, a.action, a.resource, a.leadingKey)
			}
		}
	}
}

// samplePolicyWithSecrets adds a secret header, a sign-in provider that refuses every code, and two
// receivers of notices, of which one refuses them.
func samplePolicyWithSecrets(t *testing.T) string {
	t.Helper()
	provider := harness.NewUpstream(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.Method == http.MethodPost {
			w.WriteHeader(http.StatusBadRequest)
		}
		fmt.Fprintf(w, `{"issuer":%[1]q,"authorization_endpoint":%[1]q,"token_endpoint":%[1]q,"jwks_uri":%[1]q}`, "http://"+r.Host)
	})
	const upstream = "    url: lambda://${WEIR_SAMPLE_FUNCTION}\n"
	return strings.Replace(string(weir.SamplePolicy), upstream, upstream+`    headers: {X-Token: "${secret:weir/token}"}`+"\n", 1) +
		`sign_in: {issuer: "` + provider.URL + `", client_id: weir, client_secret: "${secret:weir/client}", can: [read]}` + "\n" +
		`notify: [{url: "` + provider.URL + `", secret: "${secret:weir/notify}"}, {url: "` + harness.NewUpstream(t, nil).URL + `"}]` + "\n"
}

func useEveryFunction(t *testing.T, w *harness.Weir, rec *recorder) {
	t.Helper()
	endpoint := httptest.NewServer(rec)
	t.Cleanup(endpoint.Close)
	as := func(function string) aws.Config {
		cfg := local.AWSConfig(endpoint.URL)
		cfg.Credentials = credentials.NewStaticCredentialsProvider(function, "test", "")
		return cfg
	}
	var crashing atomic.Bool
	working := invocations(t, apigateway.Adapt(sample.New(dynamo.New(dynamodb.NewFromConfig(as("sample")), w.Stack), w.Clock.Now)))
	rec.services = map[string]http.Handler{
		"lambda": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if crashing.Load() {
				panic(http.ErrAbortHandler)
			}
			working(w, r)
		}),
		"secretsmanager": http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, `{"SecretString":"a secret"}`)
		}),
	}
	functions := map[string]*local.Instance{}
	for function := range rec.tpl.functions() {
		functions[function] = local.NewInstance(local.Config{
			Policy: w.App.Policy, AWS: as(function), Stack: w.Stack, QueueURL: w.QueueURL, Log: w.Log, Now: w.Clock.Now,
			Getenv: func(name string) (string, bool) { return w.Stack + "-sample", name == "WEIR_SAMPLE_FUNCTION" },
		})
	}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		functions[string(gateway.Routes[gateway.Route(r.URL.Path)])].Handler.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	work := func() {
		_, err := functions["worker"].WorkOnce(t.Context(), 0)
		harness.Must(t, err)
	}

	r := &tour{t: t, url: front.URL, key: w.Key("demo"), idle: work}
	var err error
	r.code, _, err = w.App.Identity.CreateLoginCode(t.Context(), policy.MainSite, "demo", "")
	harness.Must(t, err)
	r.run()

	// Each function that sends writes leaves one uncertain, and wakes the notifier.
	crashing.Store(true)
	task := r.withKey.Tool("import_contacts", `{"account":"acc_123","contacts":[{"name":"Lost","phone":"+15555550111"}]}`)
	for tries := 0; r.withKey.Poll(task.Task("task_id")).Task("status") == "queued" && tries < 10; tries++ {
		work()
	}
	r.withKey.Tool("add_contact", `{"account":"acc_123","name":"Lost","phone":"+15555550112"}`)
	r.want(http.StatusGatewayTimeout, r.withKey.Post(account+"/message", oneMessage))
	crashing.Store(false)
	w.Clock.Advance(time.Minute)
	for range 2 {
		_, err = functions["notifier"].NotifyOnce(t.Context(), 0)
		harness.Must(t, err)
	}

	left := r.want(http.StatusSeeOther, r.nobody.Get("/oauth/provider"))
	withCookies(r.nobody, left).Get("/oauth/callback?code=x&state=" + url.QueryEscape(r.parse(left.Header.Get("Location")).Query().Get("state")))

	// The worker buries a message that is no task, and the sweeper and the console each wake it.
	_, err = sqs.NewFromConfig(w.AWS).SendMessage(t.Context(), &sqs.SendMessageInput{
		QueueUrl: &w.QueueURL, MessageBody: aws.String("junk"), MessageGroupId: aws.String("tasks"), MessageDeduplicationId: aws.String("junk"),
	})
	harness.Must(t, err)
	for range 10 { // some wake-ups are before it
		work()
	}
	r.want(http.StatusOK, r.withKey.Tool("account_report", ownAccount))
	w.Clock.Advance(10 * time.Minute)
	harness.Must(t, functions["sweeper"].Sweeper(front.URL)(t.Context()))

	harness.Must(t, functions["console"].Operations.PauseQueue(t.Context(), false))

	// The sweeper upgrades a table of 0.1.0, which the other functions then look through.
	var saved struct{ Items []json.RawMessage }
	encoded, err := os.ReadFile("../upgrade/testdata/0.1.0.json")
	harness.Must(t, err)
	harness.Must(t, json.Unmarshal(encoded, &saved))
	w.Clock.Advance(time.Date(2100, 1, 1, 12, 5, 1, 0, time.UTC).Sub(w.Clock.Now()))
	w.PutItems(saved.Items)
	w.UpgradeBy(functions["sweeper"].App)
	r.want(http.StatusOK, r.withKey.Tool("account_report", ownAccount))
}

// invocations serves Lambda's Invoke with one function.
func invocations(t *testing.T, function apigateway.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var in events.APIGatewayV2HTTPRequest
		if err := json.NewDecoder(r.Body).Decode(&in); err != nil {
			t.Error(err)
		}
		out, _ := function(context.WithoutCancel(r.Context()), in) // an adapted handler returns no error
		_ = json.NewEncoder(w).Encode(out)
	}
}
