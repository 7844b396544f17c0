//go:build bench

package bench

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/wire/mcpwire"
)

// scales are a small input, the usual one, and ten times that.
func scales(usual int) []int { return []int{2, sized(usual, 3), sized(10*usual, 4)} }

// scaled is a table of requests at those scales.
type scaled struct {
	add   func(s *stack, name string, n int, p probe) result
	grown growth
	step  int // which of the scales is being measured
}

func (table *scaled) row(s *stack, name string, size int, p probe) {
	r := table.add(s, fmt.Sprintf("%s: %d", name, size), usual/10, p)
	table.grown.note(name, r, table.step == 2)
}

func TestFeatures(t *testing.T) {
	table := &scaled{add: timings("Small, usual and tenfold inputs")}
	table.plans(t)
	table.toolsets(t)
	table.accounts(t)
	table.library(t)
	table.grown.judge("plans, tenants, toolsets, accounts, notices or library budgets")
}

// plans has a plan for every tenth tenant, and each tenant has a user who has called.
func (table *scaled) plans(t *testing.T) {
	g := newGenerator()
	for step, tenants := range scales(30) {
		table.step = step
		var plans []string
		for i := range 1 + tenants/10 {
			plans = append(plans, fmt.Sprintf("plan%d: {calls: %d, read: %d}", i, 1e6+g.IntN(1e6), 1e5+g.IntN(1e5)))
		}
		s := stackOf(t, func(upstream string) []byte {
			routes := strings.Replace(spendingRoutes, "plans: {", "plans: {"+strings.Join(plans, ", ")+", ", 1)
			return bytes.Replace(policySource(upstream, 0), []byte("routes:\n"), []byte(routes), 1)
		})
		var key, tenant string
		for range tenants {
			tenant = g.name() + unique()
			must(s.Identity.SetTenant(t.Context(), policy.MainSite, tenant, fmt.Sprint("plan", g.IntN(len(plans)))))(t)
			key = s.newMember(identity.Membership{Tenant: tenant})
			s.ask(get(key, "/metered"))
		}
		table.row(s, "a read under a plan; tenants", tenants, s.function("Api").repeat(get(key, "/metered"), answered))
		table.row(s, "`weir tenant set`; tenants", tenants, s.command("tenant set "+tenant+" --plan plan0", ""))
		table.row(s, "`weir tenant list`; tenants", tenants, s.command("tenant list", "plan"))
		table.row(s, "`weir usage`; tenants", tenants, s.command("usage calls", tenant))
	}
}

// toolsets has a toolset for every tenth tool, and one that takes about half of them by patterns.
func (table *scaled) toolsets(t *testing.T) {
	g := newGenerator()
	for step, tools := range scales(200) {
		table.step = step
		s := stackOf(t, func(upstream string) []byte {
			source := append(policySource(upstream, tools), "toolsets:\n  half: [look, \"tool_*0\", \"tool_1*\"]\n"...)
			for i := range tools / 10 {
				source = fmt.Appendf(source, "  set%d: [%s, \"%s*\"]\n", i, generatedTool(g.IntN(tools)), generatedTool(i))
			}
			return source
		})
		key, _, err := s.Identity.CreateKey(t.Context(), policy.MainSite, user, identity.Scopes, identity.WithToolset("half"))
		key = must(key, err)(t)
		f := s.function("Mcp")
		table.row(s, "a toolset's list; tools", tools, f.repeat(rpc(key, mcpwire.ListTools, ""), "tool_0"))
		table.row(s, "a call within a toolset; tools", tools, f.repeat(toolCall(key, "look", "{}"), answered))
		table.row(s, "`weir check` with toolsets; tools", tools, s.offline("check --config "+s.root+"/weir.yaml", ""))
	}
}

// accounts has one user with many keys and tasks, and as many others who each wait for an approval.
func (table *scaled) accounts(t *testing.T) {
	s := stackOf(t, noticePolicy)
	oauth, notifier, session := s.function("OAuth"), s.function("Notifier"), s.newSession()
	made := 0
	var ring ring
	for step, size := range scales(30) {
		table.step = step
		for ; made < size; made++ {
			s.newKey()
			s.submit("load")
			taskID(t, s.ask(toolCall(s.newMember(identity.Membership{}), "pay", fresh())).Body.String())
		}
		table.row(s, "the account page; keys and tasks", size, oauth.repeat(page(session, "/oauth/account"), "API keys"))
		if step == 0 {
			ring = s.ring()
		}
		table.row(s, "a notice; approvals", size, func() sample {
			var taken sample
			ring.anew(func() { taken = notifier.work(ring.event) })
			return taken
		})
	}
}

func (table *scaled) library(t *testing.T) {
	s := newStack(t, 0)
	f := s.start(nil, programs+"library")
	for step, budgets := range scales(5) {
		table.step = step
		table.row(s, "`pkg/limit`; budgets on one key", budgets, f.repeat(get(s.key, fmt.Sprintf("/many?budgets=%d&keys=1", budgets)), answered))
		table.row(s, "`pkg/limit`; keys", budgets, f.repeat(get(s.key, fmt.Sprintf("/many?budgets=%[1]d&keys=%[1]d", budgets)), answered))
	}
}

// TestPackage builds for this machine, for which make has just filled Go's build cache.
func TestPackage(t *testing.T) {
	architecture := map[string]string{"amd64": "x86_64", "arm64": "arm64"}[runtime.GOARCH]
	heading("weir package", "tools", "seconds", "CPU seconds")
	for _, tools := range []int{2000, 5}[sized(0, 1):] {
		dir := t.TempDir()
		config := filepath.Join(dir, "weir.yaml")
		if err := os.WriteFile(config, policySource("https://upstream.example", tools-5), 0o600); err != nil {
			t.Fatal(err)
		}
		taken := runCommand(t, os.Environ(), fmt.Sprintf("package --config %s --out %s/dist --stack gate --architecture %s", config, dir, architecture), "")
		row(tools, taken.took.Seconds(), taken.cpu.Seconds())
	}
}
