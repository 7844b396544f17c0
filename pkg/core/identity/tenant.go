package identity

import (
	"context"
	"strings"

	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/wire/apierror"
)

// Tenant is a group of users that an admin has given a plan. Any other tenant has no record: it is
// only a name that its users share.
type Tenant struct {
	Name string `json:"name"`
	Plan string `json:"plan"`
}

func tenantKey(site, name string) dynamo.Key {
	return dynamo.Key{PK: dynamo.Join("tenants", site), SK: name}
}

func readTenant(item dynamo.Item) *Tenant {
	return &Tenant{Name: item.String(dynamo.AttrSK), Plan: item.String(attrPlan)}
}

// CheckTenantName refuses what could pass for another tenant: in a header, in a path, or as a delegated one.
func CheckTenantName(name string) error {
	switch {
	case !isSubject(name) || strings.TrimSpace(name) != name || strings.Trim(name, ".") == "":
		return apierror.Invalid("%q is not a tenant's name: use up to %d bytes of printable text, "+
			"more than dots, with no space at either end", name, maxSubject)
	case strings.HasPrefix(name, DelegatedName("")):
		return apierror.Invalid("A tenant's name cannot begin with %s, which marks a delegated caller's", DelegatedName(""))
	default:
		return nil
	}
}

// SetTenant gives a tenant a plan.
func (s *Store) SetTenant(ctx context.Context, site, name, plan string) (*Tenant, error) {
	if err := CheckTenantName(name); err != nil {
		return nil, err
	}
	if err := s.CheckPlan(site, plan); err != nil {
		return nil, err
	}
	attrs := dynamo.Attrs{dynamo.AttrVersion: 1, attrPlan: plan}
	return &Tenant{Name: name, Plan: plan}, s.table.Put(ctx, tenantKey(site, name), attrs, nil)
}

// UnsetTenant takes a tenant's plan away, and returns what it was. Its users stay in it.
func (s *Store) UnsetTenant(ctx context.Context, site, name string) (*Tenant, error) {
	if err := CheckTenantName(name); err != nil {
		return nil, err
	}
	item, err := s.table.Get(ctx, tenantKey(site, name))
	if err != nil {
		return nil, err
	}
	if item == nil {
		return nil, apierror.New(apierror.NotFound, "Tenant %q has no plan on site %s", name, site)
	}
	return readTenant(item), s.table.Delete(ctx, tenantKey(site, name), nil)
}

// Tenants lists the tenants that have a plan, by name.
func (s *Store) Tenants(ctx context.Context, site string, page Page) (tenants []*Tenant, next string, err error) {
	items, next, err := s.list(ctx, tenantKey(site, "").PK, "", page)
	for _, item := range items {
		tenants = append(tenants, readTenant(item))
	}
	return tenants, next, err
}

func (s *Store) tenantMayHavePlan(site, name string) bool {
	return name != "" && len(s.plans(site)) > 0
}

func (s *Store) tenantsPlan(ctx context.Context, site, name string) (string, error) {
	if !s.tenantMayHavePlan(site, name) {
		return "", nil
	}
	item, err := s.table.Get(ctx, tenantKey(site, name))
	return item.String(attrPlan), err
}
