package requestlog

import (
	"hash/maphash"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/weir/weir/pkg/platform/dynamo"
)

const (
	// rememberedTopics bounds memory. Forgetting one costs a repeated entry, never a missing one.
	rememberedTopics = 8192
	retryDelay       = 5 * time.Second
)

// sampler decides which events of a minute become entries.
type sampler struct {
	mu     sync.Mutex
	seed   maphash.Seed
	topics *simplelru.LRU[uint64, taken]
	// throttledIn is the minute in which storage last turned an entry away for its load.
	throttledIn time.Time
}

type taken struct {
	count int
	until time.Time
}

func newSampler() *sampler {
	topics, _ := simplelru.NewLRU[uint64, taken](rememberedTopics, nil) // fails only for a size below one
	return &sampler{seed: maphash.MakeSeed(), topics: topics}
}

// take reports whether the event is the first of its kind this minute, and within its quota.
func (s *sampler) take(e event, now time.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.count(e.repeat, now) > 0 || now.Truncate(time.Minute).Equal(s.throttledIn) {
		return false
	}
	minuteEnd := now.Truncate(time.Minute).Add(time.Minute)
	if e.quota > 0 {
		used := s.count(e.group, now)
		if used >= e.quota {
			return false
		}
		s.topics.Add(maphash.Comparable(s.seed, e.group), taken{used + 1, minuteEnd})
	}
	s.topics.Add(maphash.Comparable(s.seed, e.repeat), taken{1, minuteEnd})
	return true
}

// retry lets a repeat of an event that could not be stored take its place, after a pause. If storage is
// throttled, the rest of the minute takes none: an index that falls behind slows the whole table.
func (s *sampler) retry(e event, now time.Time, cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if dynamo.IsThrottled(cause) {
		s.throttledIn = now.Truncate(time.Minute)
	}
	s.topics.Add(maphash.Comparable(s.seed, e.repeat), taken{1, now.Add(retryDelay)})
}

func (s *sampler) count(t topic, now time.Time) int {
	if last, ok := s.topics.Get(maphash.Comparable(s.seed, t)); ok && now.Before(last.until) {
		return last.count
	}
	return 0
}
