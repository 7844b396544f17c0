package gate

import "context"

// largeBody is a size from which checking a body can take a noticeable part of timing.Unavailable, on
// the share of a processor that a small function has.
const largeBody = 128 << 10

// checkStorageBefore makes sure that storage answers before a large body is checked. In an outage,
// that work would make the 503 late.
func (a *admission) checkStorageBefore(ctx context.Context, f facts, body []byte) error {
	hasAnswered := a.storageLeft < a.StorageTime
	if len(body) < largeBody || hasAnswered {
		return nil
	}
	return a.roundTrip(ctx, func(ctx context.Context) error {
		_, err := a.Settings.Refresh(ctx, f.sites[0].name)
		return err
	})
}
