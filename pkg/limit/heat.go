package limit

import (
	"crypto/rand"
	"encoding/binary"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/weir/weir/pkg/platform/dynamo"
)

// An item counts its charges of each second in one of these attributes, in turn. They are seven, so
// that calls which come once a minute do not add up.
var paceAttrs = []string{"p0", "p1", "p2", "p3", "p4", "p5", "p6"}

// stillBusy is for how long into its next window a busy budget is split at once.
const stillBusy = 5 * time.Second

func paceAttr(now time.Time, secondsAhead int) string {
	return paceAttrs[(uint64(now.Unix())+uint64(secondsAhead))%uint64(len(paceAttrs))]
}

// countPace has a charge count itself. It leaves the seconds next to its own, for clocks that differ.
func countPace(change *dynamo.Change, now time.Time) {
	change.Add[paceAttr(now, 0)] = 1
	for ahead := 2; ahead < len(paceAttrs)-1; ahead++ {
		change.Remove = append(change.Remove, paceAttr(now, ahead))
	}
}

// paceOf returns how many charges an item has taken in this second.
func paceOf(item dynamo.Item, now time.Time) int { return int(item.Int(paceAttr(now, 0))) }

// heat remembers which budgets to charge in their parts. To be wrong costs a call, and never a slot.
type heat struct {
	mu        sync.Mutex
	budgets   *simplelru.LRU[heatKey, *warmth]
	firstTurn int // at random, so that processes start at different parts
}

type heatKey struct{ partition, attr string }

type warmth struct {
	until time.Time
	turn  int
}

func newHeat() *heat {
	budgets, _ := simplelru.NewLRU[heatKey, *warmth](rememberedKeys, nil) // fails only on a size below one
	var random [2]byte
	_, _ = rand.Read(random[:]) // never fails
	return &heat{budgets: budgets, firstTurn: int(binary.BigEndian.Uint16(random[:]))}
}

// of needs h.mu.
func (h *heat) of(c *counter, attr string) *warmth {
	key := heatKey{c.key.PK, attr}
	w, ok := h.budgets.Get(key)
	if !ok {
		w = &warmth{turn: h.firstTurn}
		h.budgets.Add(key, w)
	}
	return w
}

func (h *heat) noteSplit(c *counter, attr string) { h.note(c, attr, c.end) }

func (h *heat) noteBusy(c *counter, attr string) { h.note(c, attr, c.end.Add(stillBusy)) }

func (h *heat) note(c *counter, attr string, until time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if w := h.of(c, attr); until.After(w.until) {
		w.until = until
	}
}

func (h *heat) inParts(c *counter, attr string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	w, ok := h.budgets.Get(heatKey{c.key.PK, attr})
	return ok && c.now.Before(w.until)
}

// turn returns each number below n in turn, for a counter that is apart.
func (h *heat) turn(c *counter, n int) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	w := h.of(c, c.attrs[0])
	w.turn++
	return w.turn % n
}

// separate gives each budget that is charged in its parts a counter of its own.
func (h *heat) separate(counters ...*counter) (separated []*counter) {
	for _, c := range counters {
		if !slices.ContainsFunc(c.budgets, func(b Budget) bool { return b.Spread }) {
			separated = append(separated, c)
			continue
		}
		atHome := c.emptied()
		for i, b := range c.budgets {
			if b.Spread && h.inParts(c, c.attrs[i]) {
				separated = append(separated, c.apartFor(i))
			} else {
				atHome.add(b, c.attrs[i])
			}
		}
		if len(atHome.budgets) > 0 {
			separated = append(separated, atHome)
		}
	}
	return separated
}
