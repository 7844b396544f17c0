package identity_test

import (
	"testing"
	"time"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/wire/apierror"
	"github.com/weir/weir/tests/faults/model"
)

func TestARepeatThatOvertakesTheFirstSendingGetsItsKey(t *testing.T) {
	run(t, func(f *fixture) {
		form := identity.WithAttempt("form")
		overtaking := make(chan string)
		f.beforeNextPut(func() { // the attempt's
			f.beforeNextPut(func() { // the key's
				go func() {
					secret, _, _ := f.CreateKey(f.t.Context(), site, "ann", identity.Scopes, form)
					overtaking <- secret
				}()
				time.Sleep(time.Second)
			})
		})
		first := f.key(form)
		want(f, "the repeat's key", <-overtaking, first)
		f.wantAdmitted(first, 0)
	})
}

func TestARepeatDoesNotBringBackARevokedKey(t *testing.T) {
	run(t, func(f *fixture) {
		f.storage.Intercept(model.Resending)
		form := identity.WithAttempt("form")
		secret := f.key(form)
		want(f, "the repeat's key", f.key(form), secret)
		_, err := f.RevokeKey(f.t.Context(), site, secret)
		f.must(err)

		_, _, err = f.CreateKey(f.t.Context(), site, "ann", identity.Scopes, form)
		want(f, "a conflict", apierror.Is(err, apierror.Conflict), true)
		f.wantRefused(secret, apierror.Unauthorized, "")
	})
}
