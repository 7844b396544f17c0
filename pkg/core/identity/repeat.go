package identity

import (
	"context"
	"errors"
	"time"

	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/wire/apierror"
)

// RepeatWindow is how long a form that is sent again, as by a double click, gets the answer that it
// got first. The browser drops that first answer.
const RepeatWindow = 20 * time.Second

// A repeat that overtakes the first sending looks that often, and that far apart, for its end.
const (
	repeatLooks = 15
	repeatPause = 100 * time.Millisecond
)

// Attempt stands for one filled-in form, so that it makes one key or code however often it is sent.
// What it makes follows from it, so it must be as secret. An empty one is never a repeat.
type Attempt string

// WithAttempt returns the same key again within RepeatWindow, unless it has been revoked. Any other
// repeat is an apierror.Conflict.
func WithAttempt(attempt Attempt) KeyOption {
	return func(key *Key) { key.attempt = attempt }
}

// of narrows the attempt to the making of one thing.
func (a Attempt) of(thing ...string) Attempt {
	if a == "" {
		return ""
	}
	return Attempt(dynamo.Hash(string(a), dynamo.Hash(thing...)))
}

// random returns n random letters and digits, which are the same for the same attempt and purpose.
func (a Attempt) random(purpose string, n int) string {
	if a == "" {
		return random(n)
	}
	return dynamo.Hash(purpose, string(a))[:n]
}

// once calls create for an attempt's first sending. A repeat stores nothing, so it cannot bring back
// what has been revoked or used since: it waits for the first, and its caller reads what is there.
func (s *Store) once(ctx context.Context, attempt Attempt, create func() error) (repeated bool, err error) {
	if attempt == "" {
		return false, create()
	}
	noted := dynamo.Key{PK: dynamo.Join("attempt", digest(string(attempt)))}
	first := dynamo.Attrs{"created": s.now(), dynamo.AttrTTL: s.now().Add(SessionLifetime).Unix()}
	err = s.put(ctx, noted, first, dynamo.Absent(dynamo.AttrPK))
	if errors.Is(err, dynamo.ErrCondition) {
		return true, s.awaitFirst(ctx, noted)
	}
	if err != nil {
		return false, err
	}
	err = create()
	// If this fails, a repeat only waits longer.
	_, _ = s.table.Update(ctx, noted, dynamo.Change{Set: dynamo.Attrs{"ended": true}})
	return false, err
}

func (s *Store) awaitFirst(ctx context.Context, noted dynamo.Key) error {
	for range repeatLooks {
		first, err := s.table.Get(ctx, noted)
		if err != nil {
			return err
		}
		if s.now().Sub(first.Time("created")) >= RepeatWindow {
			return apierror.New(apierror.Conflict, "This form was sent before, and what it makes is shown only once")
		}
		if first.Bool("ended") {
			break
		}
		time.Sleep(repeatPause)
	}
	return nil
}
