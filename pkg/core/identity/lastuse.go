package identity

import (
	"context"
	"time"

	"github.com/weir/weir/pkg/platform/dynamo"
)

// LastUsePrecision is how long after its Key.LastUsed a key can still have been used.
const LastUsePrecision = time.Hour

const (
	noteUseTimeout = 2 * time.Second
	noteUseRetry   = time.Minute
	// rememberedNotes bounds memory. Forgetting one matters only if its write failed, and brings the retry forward.
	rememberedNotes = 256
)

// noteUse stores the time in a key that has just been verified, if the one there is too old. Nobody
// waits for the write, which travels while the request goes on. If it is lost, the key is still due
// when it is next read.
func (s *Store) noteUse(ctx context.Context, key *Key) {
	now := s.now()
	if now.Sub(key.LastUsed) < LastUsePrecision {
		return
	}
	if tried, ok := s.noted.Get(key.ID); ok && now.Sub(tried) < noteUseRetry {
		return
	}
	s.noted.Add(key.ID, now)

	notRevoked := dynamo.Present(dynamo.AttrPK)
	stillDue := dynamo.Or(dynamo.Absent(attrLastUsed), dynamo.AtMost(attrLastUsed, now.Add(-LastUsePrecision)))
	change := dynamo.Change{Set: dynamo.Attrs{attrLastUsed: now}, If: dynamo.And(notRevoked, stillDue)}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), noteUseTimeout)
	s.noting.Go(func() {
		defer cancel()
		_, _ = s.table.Update(ctx, keyKey(key.Site, key.ID), change)
	})
}

// Flush waits for the uses of keys that are on their way to storage.
func (s *Store) Flush() { s.noting.Wait() }
