// Package limit keeps exact budgets in DynamoDB: across any number of processes, a budget admits
// its limit in each fixed window and never more.
//
// All budgets of one key are charged in one conditional write, all or nothing, and several keys
// are charged side by side, so an admitted request costs one round trip. A Limiter that has seen a
// budget used up refuses from memory, at no cost. A budget that is Spread moves to several items
// while its key is busy, and stays exact.
//
// A refusal is a Decision. An error means that the Limiter could not decide, and the work should
// not run. A storage fault may waste a slot, but never adds one.
//
// The table needs the string keys "pk" and "sk", and should have time to live enabled on "ttl".
package limit

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/platform/dynamo"
)

// Client is the part of DynamoDB that a Limiter needs; *dynamodb.Client has it. A Limiter calls
// UpdateItem and GetItem, and Query and BatchGetItem only for History, Labels, Owners, FollowMarks
// and a budget that is Spread.
type Client = dynamo.Client

// Limiter charges budgets. It is safe for concurrent use.
type Limiter struct {
	table   *dynamo.Table
	now     func() time.Time
	timeout time.Duration
	seen    *memory
	ended   *endedMarks

	splitting Splitting
	heat      *heat
}

// Option configures a Limiter.
type Option func(*Limiter)

// WithClock sets the clock that windows follow.
func WithClock(now func() time.Time) Option { return func(l *Limiter) { l.now = now } }

// WithTimeout bounds the wait for DynamoDB, retries included. The default is 2 seconds.
func WithTimeout(timeout time.Duration) Option { return func(l *Limiter) { l.timeout = timeout } }

// New returns a Limiter on that table. It makes no call.
func New(client Client, table string, options ...Option) *Limiter {
	l := &Limiter{
		table: dynamo.New(client, table), now: time.Now, timeout: 2 * time.Second,
		seen: newMemory(), ended: newEndedMarks(), heat: newHeat(), splitting: Splitting{Above: 200, Parts: 32},
	}
	for _, option := range options {
		option(l)
	}
	return l
}

// Allow charges the budgets. A request that is refused spends nothing of the key that refused it,
// and nothing at all once this Limiter has seen that budget used up. Before that, it may have
// spent its slots of other keys, unless those budgets are Refundable.
func (l *Limiter) Allow(ctx context.Context, budgets ...Budget) (Decision, error) {
	counters, err := group(budgets, l.now())
	if err != nil {
		return Decision{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, l.timeout)
	defer cancel()
	counters = l.heat.separate(counters...)
	refusal, err := l.knownRefusal(ctx, counters)
	if err != nil || refusal != nil {
		return Decision{Refused: refusal}, err
	}
	decision, err := each(ctx, counters, l.charge)
	if err == nil && decision.Allowed() {
		return decision, nil
	}
	spent := slices.DeleteFunc(decision.Usage, func(u Usage) bool {
		// A key with a split budget takes several writes, and is still all or nothing.
		ofRefusedKey := decision.Refused != nil && u.sharesItemWith(decision.Refused.Budget)
		return !u.Refundable && !ofRefusedKey
	})
	_ = l.Refund(ctx, spent...) // a refund that is lost only wastes a slot
	if err != nil {
		return Decision{}, err
	}
	return Decision{Refused: decision.Refused}, nil
}

// Exhausted returns a budget that this Limiter has seen used up, or nil. It makes no call.
func (l *Limiter) Exhausted(budgets ...Budget) *Usage {
	counters, _ := group(budgets, l.now()) // Allow reports an invalid budget
	var refusal *Usage
	for _, c := range l.heat.separate(counters...) {
		refusal = Longest(refusal, c.refusal(l.seen.window(c.memoryKey()).count))
	}
	return refusal
}

// Check is Exhausted for budgets that may be Refundable. It reads a count again, in one call, where
// it would refuse by one that is too old to trust.
func (l *Limiter) Check(ctx context.Context, budgets ...Budget) (*Usage, error) {
	counters, err := group(budgets, l.now())
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, l.timeout)
	defer cancel()
	return l.knownRefusal(ctx, l.heat.separate(counters...))
}

// Peek reads the budgets without charging them. Its Decision says whether a charge would pass now,
// and its Usage holds every budget either way.
func (l *Limiter) Peek(ctx context.Context, budgets ...Budget) (Decision, error) {
	counters, err := group(budgets, l.now())
	if err != nil {
		return Decision{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, l.timeout)
	defer cancel()
	decision, err := each(ctx, counters, l.read)
	if err != nil {
		return Decision{}, err
	}
	return decision, nil
}

// knownRefusal returns the refusal with the longest wait of those that memory knows of.
func (l *Limiter) knownRefusal(ctx context.Context, counters []*counter) (*Usage, error) {
	var refusal *Usage
	var doubted *counter
	for _, c := range counters {
		seen := l.seen.window(c.memoryKey())
		own := c.refusal(seen.count)
		if own == nil || Longest(refusal, own) != own {
			continue
		}
		refusal = own
		doubted = nil
		if own.Refundable && l.now().Sub(seen.at).Abs() >= refundableMemory {
			doubted = c
		}
	}
	if doubted == nil {
		return refusal, nil
	}
	decision, err := each(ctx, []*counter{doubted}, l.read)
	if err != nil || decision.Refused != nil {
		return decision.Refused, err
	}
	others := slices.DeleteFunc(slices.Clone(counters), func(c *counter) bool { return c == doubted })
	return l.knownRefusal(ctx, others)
}

type step func(context.Context, *counter) (Decision, error)

// each is sideBySide, with an error that names this package.
func each(ctx context.Context, counters []*counter, take step) (Decision, error) {
	decision, err := sideBySide(ctx, counters, take)
	if err != nil {
		return decision, fmt.Errorf("limit: %w", err)
	}
	return decision, nil
}

// sideBySide takes the step for all counters at once. It lets all finish, since a cancelled write has
// an unknown outcome. Beside an error, the Decision holds the steps that succeeded.
func sideBySide(ctx context.Context, counters []*counter, take step) (Decision, error) {
	decisions := make([]Decision, len(counters))
	var calls errgroup.Group
	for i, c := range counters {
		calls.Go(func() (err error) {
			decisions[i], err = take(ctx, c)
			return err
		})
	}
	err := calls.Wait()
	return merge(decisions), err
}
