package settings

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/policy"
)

// The overrides of one key, user, client or tenant are in an item of its own, so a request reads only
// its caller's, however many others there are. The site's item marks each kind that has ever had one,
// and no request looks for any other kind. A mark is a rule, since release 0.1.0 would drop anything
// else when it changes the item.
const markOfKind policy.Budget = "(has own items)"

const rememberedItems = 16384

var kindsWithOwnItem = []Kind{ForKey, ForUser, ForClient, ForTenant}

func (t Target) hasOwnItem() bool { return slices.Contains(kindsWithOwnItem, t.Kind) }

func ownPartition(site string) string { return dynamo.Join("overrides", site) }

func ownKey(site string, target Target) dynamo.Key {
	return dynamo.Key{PK: ownPartition(site), SK: string(target.Kind) + ":" + target.Name}
}

func (d *document) marks(kind Kind) bool {
	return slices.ContainsFunc(d.Rules, func(rule Rule) bool {
		return rule.Budget == markOfKind && rule.Target.Kind == kind
	})
}

// Own is what is stored for one caller's key, user, client and tenant. It never changes.
type Own struct {
	Targets []Target
	// Read is when the oldest of the reads began. It is zero while an item is unread.
	Read  time.Time
	items []*Snapshot
}

// TargetsOf returns those of the caller's names for which the site may have an item.
func (s *Snapshot) TargetsOf(who Who) (targets []Target) {
	for _, mark := range s.byBudget[markOfKind] {
		if name := who.name(mark.Target.Kind); name != "" && len(name) <= maxNameBytes {
			targets = append(targets, Target{Kind: mark.Target.Kind, Name: name})
		}
	}
	return targets
}

// CachedOwn returns the targets' overrides from memory.
func (s *Store) CachedOwn(site string, targets []Target) Own {
	now := s.now()
	own := Own{Targets: targets, Read: now}
	for _, target := range targets {
		last, ok := s.own.Get(ownKey(site, target))
		if ok {
			own.items = append(own.items, last.snapshot)
		}
		if last.started.After(now) { // the clock was set back
			own.Read = time.Time{}
		} else if last.started.Before(own.Read) {
			own.Read = last.started
		}
	}
	return own
}

// RefreshOwn reads the targets' overrides, in one round trip.
func (s *Store) RefreshOwn(ctx context.Context, site string, targets []Target) (Own, error) {
	own := Own{Targets: targets, Read: s.now(), items: make([]*Snapshot, len(targets))}
	var reads errgroup.Group
	for i, target := range targets {
		reads.Go(func() (err error) {
			own.items[i], err = s.read(ctx, site, ownKey(site, target))
			return err
		})
	}
	return own, reads.Wait()
}

// LimitsOf reads all that decides a caller's limits.
func (s *Store) LimitsOf(ctx context.Context, site string, who Who) (Limits, error) {
	snapshot, err := s.Refresh(ctx, site)
	if err != nil {
		return Limits{}, err
	}
	own, err := s.RefreshOwn(ctx, site, snapshot.TargetsOf(who))
	return Limits{Site: snapshot, Own: own, Who: who, At: s.now()}, err
}

// setOwn stores a rule in its target's item. It outranks one that release 0.1.0 has left in the site's
// item, so no step leaves the target without an override.
func (s *Store) setOwn(ctx context.Context, site string, rule Rule) error {
	current, err := s.Refresh(ctx, site)
	if err != nil {
		return err
	}
	if kind := rule.Target.Kind; !current.document.marks(kind) {
		err := s.change(ctx, site, key(site), func(d *document) error {
			if !d.marks(kind) {
				d.Rules = append(d.Rules, Rule{Budget: markOfKind, Target: Target{Kind: kind}})
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	err = s.change(ctx, site, ownKey(site, rule.Target), func(d *document) error {
		d.Rules = append(slices.DeleteFunc(d.Rules, rule.replaces), rule)
		return nil
	})
	if err != nil || !slices.ContainsFunc(current.document.Rules, rule.replaces) {
		return err
	}
	return s.change(ctx, site, key(site), func(d *document) error {
		d.Rules = slices.DeleteFunc(d.Rules, rule.replaces)
		return nil
	})
}

// Overrides lists the overrides in force: first those of the site's item, and then, page by page, those
// of that many keys, users, clients and tenants. next is the after of the next page, or "" at the end.
func (s *Store) Overrides(ctx context.Context, site, after string, callers int) (rules []Rule, next string, err error) {
	rules = []Rule{}
	var ofSite errgroup.Group
	if after == "" {
		ofSite.Go(func() error {
			snapshot, err := s.Refresh(ctx, site)
			if err == nil {
				rules = append(rules, snapshot.overrides(s.now())...)
			}
			return err
		})
	}
	items, err := s.table.Query(ctx, dynamo.Query{Partition: ownPartition(site), After: after, Limit: callers + 1})
	if err := cmp.Or(ofSite.Wait(), err); err != nil {
		return nil, "", err
	}
	if len(items) > callers {
		items = items[:callers]
		next = items[callers-1].String(dynamo.AttrSK)
	}
	for _, item := range items {
		snapshot, err := s.decode(site, item)
		if err != nil {
			return nil, "", err
		}
		rules = append(rules, snapshot.overrides(s.now())...)
	}
	return rules, next, nil
}
