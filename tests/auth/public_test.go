package auth

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/tests/harness"
)

const trialPolicy = `version: 1
upstreams:
  api: {url: "${API}"}
budgets:
  gifts: {limit: 4, window: hour}
routes:
  - {match: "POST /trial", upstream: api, class: money, public: true, spends: {gifts: 1}}
tools:
  trial: {upstream: api, request: POST /trial, class: money, public: true, spends: {gifts: 1}}
limits: {money: 4, anon_money: 2}
`

func TestAPublicActionWithoutItsRightSpendsTheAnonymousBudget(t *testing.T) {
	for name, rights := range map[string][2]string{
		"without the scope": {"read,write,money", "read,write"}, "without the capability": {"read", "read,money"},
	} {
		t.Run(name, func(t *testing.T) {
			upstream := harness.NewUpstream(t, nil)
			w := harness.Start(t, harness.Options{Policy: trialPolicy, Env: map[string]string{"API": upstream.URL}, Patient: true})
			limited := w.Client(w.KeyOf("main", "ann", rights[0], rights[1]))
			keyed := limited.With("Idempotency-Key", "k")
			want(t, "as a tool", ran(limited.Tool("trial", "{}")), true)
			wantStatus(t, keyed.Post("/trial", `{"n":1}`), http.StatusOK)
			want(t, "a third", limited.Tool("trial", `{"n":2}`).RefusedBy(), "anon_money")
			want(t, "anyone else at the address", w.Client("").Post("/trial", "{}").RefusedBy(), "anon_money")
			want(t, "a repeat", keyed.Post("/trial", `{"n":1}`).Header.Get("Idempotent-Replayed"), "true")

			_, err := w.App.Identity.ChangeUser(t.Context(), "main", "ann", identity.UserChange{Can: new(identity.Scopes)})
			harness.Must(t, err)
			full := w.Client(w.Key("ann"))
			for n := range 4 {
				want(t, "her own money", ran(full.Tool("trial", fmt.Sprintf(`{"own":%d}`, n))), true)
			}
			want(t, "sent", upstream.Count(), 6)
		})
	}
}
