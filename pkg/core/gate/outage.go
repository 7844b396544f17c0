package gate

import (
	"context"
	"fmt"
	"time"

	"github.com/weir/weir/pkg/core/operation"
	"github.com/weir/weir/pkg/limit"
	"github.com/weir/weir/pkg/wire/apierror"
)

// awaitHealth asks whether an immediate write may go to its upstream. It comes before the charge.
func (a *admission) awaitHealth(ctx context.Context, f facts, q ask, draft operation.Draft) error {
	site := draft.Request.Site
	name := draft.Request.Upstream
	monitor := a.Health.For(&draft.Request)
	if monitor.Well(site, name) {
		return nil
	}
	if err := mustWait(monitor.Paused(ctx, site, name)); err != nil {
		return err
	}
	if err := a.couldPay(ctx, f, q); err != nil {
		return err
	}
	return mustWait(monitor.Admit(ctx, site, name))
}

// couldPay keeps a write that will be refused from taking the probe, for which all others wait.
func (a *admission) couldPay(ctx context.Context, f facts, q ask) error {
	p := makePlan(f, q)
	if p.denial != nil {
		return p.denial
	}
	var decision limit.Decision
	err := a.roundTrip(ctx, func(ctx context.Context) (err error) {
		decision, err = a.Limiter.Peek(ctx, a.unpaid(p.charges)...)
		return err
	})
	if err == nil && decision.Refused != nil {
		return a.refuse(f, decision.Refused)
	}
	return err
}

// holdBack answers a write that awaitHealth did not let go.
func (a *admission) holdBack(ctx context.Context, f facts, q ask, why error) (facts, Outcome, error) {
	if apierror.Is(why, apierror.Unavailable) || apierror.Is(why, apierror.TooManyRequests) {
		return f, Outcome{}, why
	}
	return a.decline(ctx, f, q, why)
}

func mustWait(wait time.Duration, err error) error {
	if err != nil || wait == 0 {
		return apierror.OrStorageDown(err)
	}
	seconds := int((wait + time.Second - 1) / time.Second)
	message := fmt.Sprintf("The upstream is not answering, so writes to it are paused. This one did not start. "+
		"Wait %s, then send the same request again.", apierror.Seconds(seconds))
	return &apierror.Error{Kind: apierror.UpstreamUnavailable, Message: message, RetryAfter: seconds}
}
