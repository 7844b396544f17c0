// Package lambdaenv reads what template.yaml and Lambda give a function. It makes no call, and does
// without the SDK's config package, whose search for credentials a function does not need. It knows
// no service but DynamoDB: a function adds the others that it uses, and links only those.
package lambdaenv

import (
	"context"
	"crypto/x509"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/weir/weir/pkg/app"
	"github.com/weir/weir/pkg/policy"
)

// The files that the build puts beside each function's binary.
const (
	PolicyFile    = "weir.policy"    // the compiled policy
	VariablesFile = "weir.variables" // the values of its variables, as JSON; only from `weir package`
)

// Account is the way to AWS under the function's role.
type Account struct {
	AWS   aws.Config
	Stack string // also the name of the table
	// TableSuffix follows that name where a restored table is in use.
	TableSuffix string
}

// Env is the environment of a function that has the policy.
type Env struct {
	Account
	// Config has the policy and the table. Its other clients are nil.
	Config app.Config

	variables map[string]string
}

// Must ends the process on an error, which Lambda reports as a failed start.
func Must[T any](value T, err error) T {
	if err != nil {
		log.Fatalf("weir cannot start: %v", err)
	}
	return value
}

// Load reads the environment and the policy.
func Load() (*Env, error) {
	account, err := LoadAccount()
	if err != nil {
		return nil, err
	}
	if err := require("LAMBDA_TASK_ROOT", "WEIR_QUEUE_URL", "WEIR_URL"); err != nil {
		return nil, err
	}
	compiled, err := os.ReadFile(filepath.Join(os.Getenv("LAMBDA_TASK_ROOT"), PolicyFile))
	if err != nil {
		return nil, fmt.Errorf("read the policy, which sam build puts beside the binary: %w", err)
	}
	p, err := policy.Decode(compiled)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", PolicyFile, err)
	}
	variables, err := loadVariables()
	if err != nil {
		return nil, err
	}
	env := &Env{Account: account, variables: variables, Config: app.Config{
		Stack: account.Stack, Policy: p, Dynamo: dynamodb.NewFromConfig(account.AWS), Table: account.Stack,
		QueueURL: os.Getenv("WEIR_QUEUE_URL"), Origin: os.Getenv("WEIR_URL"), Log: os.Stdout, Now: wallClock,
		TableSuffix: account.TableSuffix, UndatedLog: true,
	}}
	return env, nil
}

// wallClock drops the monotonic reading, by which Go compares times. That clock may stand still
// while Lambda has frozen an instance, and what the instance remembers would then not age.
func wallClock() time.Time { return time.Now().Round(0) }

// Lookup returns a variable of the policy: as it was deployed, or else from the environment.
func (e *Env) Lookup(name string) (string, bool) {
	if value, ok := e.variables[name]; ok {
		return value, true
	}
	return os.LookupEnv(name)
}

// LoadAccount reads the part of the environment that every function has.
func LoadAccount() (Account, error) {
	if err := require("AWS_REGION", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "WEIR_STACK"); err != nil {
		return Account{}, err
	}
	// Go would load them at the first handshake, within a request's time for storage.
	if _, err := x509.SystemCertPool(); err != nil {
		return Account{}, fmt.Errorf("load the root certificates: %w", err)
	}
	// Lambda replaces an instance before these expire.
	credentials := aws.Credentials{
		AccessKeyID: os.Getenv("AWS_ACCESS_KEY_ID"), SecretAccessKey: os.Getenv("AWS_SECRET_ACCESS_KEY"),
		SessionToken: os.Getenv("AWS_SESSION_TOKEN"),
	}
	cfg := aws.Config{
		Region:      os.Getenv("AWS_REGION"),
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) { return credentials, nil }),
	}
	if endpoint := os.Getenv("AWS_ENDPOINT_URL"); endpoint != "" {
		cfg.BaseEndpoint = &endpoint
	}
	return Account{
		AWS: app.TuneAWS(cfg), Stack: os.Getenv("WEIR_STACK"), TableSuffix: os.Getenv("WEIR_TABLE_SUFFIX"),
	}, nil
}

func require(names ...string) error {
	for _, name := range names {
		if os.Getenv(name) == "" {
			return fmt.Errorf("the environment variable %s is not set; Lambda and template.yaml provide it", name)
		}
	}
	return nil
}
