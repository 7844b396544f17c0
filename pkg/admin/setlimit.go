package admin

import (
	"context"
	"strings"
	"time"

	"github.com/weir/weir/pkg/core/budget"
	"github.com/weir/weir/pkg/core/settings"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/wire/apierror"
)

// LimitChange is a limit as an operator types it.
type LimitChange struct {
	Budget string
	Limit  string // a number, or off
	Shadow bool
	Target settings.Target
	For    string // a duration; empty for no expiry
	Reason string
}

// LimitSet is a stored rule, with what may keep it from doing what was meant.
type LimitSet struct {
	settings.Rule
	Notes []string `json:"notes,omitempty"`
}

// SetLimit sets a live limit or an override.
func (a *Admin) SetLimit(ctx context.Context, change LimitChange) (*LimitSet, error) {
	rule, err := a.rule(change)
	if err != nil {
		return nil, err
	}
	who, err := a.who(ctx, rule.Target)
	if err != nil {
		return nil, err
	}
	rule, err = a.core.Settings.Set(ctx, a.site.Name, rule)
	if err != nil {
		return nil, err
	}
	return a.limitSet(ctx, rule, who), nil
}

// AmendLimit changes only the value of everyone's limit, provided that seen is still the budget's
// Version. A temporary limit keeps its expiry.
func (a *Admin) AmendLimit(ctx context.Context, name, limit string, shadow bool, seen string) (*LimitSet, error) {
	rule, err := a.rule(LimitChange{Budget: name, Limit: limit, Shadow: shadow})
	if err != nil {
		return nil, err
	}
	rule, err = a.core.Settings.Amend(ctx, a.site.Name, rule, seen)
	if err != nil {
		return nil, err
	}
	return a.limitSet(ctx, rule, settings.Who{}), nil
}

func (a *Admin) limitSet(ctx context.Context, rule settings.Rule, who settings.Who) *LimitSet {
	a.record(ctx, "limits set", "%s%s", rule, because(rule.Reason))
	return &LimitSet{rule, a.notes(ctx, rule, who)}
}

func (a *Admin) rule(change LimitChange) (rule settings.Rule, err error) {
	rule = settings.Rule{
		Budget: a.budgetNamed(change.Budget),
		Stamp:  settings.Stamp{By: a.actor.Name, Reason: strings.TrimSpace(change.Reason)},
	}
	rule.Target, err = a.withoutSecret(change.Target)
	if err != nil {
		return rule, err
	}
	rule.Limit, err = policy.ParseLimit(change.Limit)
	if err != nil {
		return rule, apierror.Invalid("%v", err)
	}
	rule.Limit.Shadow = rule.Limit.Shadow || change.Shadow
	if rule.Limit.Off && rule.Limit.Shadow {
		return rule, apierror.Invalid("Shadow mode needs a number to count against, not off")
	}
	if change.For != "" {
		var lifetime time.Duration
		lifetime, err = ParseDuration(change.For)
		rule.Expires = a.Now().Add(lifetime)
	}
	return rule, err
}

func (a *Admin) budgetNamed(name string) policy.Budget {
	if row, known := budget.Find(a.site, policy.Budget(strings.TrimSpace(name))); known {
		return row.Name
	}
	return policy.Budget(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "-", "_"))
}

// UnsetLimit removes a live limit or an override, and returns it.
func (a *Admin) UnsetLimit(ctx context.Context, name string, target settings.Target) (settings.Rule, error) {
	return a.unset(ctx, name, target, func(settings.Rule) bool { return true })
}

// SeenRule is a live limit or an override as an operator saw it.
type SeenRule struct {
	Budget   string
	Target   settings.Target
	Override bool
	Text     string // its String
}

// RemoveSeen removes that very rule, and never the live limit beneath an override that has ended.
// If it has been given another value since, the answer is apierror.Conflict.
func (a *Admin) RemoveSeen(ctx context.Context, seen SeenRule) (settings.Rule, error) {
	var successor *settings.Rule
	rule, err := a.unset(ctx, seen.Budget, seen.Target, func(rule settings.Rule) bool {
		if rule.IsOverride() == seen.Override {
			successor = &rule
		}
		return rule.String() == seen.Text
	})
	if apierror.Is(err, apierror.NotFound) && successor != nil {
		return rule, apierror.New(apierror.Conflict, "Since you opened the page, the limit has become %s", successor)
	}
	return rule, err
}

func (a *Admin) unset(
	ctx context.Context, name string, target settings.Target, wanted func(settings.Rule) bool,
) (settings.Rule, error) {
	target, err := a.withoutSecret(target)
	if err != nil {
		return settings.Rule{}, err
	}
	rule, err := a.core.Settings.Unset(ctx, a.site.Name, a.budgetNamed(name), target, wanted)
	if err == nil {
		a.record(ctx, "limits unset", "Removed %s", rule)
	}
	return rule, err
}
