package cli

import (
	"context"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/weir/weir/pkg/admin"
	"github.com/weir/weir/pkg/wire/apierror"
)

func (e *env) limitsUsage() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "usage [USER|ADDRESS] [--tenant TENANT]",
		Short:   "Show what a caller or a tenant has spent of each budget, in the last hour or in its longer window",
		Example: "  weir limits usage alice\n  weir limits usage --tenant acme",
	}
	client := cmd.Flags().String("client", "", "also read the key or client with this `id`, even if it is revoked")
	tenant := cmd.Flags().String("tenant", "", "show the tenant with this `name`, in place of a caller")
	return e.operate(cmd, listUsers, func(ctx context.Context, o operator) error {
		usage, err := o.usage(ctx, *tenant, *client)
		if err != nil {
			return err
		}
		return e.report(usage, usageText(usage)...)
	})
}

func (o operator) usage(ctx context.Context, tenant, client string) (*admin.Usage, error) {
	if (tenant == "") == (len(o.args) == 0) {
		return nil, apierror.Invalid("Name one caller or one tenant: " +
			"write `weir limits usage USER|ADDRESS`, or `weir limits usage --tenant TENANT`")
	}
	if tenant != "" {
		return o.TenantUsage(ctx, tenant)
	}
	usage, err := o.Usage(ctx, o.args[0], client)
	if err != nil {
		return nil, err
	}
	return usage, usage.NoUser
}

func usageText(usage *admin.Usage) (lines []string) {
	short := [][]string{{"BUDGET", "COUNTED FOR", "LIMIT", "THIS MINUTE", "BUSIEST MINUTE", "HOUR", "MINUTES USED UP"}}
	long := [][]string{{"BUDGET", "COUNTED FOR", "LIMIT", "USED", "IN", "STATE"}}
	for _, use := range usage.Budgets {
		row := []string{string(use.Budget), use.Counted.String(), "off"}
		if use.Limit >= 0 {
			row[2] = strconv.Itoa(use.Limit)
		}
		if use.Shadow && use.Limit >= 0 {
			row[2] += " (shadow)"
		}
		if use.Window == "second" {
			row[0] += " (busiest second)"
		}
		switch {
		case use.Minutes != nil:
			short = append(short, append(row, strconv.Itoa(use.Minutes[len(use.Minutes)-1]),
				strconv.Itoa(slices.Max(use.Minutes)), strconv.Itoa(use.Total), strconv.Itoa(use.UsedUp)))
		case use.UsedUp > 0:
			long = append(long, append(row, strconv.Itoa(use.Total), "this "+use.Window, "used up"))
		default:
			long = append(long, append(row, strconv.Itoa(use.Total), "this "+use.Window, ""))
		}
	}
	switch {
	case len(usage.Budgets) == 0:
		lines = []string{usage.Caller + " has spent nothing in the last hour."}
	case len(long) == 1:
		lines = columns(short...)
	case len(short) == 1:
		lines = columns(long...)
	default:
		lines = slices.Concat(columns(short...), []string{""}, columns(long...))
	}
	if usage.Partial {
		lines = append(lines, "Only the first of this user's keys and clients were read; name another with --client.")
	}
	return lines
}
