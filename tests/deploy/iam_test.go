package deploy_test

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weir/weir/tests/harness"
)

// access is what IAM is asked about one call.
type access struct{ function, action, resource, leadingKey string }

type statement struct {
	Effect    string
	Action    []string
	Resource  string
	Condition map[string]map[string][]string
}

func (s statement) allows(a access) bool {
	like := func(value string) func(string) bool {
		return func(pattern string) bool {
			return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(value)
		}
	}
	if keys := s.Condition["ForAllValues:StringLike"]["dynamodb:LeadingKeys"]; keys != nil && !slices.ContainsFunc(keys, like(a.leadingKey)) {
		return false
	}
	return slices.ContainsFunc(s.Action, like(a.action)) && like(a.resource)(s.Resource)
}

// statements returns all that a function's role says.
func (tpl template) statements(t *testing.T, function string) (all []statement) {
	t.Helper()
	type policy struct {
		PolicyDocument struct{ Statement []*statement }
	}
	var role struct {
		ManagedPolicyArns []string
		Policies          []policy
	}
	convert(t, tpl.Resources[strings.TrimSuffix(tpl.functions()[function].text("Role"), ".Arn")].Properties, &role)
	for _, name := range role.ManagedPolicyArns {
		var managed policy
		convert(t, tpl.Resources[name].Properties, &managed)
		role.Policies = append(role.Policies, managed)
	}
	for _, p := range role.Policies {
		for _, s := range p.PolicyDocument.Statement {
			if s == nil { // left out by a condition
				continue
			}
			if s.Effect != "Allow" {
				t.Fatalf("this test cannot judge a statement with the effect %q", s.Effect)
			}
			all = append(all, *s)
		}
	}
	return all
}

// recorder stands before the emulator and notes every call. A function signs with its own name as
// its access key.
type recorder struct {
	t        *testing.T
	tpl      template
	services map[string]http.Handler // those that the emulator is not asked for

	mu   sync.Mutex
	seen map[access]bool
}

var signature = regexp.MustCompile(`Credential=(\w+)/\d+/[\w-]+/(\w+)/`)

func (rec *recorder) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a broken one fails further on
	r.Body = io.NopCloser(bytes.NewReader(body))
	signed := signature.FindStringSubmatch(r.Header.Get("Authorization"))
	function, service := signed[1], signed[2]
	a := rec.describe(service, r, body)
	a.function = function
	rec.mu.Lock()
	rec.seen[a] = true
	rec.mu.Unlock()
	if handler := rec.services[service]; handler != nil {
		handler.ServeHTTP(w, r)
		return
	}
	emulator, _ := url.Parse(harness.Endpoint()) // it has been called already
	httputil.NewSingleHostReverseProxy(emulator).ServeHTTP(w, r)
}

func (rec *recorder) describe(service string, r *http.Request, body []byte) access {
	var input struct {
		TableName, IndexName, QueueURL, SecretID string
		Key, Item, ExpressionAttributeValues     map[string]struct{ S string }
		RequestItems                             map[string]any
	}
	if err := json.Unmarshal(body, &input); err != nil {
		rec.t.Errorf("a call to %s is not JSON: %v", service, err)
	}
	a := access{action: service + ":" + operationOf(r)}
	switch service {
	case "dynamodb":
		for table := range input.RequestItems { // a batch names its one table there
			input.TableName = table
		}
		a.resource, a.leadingKey = rec.arnOf("TableName", input.TableName), input.Key["pk"].S+input.Item["pk"].S
		if input.IndexName != "" {
			a.resource += "/index/" + input.IndexName
		} else if a.action == "dynamodb:Query" {
			a.leadingKey = input.ExpressionAttributeValues[slices.Min(slices.Collect(maps.Keys(input.ExpressionAttributeValues)))].S
		}
	case "sqs":
		a.resource = rec.arnOf("QueueName", path.Base(input.QueueURL))
	case "secretsmanager":
		a.resource = "arn:aws:secretsmanager:region:account:secret:" + input.SecretID + "-AbCdEf"
	case "lambda":
		a.action, a.resource = "lambda:InvokeFunction", "arn:aws:lambda:region:account:function:"+path.Base(path.Dir(r.URL.Path))
	}
	return a
}

func (rec *recorder) arnOf(property, name string) string {
	for id, r := range rec.tpl.Resources {
		if r.text(property) == name {
			return id + ".Arn"
		}
	}
	return name
}

func (rec *recorder) accesses() []access {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	return slices.Collect(maps.Keys(rec.seen))
}
