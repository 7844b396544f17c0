package identity

import (
	"context"
	"crypto/sha256"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/weir/weir/pkg/core/timing"
)

// A site's keys are in one partition, and so are its grants. Bad credentials from many addresses could
// have that throttled for everyone, so an instance that meets several in a minute spares it their reads.
const (
	floodAbove    = 2
	rememberedBad = 256
)

// badCredentials is what an instance has learnt from the keys and tokens that it has rejected.
type badCredentials struct {
	mu         sync.Mutex
	minute     time.Time
	inMinute   int
	rejections *simplelru.LRU[[sha256.Size]byte, rejection]
	digests    *simplelru.LRU[string, string] // by key id; a key's digest never changes
}

type rejection struct {
	at  time.Time
	why error
}

func newBadCredentials() *badCredentials {
	rejections, _ := simplelru.NewLRU[[sha256.Size]byte, rejection](rememberedBad, nil) // fails only on a size below one
	digests, _ := simplelru.NewLRU[string, string](rememberedBad, nil)
	return &badCredentials{rejections: rejections, digests: digests}
}

func (b *badCredentials) note(c Credential, now time.Time, why error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if minute := now.Truncate(time.Minute); !minute.Equal(b.minute) {
		b.minute = minute
		b.inMinute = 0
	}
	b.inMinute++
	b.rejections.Add(c.fingerprint(), rejection{now, why})
}

// noteDigest follows a wrong secret for a key that exists.
func (b *badCredentials) noteDigest(id, digest string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.digests.Add(id, digest)
}

// recall reports whether there is a flood, and if so why the credential is bad, where memory knows.
func (b *badCredentials) recall(c Credential, id string, now time.Time) (flood bool, why error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.inMinute <= floodAbove || !now.Truncate(time.Minute).Equal(b.minute) {
		return false, nil
	}
	if last, ok := b.rejections.Get(c.fingerprint()); ok && now.Sub(last.at).Abs() < timing.Fresh {
		return true, last.why
	}
	if digest, ok := b.digests.Get(id); ok && strings.HasPrefix(c.Secret, prefixKey) && !matches(c.Secret, digest) {
		return true, badCredential()
	}
	return true, nil
}

// screen turns away a bad key or token during a flood of them, from memory or because it names no user.
// A good one that is new to this instance then takes one more round trip.
func (s *Store) screen(ctx context.Context, c Credential) error {
	id, ok := recordID(prefixKey, c.Site, c.Secret)
	if !ok {
		id, ok = recordID(prefixAccess, c.Site, c.Secret)
	}
	if !ok || s.known.Contains(c.fingerprint()) {
		return nil
	}
	flood, why := s.bad.recall(c, id, s.now())
	if !flood || why != nil {
		return why
	}
	user, err := s.findUser(ctx, c.Site, id[:userIDLength])
	if err == nil && user == nil {
		return badCredential()
	}
	return err
}
