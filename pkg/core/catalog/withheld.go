package catalog

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/wire/apierror"
)

// Withholding says that an MCP upstream does not list a tool that the policy guards. It may have
// renamed it, so those of its tools that the policy does not name are neither listed nor called.
type Withholding struct {
	Upstream string
	Missing  []string // the guarded tools that it does not list
}

// Reason says it to the operator.
func (w *Withholding) Reason() string {
	return fmt.Sprintf("the policy guards %s, which the upstream %q does not list, so its tools that the policy "+
		"does not name are withheld; correct the name in the policy, or remove the rule", quoteSome(w.Missing), w.Upstream)
}

// withholding returns why a list's unnamed tools are withheld, or nil. The rules of another
// upstream at the same URL count too, since this one offers the same tools.
func (r *remote) withholding(l *listing) *Withholding {
	s := r.site
	if s.Upstreams[r.upstream].ListedOnly {
		return nil
	}
	listed := map[string]bool{}
	for _, tool := range l.tools {
		for _, rule := range s.rulesFor(r.upstream, tool.Name) {
			listed[rule.Name] = true
		}
	}
	var missing []string
	for i := range s.Tools {
		rule := &s.Tools[i]
		if rule.Method != "" || !stricterThanDefault(rule) || listed[rule.Name] {
			continue
		}
		if s.server(rule.Upstream) == s.server(r.upstream) {
			missing = append(missing, cmp.Or(rule.Remote, rule.Name))
		}
	}
	if missing == nil {
		return nil
	}
	return &Withholding{Upstream: r.upstream, Missing: missing}
}

// stricterThanDefault reports whether an MCP tool would be less guarded without its rule.
func stricterThanDefault(rule *policy.Tool) bool { return rule.Hidden || guarded(rule) }

// guarded reports whether a rule asks more of a call than the default does.
func guarded(rule *policy.Tool) bool {
	return rule.Class == policy.Money || rule.Approval || rule.CostFrom != "" ||
		len(rule.Spends) > 0 || len(rule.Bind) > 0 || rule.Threshold.From != "" ||
		rule.DuplicateWindow > policy.DefaultDuplicateWindow(policy.Write)
}

// withheldTool leaves the names of the policy's rules to the log: a caller may not know them all.
func withheldTool(name string, why *Withholding) error {
	err := apierror.New(apierror.NotFound, "The tool %q is withheld: the policy guards a tool that its upstream "+
		"does not list, and this may be that tool under another name. Ask the operator to correct the policy", name)
	err.Cause = errors.New(why.Reason())
	return err
}
