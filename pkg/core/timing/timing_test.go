package timing_test

import (
	"testing"
	"time"

	"github.com/weir/weir/pkg/core/notice"
	"github.com/weir/weir/pkg/core/queue"
	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/policy"
)

func TestTheDeadlinesAddUp(t *testing.T) {
	const (
		largestTask = timing.Storage + policy.MaxBodyBytes>>20*timing.StoragePerMiB
		lostRun     = timing.Setup + timing.Grace + timing.Redelivery
	)
	for _, sum := range []struct {
		what       string
		took, most time.Duration
	}{
		{"a 503, with its clean-up", timing.Storage + timing.CleanUp + timing.GiveBack, timing.Unavailable},
		{"the longest immediate write", timing.Storage + policy.MaxInlineTimeout + timing.Finish, timing.Gateway},
		{"what follows a call", timing.Finish + timing.Record, timing.WindUp},
		{"the longest call, when nothing else is slow", policy.MaxInlineTimeout + timing.WindUp, timing.Gateway},
		{"a notice", timing.Gather + timing.Quiet + timing.Receiver, timing.Notify},
		{"a ring", timing.Notify, notice.VisibilityTimeout},
		{"fresh rights", timing.Fresh, timing.LastSend},
		{"the oldest rights that send", timing.LastSend, timing.Revocation},
		{"reading ahead", timing.ReadAhead, timing.Fresh},
		{"storing the largest task", largestTask, timing.OwnLease},
		{"a holder's lease, by another's clock", timing.OwnLease + timing.ClockSkew, timing.Lease},
		{"a lease, by another's clock", timing.Lease + timing.ClockSkew, timing.Recovery},
		{"the lease of a minute's last mark", timing.Lease + timing.ClockSkew, timing.MarksListed},
		{"the latest mark", timing.Storage, timing.Setup},
		{"a lease, beside its slot's", timing.Lease, timing.SlotLease},
		{"an immediate write's outcome, by another's clock", timing.Finish + timing.ClockSkew, timing.Grace},
		{"noticing a dead worker", lostRun + timing.ClockSkew, timing.HoldUp},
		{"the latest start in a seat, by another's clock", timing.LastSend + timing.ClockSkew, timing.SeatLease},
		{"noticing a worker that died idle", timing.SeatLease + timing.ClockSkew + timing.Sweep, timing.IdleHoldUp},
		{"the longest task", policy.MaxTaskTimeout + lostRun, queue.VisibilityTimeout},
	} {
		if sum.took >= sum.most {
			t.Errorf("%s takes %s, which must be less than %s", sum.what, sum.took, sum.most)
		}
	}
}
