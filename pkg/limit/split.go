package limit

import (
	"fmt"
	"strconv"

	"github.com/weir/weir/pkg/platform/dynamo"
)

// A window of a Spread budget starts as one count in its key's item, the home. When that gets busy,
// the home takes a plan, and from then on the charges go to parts, which are items of their own.
//
// The use is always the home's count plus the parts' counts. A plan only shares out the room between
// that use and a level, so that a part can admit a charge by itself. To change the plan, any process
// closes every part, adds up their counts, which can then only fall, and stores the next plan. Each
// part is opened by the first charge that finds it closed. Every step is conditional, and safe to
// repeat, so nobody waits for a process that has died, and no room dies with it.
const (
	planPrefix = "s"

	attrCount = "count"
	attrRoom  = "room"
	attrLevel = "level" // its plan's, and missing while the part is closed
	attrWidth = "width" // its plan's
	attrPhase = "phase" // see plan.open and plan.closed

	// mostRoom stands in for the room of a budget that has no limit to speak of.
	mostRoom = 1 << 50
)

// Splitting says when and how a Spread budget is split.
type Splitting struct {
	// Above is how many charges in one second make a key busy. The default is 200. A budget
	// with no more than twice as many left is not split.
	Above int
	// Parts is how many items then share the count. The default is 32.
	Parts int
}

// WithSplitting changes those of the defaults that are given. Processes need not agree on them.
func WithSplitting(s Splitting) Option {
	return func(l *Limiter) {
		if s.Above > 0 {
			l.splitting.Above = s.Above
		}
		if s.Parts > 0 {
			l.splitting.Parts = s.Parts
		}
	}
}

// plan shares out a window's room. Its zero value is that of a window that is not split.
type plan struct {
	number  int
	parts   int // the same in all plans of a window
	width   int // how many of the parts get a share
	level   int // the use when all shares are spent
	inParts int // what the parts had counted when the plan was made
}

const planLayout = "%d %d %d %d %d"

func (p plan) String() string {
	return fmt.Sprintf(planLayout, p.number, p.parts, p.width, p.level, p.inParts)
}

func planAttribute(countAttr string) string { return planPrefix + countAttr[len(countPrefix):] }

func isSplit(home dynamo.Item, countAttr string) bool { return home[planAttribute(countAttr)] != nil }

func planOf(home dynamo.Item, countAttr string) (p plan, err error) {
	if !isSplit(home, countAttr) {
		return plan{}, nil
	}
	stored := home.String(planAttribute(countAttr))
	_, err = fmt.Sscanf(stored, planLayout, &p.number, &p.parts, &p.width, &p.level, &p.inParts)
	if err != nil || p.width < 1 || p.width > p.parts {
		return plan{}, fmt.Errorf("a split budget has the damaged plan %.80q", stored)
	}
	return p, nil
}

// open and closed are the phases of a part under this plan. A part's phase never falls.
func (p plan) open() int   { return 2 * p.number }
func (p plan) closed() int { return 2*p.number + 1 }

// next shares out what the budget has left at those counts, so that each share can take its cost.
func (p plan) next(b Budget, atHome, inParts int) plan {
	used := atHome + inParts
	room := max(mostRoom, b.cost())
	if b.enforced() {
		room = min(room, b.Limit-used)
	}
	width := min(max(room/b.cost(), 1), p.parts)
	return plan{number: p.number + 1, parts: p.parts, width: width, level: used + room, inParts: inParts}
}

// share is the room with which a part opens. Parts count from one. The home's count can only fall
// once it has a plan, so shares that were worked out at different times still fit together.
func (p plan) share(part, atHome int) int {
	if part > p.width {
		return 0
	}
	room := max(p.level-p.inParts-atHome, 0)
	return (room + p.width - part) / p.width
}

// serves reports whether the budget may spend the plan's room. One with a lower limit may not, since
// the other parts could take the use past it.
func (p plan) serves(b Budget) bool { return !b.enforced() || p.level <= b.Limit }

func partKey(home dynamo.Key, countAttr string, part int) dynamo.Key {
	return dynamo.Key{PK: home.PK + "#" + countAttr + "#" + strconv.Itoa(part), SK: home.SK}
}
