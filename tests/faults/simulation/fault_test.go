package simulation

import (
	"slices"
	"time"
)

type service string

const (
	dynamoService service = "DynamoDB"
	sqsService    service = "SQS"
	api           service = "upstream"
	delivery      service = "message"
	clock         service = "clock"
	mcpServer     service = "MCP upstream"
	operator      service = "operator"
)

type mishap string

const (
	none        mishap = ""
	fails       mishap = "fails before it applies"
	losesReply  mishap = "applies and loses its reply"
	appliesLate mishap = "applies late"
	throttled   mishap = "is throttled"
	diesBefore  mishap = "is its process's last, and does not apply"
	diesAfter   mishap = "is its process's last, and applies"
	pauses      mishap = "pauses its process"
	outage      mishap = "begins an outage"

	unreachable mishap = "cannot connect"
	breaks      mishap = "answers 500"
	rejects     mishap = "answers 400"
	redirects   mishap = "answers 307"

	listsSlowly  mishap = "lists its tools slowly"
	greetsSlowly mishap = "shakes hands slowly"

	duplicated mishap = "is delivered twice at once"
	returns    mishap = "returns after its deletion"
	delayed    mishap = "is delayed"
	lost       mishap = "is lost"
	poisoned   mishap = "is poisoned"

	jumps mishap = "jumps"

	closesWrites    mishap = "closes the write gate"
	blocksUser      mishap = "blocks a user"
	takesCapability mishap = "takes a capability away"
	rotatesKey      mishap = "replaces a key"
	changesLimit    mishap = "changes a limit"
	changesPolicy   mishap = "changes the policy"
	renamesTool     mishap = "renames a tool of the MCP upstream"
)

// mishaps are all that may happen, each of which a run must see.
var mishaps = map[service][]mishap{
	dynamoService: {fails, losesReply, appliesLate, throttled, diesBefore, diesAfter, pauses, outage},
	sqsService:    {fails, losesReply, appliesLate, throttled, diesBefore, diesAfter, pauses, outage},
	api:           {fails, losesReply, appliesLate, throttled, diesBefore, diesAfter, pauses, unreachable, breaks, rejects, redirects},
	mcpServer:     {fails, listsSlowly, greetsSlowly},
	operator:      {closesWrites, blocksUser, takesCapability, rotatesKey, changesLimit, changesPolicy, renamesTool},
	delivery:      {duplicated, returns, delayed, lost, poisoned},
	clock:         {jumps},
}

// weather is the faults of one schedule. Each has its own few kinds at its own rate, since all
// kinds at once would keep most requests from getting far.
type weather struct {
	kinds       map[service][]mishap
	rate        map[service]float64
	workersOnly bool
	sound       bool          // storage, processes and clocks never fail
	skew        time.Duration // of a process's clock, either way
	downUntil   map[service]time.Time
	calm        bool      // no further fault begins
	faultsEnd   time.Time // when the last of those that have begun is over
}

const maxSkew = time.Second

func (w *world) forecast() {
	w.weather = weather{kinds: map[service][]mishap{}, rate: map[service]float64{}, downUntil: map[service]time.Time{}}
	w.skew = pick(w.scheduler, time.Millisecond, maxSkew)
	// Some schedules only kill workers, so that nothing else excuses a queue that stands still.
	w.workersOnly = w.chance(0.125)
	w.sound = !w.workersOnly && w.chance(0.125)
	severity := pick(w.scheduler, 0.3, 1, 1, 3)
	for _, s := range []struct {
		service
		rate float64
	}{{dynamoService, 0.03}, {sqsService, 0.1}, {api, 0.2}, {delivery, 0.25}, {clock, 0.05}, {mcpServer, 0.3}, {operator, 0.2}} {
		w.rate[s.service] = s.rate * severity
		w.kinds[s.service] = slices.DeleteFunc(slices.Clone(mishaps[s.service]), func(m mishap) bool {
			if w.workersOnly {
				return m != diesBefore && m != diesAfter
			}
			return w.sound && !harmless(s.service, m) || w.chance(0.5)
		})
	}
}

// harmless reports whether Weir has no excuse to lose a give-back after that mishap.
func harmless(s service, m mishap) bool {
	if s == api {
		return !slices.Contains([]mishap{appliesLate, diesBefore, diesAfter, pauses}, m)
	}
	return s == operator || s == delivery
}

// draw decides what happens to a call, or to anything else, for which p is nil.
func (w *world) draw(s service, p *process) mishap {
	kinds := w.kinds[s]
	if w.calm || len(kinds) == 0 || w.workersOnly && p.role != worker || !w.chance(w.rate[s]) {
		return none
	}
	m := pick(w.scheduler, kinds...)
	if m == outage && w.chance(0.8) { // one fails dozens of calls
		return none
	}
	return m
}

func (w *world) fired(s service, m mishap) {
	if m != none {
		w.counts[string(s)+": "+string(m)]++
		w.faultTimes = append(w.faultTimes, time.Now())
	}
}

func (w *world) faultLasts(d time.Duration) { w.faultsEnd = latest(w.faultsEnd, time.Now().Add(d)) }

// jumpClock moves the wall clock of every process, but not their timers.
func (w *world) jumpClock(d time.Duration) {
	w.fired(clock, jumps)
	w.note("the clock jumps by %s", d)
	w.jumped.Add(int64(d))
	w.table.Hasten(d)
}

func (w *world) now() time.Time { return time.Now().Add(time.Duration(w.jumped.Load())).UTC() }
