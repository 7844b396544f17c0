package simulation

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/weir/weir/pkg/core/budget"
	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/core/settings"
	"github.com/weir/weir/pkg/policy"
)

// The changes in this file go straight to the table, so that the moment of each is known.

var users = []string{"ann", "bob"}

// right is something that an operator can take away.
type right struct {
	kind  mishap // that takes it away
	whose string // a user, or a key's id; empty for the write gate
	class policy.Right
}

// loss is a time without a right, by the scheduler's clock, which neither jumps nor drifts.
type loss struct {
	right
	from, until time.Time // until is zero while it lasts
}

type limitChange struct {
	budget policy.Budget
	limit  int
	at     time.Time
}

type apiKey struct{ id, secret string }

var changeableBudgets = []policy.Budget{
	budget.IP, budget.Read, budget.Write, budget.Money, budget.MoneyDaily, budget.ToolCall, budget.Submit, budget.MCPWrite,
	paidMonth, sharedReads,
}

// change is what the operator, or the MCP upstream's owner, does while agents work.
func (w *world) change(m mishap) {
	w.fired(operator, m)
	user := pick(w.scheduler, users...)
	switch m {
	case closesWrites:
		w.takeAway(right{kind: m})
	case blocksUser:
		w.takeAway(right{kind: m, whose: user})
	case takesCapability:
		w.takeAway(right{kind: m, whose: user, class: pick(w.scheduler, identity.Scopes...)})
	case rotatesKey:
		old := w.keys[user][max(len(w.keys[user])-2, 0)]
		w.addKey(user)
		w.after(w.between(0, time.Second), func() { w.takeAway(right{kind: rotatesKey, whose: old.id}) })
	case changesLimit:
		name := pick(w.scheduler, changeableBudgets...)
		w.setLimit(name, 1+w.IntN(2*firstLimit(name)))
	case changesPolicy:
		w.deploy()
	case renamesTool:
		w.bank.renamed = cmp.Or(w.bank.renamed, pick(w.scheduler, "transfer", "wire", "", ""))
		w.note("the MCP upstream has renamed %q", w.bank.renamed)
	}
}

// interfere makes a change while a process waits, which is when one is most easily missed.
func (w *world) interfere() {
	if kinds := w.kinds[operator]; !w.calm && len(kinds) > 0 && w.chance(0.7) {
		w.change(pick(w.scheduler, kinds...))
	}
}

func (w *world) takeAway(taken right) {
	if w.calm || w.lacks(taken) {
		return
	}
	l := &loss{right: taken, from: time.Now()}
	w.losses = append(w.losses, l)
	w.store(taken)
	w.after(w.between(0, pick(w.scheduler, takesEffect, maxPause)), func() { w.giveBack(l) })
}

// giveBack ends a loss, but for a key's: that stays revoked.
func (w *world) giveBack(l *loss) {
	if l.kind != rotatesKey && l.until.IsZero() {
		l.until = time.Now()
		w.store(l.right)
	}
}

func (w *world) lacks(r right) bool {
	return slices.ContainsFunc(w.losses, func(l *loss) bool { return l.right == r && l.until.IsZero() })
}

func (w *world) store(r right) {
	ctx, lacking := context.Background(), w.lacks(r)
	w.note("the operator %s (%s %s): %t", r.kind, r.whose, r.class, lacking)
	switch r.kind {
	case closesWrites:
		must(w.admin.Settings.SetGate(ctx, policy.MainSite, settings.Gate{Closed: lacking}))
	case blocksUser:
		must(w.admin.Identity.Block(ctx, policy.MainSite, r.whose, lacking))
	case takesCapability:
		can := slices.DeleteFunc(slices.Clone(identity.Scopes), func(class policy.Right) bool {
			return w.lacks(right{takesCapability, r.whose, class})
		})
		must(w.admin.Identity.ChangeUser(ctx, policy.MainSite, r.whose, identity.UserChange{Can: &can}))
	case rotatesKey:
		must(w.admin.Identity.RevokeKey(ctx, policy.MainSite, r.whose))
	}
}

func (w *world) addKey(user string) {
	secret, key, err := w.admin.Identity.CreateKey(context.Background(), policy.MainSite, user, identity.Scopes)
	w.keys[user] = append(w.keys[user], apiKey{must(key, err).ID, secret})
}

func firstLimit(name policy.Budget) int {
	site := firstEdition.policy().Sites[policy.MainSite]
	for _, own := range site.Budgets {
		if own.Name == name {
			return own.Limit.N
		}
	}
	return site.Limits[name].N
}

func (w *world) setLimit(name policy.Budget, limit int) {
	w.note("the operator sets %s to %d", name, limit)
	w.limitChanges = append(w.limitChanges, limitChange{name, limit, time.Now()})
	must(w.admin.Settings.Set(context.Background(), policy.MainSite, settings.Rule{Budget: name, Limit: policy.Limit{N: limit}}))
}

// allowEverything leaves no good reason to refuse a request but a full queue.
func (w *world) allowEverything() {
	for _, l := range w.losses {
		w.giveBack(l)
	}
	for _, name := range append([]policy.Budget{paidToday}, changeableBudgets...) {
		w.setLimit(name, 10_000)
	}
	w.oldOnesEnd = time.Now()
}

// must is for calls that no fault reaches.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
