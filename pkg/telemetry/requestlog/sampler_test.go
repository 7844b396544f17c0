package requestlog_test

import (
	"context"
	"log/slog"
	"net/netip"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/telemetry/requestlog"
	"github.com/weir/weir/pkg/wire/apierror"
	"github.com/weir/weir/tests/faults/model"
)

func TestAThrottledInstanceRecordsNoMoreRefusalsInThatMinute(t *testing.T) {
	var storage model.Shared
	puts := 0
	storage.Intercept(func(_ context.Context, operation string, apply func() error) error {
		if operation != "PutItem" {
			return apply()
		}
		puts++
		if puts == 3 {
			return &types.ProvisionedThroughputExceededException{}
		}
		return apply()
	})
	now := time.Date(2030, 1, 2, 3, 4, 0, 0, time.UTC)
	log := requestlog.New(dynamo.New(&storage, "weir"), slog.New(slog.DiscardHandler), func() time.Time { return now })
	for _, want := range []int{3, 13} {
		for n := range byte(10) {
			log.Write(t.Context(), requestlog.Request{
				Site: "main", IP: netip.AddrFrom4([4]byte{192, 0, 2, n}),
				Err: &apierror.Error{Kind: apierror.TooManyRequests, Budget: "ip", PerIP: true},
			})
		}
		if puts != want {
			t.Errorf("%d entries were tried by %s, want %d", puts, now, want)
		}
		now = now.Add(time.Minute)
	}
}
