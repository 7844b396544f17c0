package limit

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/weir/weir/pkg/platform/dynamo"
)

const (
	rememberedKeys = 4096
	// refundableMemory is how long a count that can go down is trusted.
	refundableMemory = 4 * time.Second
)

// memory holds the counts last seen of recent keys. It holds counts and not verdicts, so that a
// raised limit works at once. A forgotten key costs one refused write.
type memory struct {
	mu      sync.Mutex
	windows *simplelru.LRU[string, seenWindow]
	replies uint64 // how many it has learnt from
}

type seenWindow struct {
	start  string
	counts []seenCount // never changed once stored
	labels int
	at     time.Time // when the call began that showed it
	reply  uint64    // which of memory's replies that was
}

type seenCount struct {
	attr string
	n    int64
}

// question is the moment at which a call began.
type question struct {
	at         time.Time
	afterReply uint64
}

func newMemory() *memory {
	windows, _ := simplelru.NewLRU[string, seenWindow](rememberedKeys, nil) // fails only on a size below one
	return &memory{windows: windows}
}

func (w seenWindow) count(attr string) int64 {
	i := slices.IndexFunc(w.counts, func(c seenCount) bool { return c.attr == attr })
	if i < 0 {
		return 0
	}
	return w.counts[i].n
}

func (m *memory) window(key dynamo.Key) seenWindow {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.find(key)
}

func (m *memory) find(key dynamo.Key) seenWindow {
	w, _ := m.windows.Get(key.PK)
	if w.start != key.SK {
		return seenWindow{}
	}
	return w
}

func (m *memory) ask(now time.Time) question {
	m.mu.Lock()
	defer m.mu.Unlock()
	return question{at: now, afterReply: m.replies}
}

// learn takes the counts of an item. Replies to calls that overlapped arrive in any order, so of
// those it keeps the higher counts.
func (m *memory) learn(key dynamo.Key, item dynamo.Item, asked question) {
	m.mu.Lock()
	defer m.mu.Unlock()
	overlapping := m.find(key)
	if overlapping.reply <= asked.afterReply {
		overlapping = seenWindow{}
	}
	m.replies++
	seen := seenWindow{start: key.SK, labels: len(item.Set(attrLabels)), at: asked.at, reply: m.replies}
	for attr := range item {
		if strings.HasPrefix(attr, countPrefix) {
			seen.counts = append(seen.counts, seenCount{attr, max(item.Int(attr), overlapping.count(attr))})
		}
	}
	if len(seen.counts) >= len(overlapping.counts) {
		m.windows.Add(key.PK, seen)
	}
}

// learnCount is learn for a single count.
func (m *memory) learnCount(key dynamo.Key, attr string, n int, asked question) {
	m.learn(key, dynamo.Item{attr: &types.AttributeValueMemberN{Value: strconv.Itoa(n)}}, asked)
}

func (m *memory) forget(key dynamo.Key) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.find(key).start != "" {
		m.windows.Remove(key.PK)
	}
}
