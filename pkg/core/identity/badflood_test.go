package identity_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weir/weir/pkg/wire/apierror"
)

func TestAFloodOfBadKeysCostsFewReadsAndLetsGoodKeysIn(t *testing.T) {
	run(t, func(f *fixture) {
		guessed, revoked, unseen := f.key(), f.key(), f.key()
		_, err := f.RevokeKey(t.Context(), site, revoked)
		f.must(err)
		var reads atomic.Int32
		f.storage.Intercept(func(_ context.Context, operation string, apply func() error) error {
			switch operation {
			case "GetItem":
				reads.Add(1)
			case "BatchGetItem": // a key and its user
				reads.Add(2)
			}
			return apply()
		})
		letters := func(n, width int) string {
			return strings.Map(func(r rune) rune { return r - '0' + 'a' }, fmt.Sprintf("%0*d", width, n))
		}
		for n := range 100 {
			f.wantRefused(guessed[:len(guessed)-20]+letters(n, 20), apierror.Unauthorized, "unknown")
			f.wantRefused(revoked, apierror.Unauthorized, "unknown")
		}
		want(f, "reads for 200 wrong secrets and revoked keys", reads.Swap(0), 6)
		for n := range 100 {
			f.wantRefused("weir_key_main_"+letters(n, 76), apierror.Unauthorized, "unknown")
		}
		want(f, "reads for 100 made-up keys", reads.Swap(0), 100)
		f.wantAdmitted(guessed, 0)
		f.wantAdmitted(unseen, 0)

		time.Sleep(time.Minute)
		later := f.key()
		reads.Store(0)
		f.wantAdmitted(later, 0)
		want(f, "reads for a new key after the flood", reads.Load(), 2)
	})
}
