// Command library does the peers' work with pkg/limit: it charges three budgets on two keys, or one
// for a flood, and then asks the upstream.
package main

import (
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strconv"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/weir/weir/pkg/app/lambdaenv"
	"github.com/weir/weir/pkg/limit"
	"github.com/weir/weir/pkg/wire/apigateway"
)

const plenty = 1_000_000

func budgets(r *http.Request) []limit.Budget {
	user := r.Header.Get("Authorization")
	if r.URL.Path == "/flood" {
		return []limit.Budget{{Name: "flood", Key: user, Limit: 60}}
	}
	if r.URL.Path == "/many" {
		return many(r.URL.Query())
	}
	return []limit.Budget{
		{Name: "ip", Key: limit.IPKey(netip.MustParseAddrPort(r.RemoteAddr).Addr()), Limit: plenty},
		{Name: "write", Key: user, Limit: plenty},
		{Name: "money", Key: user, Limit: plenty},
	}
}

// many returns as many budgets as the query asks for, spread over as many keys.
func many(query url.Values) []limit.Budget {
	count, _ := strconv.Atoi(query.Get("budgets")) // the benchmark's own numbers
	keys, _ := strconv.Atoi(query.Get("keys"))
	all := make([]limit.Budget, count)
	for i := range all {
		all[i] = limit.Budget{Name: fmt.Sprint("budget", i), Key: fmt.Sprint(query, i%keys), Limit: plenty}
	}
	return all
}

func forward(w http.ResponseWriter, _ *http.Request) {
	response, err := http.Get(os.Getenv("UPSTREAM") + "/items")
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer response.Body.Close()
	_, _ = io.Copy(w, response.Body) // the benchmark checks what arrives
}

func main() {
	account := lambdaenv.Must(lambdaenv.LoadAccount())
	limiter := limit.New(dynamodb.NewFromConfig(account.AWS), account.Stack)
	lambda.Start(apigateway.Adapt(limiter.Middleware(budgets)(http.HandlerFunc(forward))))
}
