package limit

import (
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/weir/weir/pkg/platform/dynamo"
)

// rememberedEnded can be small: a mark is dropped only within its minute, by a caller who writes often.
const rememberedEnded = 256

// endedMarks holds the attributes of marks that may be dropped, by item. One that is forgotten stays
// in its item.
type endedMarks struct {
	mu    sync.Mutex
	items *simplelru.LRU[dynamo.Key, []string]
}

func newEndedMarks() *endedMarks {
	items, _ := simplelru.NewLRU[dynamo.Key, []string](rememberedEnded, nil) // fails only on a size below one
	return &endedMarks{items: items}
}

func (e *endedMarks) add(key dynamo.Key, attr string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	attrs, _ := e.items.Peek(key)
	e.items.Add(key, append(attrs, attr))
}

// take hands each out once, so that an item's count of its marks is never too low.
func (e *endedMarks) take(key dynamo.Key) []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	attrs, _ := e.items.Peek(key)
	e.items.Remove(key)
	return attrs
}
