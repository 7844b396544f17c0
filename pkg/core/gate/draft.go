package gate

import (
	"context"

	"github.com/weir/weir/pkg/core/catalog"
	"github.com/weir/weir/pkg/core/installation"
	"github.com/weir/weir/pkg/core/operation"
	"github.com/weir/weir/pkg/limit"
	"github.com/weir/weir/pkg/policy"
)

// draft describes the operation that a call asks for. It fails while the stored data takes no writes.
func (a *admission) draft(ctx context.Context, f facts, call *catalog.Call) (operation.Draft, error) {
	draft := operation.Draft{
		Terms: operation.Terms{
			Caller:          a.callerOf(f, call),
			CorrelationID:   a.arrival.CorrelationID,
			Action:          call.Name,
			Class:           call.Class,
			Tool:            a.arrival.Door != REST,
			Write:           call.Changes(),
			Background:      call.Background,
			Approval:        call.Approval,
			ByOther:         call.ByOther,
			Cost:            call.Cost,
			Timeout:         call.Timeout,
			Key:             call.Key,
			Digest:          call.Digest,
			Fingerprint:     call.Fingerprint,
			DuplicateWindow: call.DuplicateWindow,
			HoldKeyed:       call.Class == policy.Money,
		},
		Request:   call.Request,
		Arguments: call.Arguments,
		OwnKey:    call.OwnKey,
		Counter:   counterOf(f, call),
	}
	if call.Background {
		draft.Destination = call.Destination
		draft.Request.Once = true // the worker counts a read's attempts itself
	}
	if !draft.Write {
		return draft, nil
	}
	format, err := a.writableFormat(ctx)
	if err != nil {
		return draft, err
	}
	if format.Step == installation.Watch && draft.NeedsReservation() {
		draft.Former = &operation.Former{Digest: call.FormerDigest(), Key: call.FormerKey}
		if f.caller != nil {
			draft.Former.Accounts = f.caller.FormerAccounts()
		}
	}
	return draft, nil
}

func (a *admission) callerOf(f facts, call *catalog.Call) operation.Caller {
	caller := operation.Caller{Site: a.arrival.Site, IP: f.ip.String()}
	if f.caller == nil {
		caller.Anonymous = true
		caller.Account = "ip:" + limit.IPKey(f.ip)
		return caller
	}
	caller.Account = f.caller.Account()
	caller.UserID = f.caller.UserID
	caller.User = f.caller.User
	caller.Tenant = f.caller.Tenant
	caller.Client = f.caller.Client
	if call.Background {
		caller.Authority = &operation.Authority{Caller: f.caller, Site: call.Site, Class: call.Class}
	}
	return caller
}

// writableFormat returns the stored data's format, or why it takes no writes. It asks storage only
// where memory has no answer, or a stale refusal.
func (a *admission) writableFormat(ctx context.Context) (*installation.Format, error) {
	format, _ := a.Installation.Cached()
	if format == nil || format.Writable() != nil {
		if err := a.roundTrip(ctx, a.refreshFormat); err != nil {
			return nil, err
		}
		format, _ = a.Installation.Cached()
	}
	return format, format.Writable()
}
