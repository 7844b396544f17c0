package simulation

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
)

const quickSchedules = 200

var (
	schedules = flag.Uint64("schedules", quickSchedules, "how many schedules to simulate")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first schedule")
	tracing   = flag.Bool("events", false, "print every event of each schedule")
	processes = flag.Int("processes", 0, "share the schedules among this many processes")
)

// milestones must each be reached in a run, or some check has had nothing to judge.
var milestones = []string{
	"approvals", "settlements", "bodies over 400 KB", "dead workers timed", "dead idle workers timed", "tasks that ran after a 429",
	"tasks side by side", "turns judged", "pairs of tasks ordered", "repeats that were due",
	"operations: succeeded", "operations: failed", "operations: uncertain", "operations: cancelled",
	"answers: TooManyRequestsError", "answers: RateLimitUnavailableError", "answers: QueueFullError",
	"answers: DuplicateHeldError", "answers: ConflictError", "answers: UncertainOutcomeError",
	"answers: ForbiddenError", "answers: UnauthorizedError", "answers: NotFoundError",
	"budgets used up: money", "budgets used up: money_daily", "budgets used up: mcp_write", "users who paid on both sides of midnight",
	"calls sent just after the loss of a right", "tasks cancelled for a lost right", "tasks cancelled for a changed tool",
	"schedules in which no amount may be wasted", "payments on both sides of a month's end", "payments on both sides of a year's end",
	"writes started by their charge", "writes started by a mark after their charges", "marks that another process found",
	"split budgets: amounts charged", "split budgets: calls charged", "split budgets: give-backs",
	"split budgets: parts closed for a new plan", "budgets used up: shared_reads",
	"intents retried after the faults", "unsent writes that had to end uncertain",
}

func runSeed(t *testing.T, seed uint64, tracing bool) (w *world) {
	cryptotest.SetGlobalRandom(t, seed) // ids and revisions
	synctest.Test(t, func(t *testing.T) { w = simulate(t, seed, tracing) })
	return w
}

func TestSimulation(t *testing.T) {
	var all findings
	if *processes > 0 {
		all = runInProcesses(t, *firstSeed, *schedules)
	} else {
		all = runSeeds(t, *firstSeed, *schedules)
	}
	if *findingsFile != "" {
		writeFindings(t, all)
		return
	}
	counts, failed := all.Counts, all.Failed
	if len(failed) > 0 {
		t.Fail()
	}
	var report strings.Builder
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&report, "\n%10d  %s", counts[name], name)
	}
	t.Logf("%d schedules, of which %d failed:%s", all.Ran, len(failed), &report)
	if len(failed) > 0 {
		t.Logf("to see one: go test ./tests/faults/simulation -run TestSimulation -schedules 1 -events -seed %d", failed[0])
	}
	if *schedules < quickSchedules {
		return
	}
	expected := slices.Clone(milestones)
	for _, e := range editions {
		expected = append(expected, "policy: "+e.change)
	}
	for service, kinds := range mishaps {
		for _, kind := range kinds {
			expected = append(expected, string(service)+": "+string(kind))
		}
	}
	for _, name := range expected {
		if counts[name] == 0 {
			t.Errorf("no schedule came to %q", name)
		}
	}
}

func TestASeedGivesOneSchedule(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+max(*schedules/20, 1); seed++ {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			first, second := runSeed(t, seed, true).trace, runSeed(t, seed, true).trace
			for i := range min(len(first), len(second)) {
				if first[i] != second[i] {
					t.Fatalf("event %d is\n%s\nor\n%s", i, first[i], second[i])
				}
			}
			if len(first) != len(second) || len(first) == 0 {
				t.Errorf("%d events, or %d", len(first), len(second))
			}
		})
	}
}
