package operation

import (
	"crypto/rand"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/telemetry/activity"
)

// A keyed operation lives at its key, so that one write claims the key and stores the record. Its id
// is the key's hash and a random tail, which tells successive uses of a key apart. Any other lives
// among its caller's activity.
const (
	keyedPrefix  = "k"
	keyHashWidth = 26
	keyedTail    = 8
	randomWidth  = 24

	upstreamKeyWidth = 32
)

// idPattern also takes the ids that begin with "t", which format 1 gave to operations without a key.
var idPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(k[a-z2-7]{34}|t[a-z2-7]{24}|u[a-z0-9]{27})$`)
})

func validID(id string) bool { return idPattern().MatchString(id) }

func keyed(id string) bool { return strings.HasPrefix(id, keyedPrefix) }

func token(length int) string { return strings.ToLower(rand.Text()[:length]) }

// KeyHash names the idempotency key within its scope.
func (t Terms) KeyHash() string {
	if t.Caller.Anonymous {
		// Strangers share no account, so only the same request may meet the key again.
		return dynamo.Hash(t.Caller.Site, "", t.Digest, t.Key)
	}
	return dynamo.Hash(t.Caller.Site, t.Caller.Account, "", t.Key)
}

// UpstreamKey is the idempotency key that the upstream sees, or "" where the caller gave none.
func (t Terms) UpstreamKey() string {
	if t.Key == "" {
		return ""
	}
	return t.KeyHash()[:upstreamKeyWidth]
}

func newID(t Terms, created time.Time) string {
	if t.Key == "" {
		return activity.NewID(activity.Entry{Site: t.Caller.Site, User: t.Caller.User, IP: t.Caller.IP, Time: created})
	}
	return keyedPrefix + t.KeyHash()[:keyHashWidth] + token(keyedTail)
}

// keyHome is where the latest use of the terms' key is stored.
func (t Terms) keyHome() dynamo.Key { return archive(keyedPrefix + t.KeyHash()[:keyHashWidth]) }

// home is where an operation is stored first. A keyed one moves to its archive when its key is
// used again.
func home(id string) dynamo.Key {
	if keyed(id) {
		return archive(id[:len(keyedPrefix)+keyHashWidth])
	}
	return archive(id)
}

func archive(id string) dynamo.Key {
	if key, ok := activity.Home(id); ok {
		return key
	}
	return dynamo.Key{PK: "op#" + id}
}

func (r *Record) key() dynamo.Key {
	if r.archived {
		return archive(r.ID)
	}
	return home(r.ID)
}
