package simulation

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/policy/policyfile"
)

// The budgets and the queue are small enough for every schedule to meet some of them.
const preamble = `
version: 1
` + amountBudgets + `limits: {ip: 40, read: 3, write: 3, money: 3, money_daily: 4, tool_call: 6, submit: 8, mcp_write: 4, status: 8}
queue: {capacity: 4, per_caller: 3}
upstreams:
  bank: {url: "https://` + bankHost + `/mcp", protocol: mcp, spends: {bank_calls: 1}}
`

// edition is one version of the policy. A process keeps the one that it started with.
type edition struct {
	change  string
	actions map[string]*action // by id
	policy  func() *policy.Policy
}

var (
	firstEdition = newEdition("as at first", func(map[string]*action) {})

	editions = []*edition{
		firstEdition,
		newEdition("removes tools", func(a map[string]*action) {
			delete(a, "load")
			delete(a, "refund")
		}),
		newEdition("renames tools", func(a map[string]*action) {
			a["pay"].tool = "pay_now"
			a["payout"].tool = "pay_later"
		}),
		newEdition("asks for approval", func(a map[string]*action) {
			a["load"].approval = true
			a["payout"].approval = true
		}),
		newEdition("makes a write money", func(a map[string]*action) { a["load"].class = policy.Money }),
		newEdition("leads tools to other paths", func(a map[string]*action) {
			a["payout"].path = "/v2/payout"
			a["refund"].path = "/v2/refund"
		}),
		newEdition("leads an upstream to another host", func(a map[string]*action) {
			for _, moved := range a {
				moved.host = strings.Replace(moved.host, apiHost, "new."+apiHost, 1)
			}
		}),
	}
)

func newEdition(change string, edit func(map[string]*action)) *edition {
	e := &edition{change: change, actions: map[string]*action{}}
	for _, a := range actions {
		e.actions[a.id] = &a
	}
	edit(e.actions)
	e.policy = sync.OnceValue(func() *policy.Policy {
		parsed, err := policyfile.Parse("weir.yaml", []byte(e.text()))
		if err != nil {
			panic(err)
		}
		return parsed
	})
	return e
}

func (e *edition) text() string {
	var routes, tools strings.Builder
	for _, id := range slices.Sorted(maps.Keys(e.actions)) {
		switch a := e.actions[id]; {
		case a.tool == "":
			fmt.Fprintf(&routes, "  - {match: %s %s, %s}\n", a.method, a.path, a.rule())
		case a.method != "":
			fmt.Fprintf(&tools, "  %s: {request: %s %s, %s}\n", a.tool, a.method, a.path, a.rule())
		case !a.unnamed:
			fmt.Fprintf(&tools, "  %s: {%s}\n", a.tool, a.rule())
		}
	}
	host := e.actions["GET /items"].host
	return fmt.Sprintf("%s  api: {url: \"https://%s\"}\nroutes:\n%stools:\n%s", preamble, host, &routes, &tools)
}

func (a *action) rule() string {
	upstream := "api"
	if a.host == bankHost {
		upstream = "bank"
	}
	rule := fmt.Sprintf("upstream: %s, class: %s, timeout: %s", upstream, a.class, a.timeout)
	if a.tool != "" && a.class == policy.Write {
		rule += ", duplicate_window: 10s"
	}
	if a.class == policy.Money {
		rule += amountSpends
	}
	if !a.write() {
		rule += ", spends: {shared_reads: 1}"
	}
	if a.approval {
		rule += ", approval: true"
	} else if a.background {
		rule += ", background: true"
	}
	return rule
}

// deploy gives new processes another policy. Old ones still take work for a while.
func (w *world) deploy() {
	e := pick(w.scheduler, editions...)
	w.counts["policy: "+e.change]++
	w.note("the policy now %s", e.change)
	w.editions = append(w.editions, e)
	w.oldOnesEnd = time.Now().Add(w.between(0, pick(w.scheduler, time.Millisecond, 30*time.Second)))
}

func (w *world) latestEdition() *edition { return w.editions[len(w.editions)-1] }

func (p *process) retired() bool {
	return p.edition != p.latestEdition() && !time.Now().Before(p.oldOnesEnd)
}

// everChanged reports whether an action has been anything but what it was at first.
func (w *world) everChanged(id string) bool {
	first := firstEdition.actions[id]
	if first.host == bankHost {
		return w.bank.renamed != ""
	}
	return slices.ContainsFunc(w.editions, func(e *edition) bool { return e.actions[id] == nil || *e.actions[id] != *first })
}
