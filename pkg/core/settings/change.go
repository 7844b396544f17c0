package settings

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/wire/apierror"
)

// Set stores a rule in place of the one for the same budget and target, and returns it as stored.
// A rule for everyone that expires leaves the live setting beneath it, to return afterwards.
func (s *Store) Set(ctx context.Context, site string, rule Rule) (Rule, error) {
	rule, err := s.stamped(site, rule)
	if err != nil {
		return Rule{}, err
	}
	if rule.Target.hasOwnItem() {
		return rule, s.setOwn(ctx, site, rule)
	}
	return rule, s.change(ctx, site, key(site), func(d *document) error {
		d.Rules = slices.DeleteFunc(d.Rules, rule.replaces)
		if rule.IsOverride() && d.overrides() >= MaxOverrides {
			return apierror.New(apierror.Conflict,
				"A site can have %d overrides for addresses; remove one, or cover several addresses with one range",
				MaxOverrides)
		}
		d.Rules = append(d.Rules, rule)
		return nil
	})
}

// stamped returns the rule as it is stored, if it can be.
func (s *Store) stamped(site string, rule Rule) (Rule, error) {
	target, err := rule.Target.checked(s.site(site), rule.Budget)
	if err != nil {
		return Rule{}, err
	}
	if err := rule.check(); err != nil {
		return Rule{}, err
	}
	rule.Target = target
	rule.At = s.now().UTC()
	rule.Expires = rule.Expires.UTC()
	if rule.expired(rule.At) {
		return Rule{}, apierror.Invalid("The expiry %s has passed already", rule.Expires.Format(time.RFC3339))
	}
	return rule, nil
}

// Unset removes the wanted rule for that budget and target, and returns it. Where everyone has both a
// temporary limit and a live setting, and both are wanted, it removes the temporary one, which is in force.
func (s *Store) Unset(
	ctx context.Context, site string, budget policy.Budget, target Target, wanted func(Rule) bool,
) (Rule, error) {
	target, err := target.asStored()
	if err != nil {
		return Rule{}, err
	}
	// The site's item comes first, so that a rule of release 0.1.0 never comes back into force.
	items := []dynamo.Key{key(site)}
	if target.hasOwnItem() {
		items = append(items, ownKey(site, target))
	}
	var removed Rule
	for _, item := range items {
		rule, err := s.remove(ctx, site, item, func(rule Rule) bool {
			return rule.Budget == budget && rule.Target == target && wanted(rule)
		})
		if err == nil {
			removed = rule
		} else if !errors.Is(err, errNoRule) {
			return Rule{}, err
		}
	}
	if removed.Budget != "" {
		return removed, nil
	}
	// Only now, since a rule may have outlived its budget in the policy.
	if _, err := target.checked(s.site(site), budget); err != nil {
		return Rule{}, err
	}
	return Rule{}, apierror.New(apierror.NotFound, "%s has no live setting or override for %s", budget, target)
}

var errNoRule = errors.New("no such rule")

func (s *Store) remove(
	ctx context.Context, site string, item dynamo.Key, wanted func(Rule) bool,
) (removed Rule, err error) {
	err = s.change(ctx, site, item, func(d *document) error {
		for i, rule := range slices.Backward(d.Rules) {
			if wanted(rule) {
				removed = rule
				d.Rules = slices.Delete(d.Rules, i, i+1)
				return nil
			}
		}
		return errNoRule
	})
	return removed, err
}

// SetGate opens or closes the site's write gate, and returns it as stored.
func (s *Store) SetGate(ctx context.Context, site string, gate Gate) (Gate, error) {
	if err := gate.check(); err != nil {
		return Gate{}, err
	}
	gate.At = s.now().UTC()
	return gate, s.change(ctx, site, key(site), func(d *document) error {
		d.Gate = gate
		return nil
	})
}
