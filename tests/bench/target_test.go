//go:build bench

package bench

import (
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"testing"
)

var seed = flag.Uint64("seed", rand.Uint64N(1_000_000), "of the generated tools and bodies")

// verdicts are printed last, as one table.
var verdicts [][]any

func TestMain(m *testing.M) {
	flag.Parse()
	if os.Getenv("WEIR_TEST_ENDPOINT") == "" {
		log.Fatal("the peers need ministack: run make bench")
	}
	fmt.Printf("seed %d, load %s\n", *seed, load())
	code := m.Run()
	heading("Targets", "measure", "target", "result", "verdict")
	for _, verdict := range verdicts {
		row(verdict...)
	}
	fmt.Printf("\nload %s\n", load())
	os.Exit(code)
}

func load() string {
	averages, _ := os.ReadFile("/proc/loadavg") // it only labels the run
	return fmt.Sprintf("%.4s", averages)
}

func judge(name, target, result string, met bool, gap float64) {
	verdict := "met"
	if !met {
		verdict = fmt.Sprintf("**missed** by %.0f%%", math.Ceil(gap*100))
	}
	verdicts = append(verdicts, []any{name, target, result, verdict})
}

// atMost reports on a measure that depends on the machine. The short form has too few samples for that.
func atMost(name string, got, target float64, unit string) {
	if !testing.Short() {
		judge(name, "≤ "+figure(target)+unit, figure(got)+unit, got <= target, got/target-1)
	}
}

func atLeast(name string, got, target float64, unit string) {
	if !testing.Short() {
		judge(name, "≥ "+figure(target)+unit, figure(got)+unit, got >= target, 1-got/target)
	}
}

// goal reports on a measure that is the same on any machine, without failing the test.
func goal(name string, got, target float64) {
	judge(name, fmt.Sprint("≤ ", target), fmt.Sprint(got), got <= target, got/target-1)
}

// count reports on a measure that is the same on any machine, and fails the test if it is too high.
func count(t *testing.T, name string, got, target int) {
	t.Helper()
	judge(name, fmt.Sprint("≤ ", target), fmt.Sprint(got), got <= target, float64(got)/float64(target)-1)
	if got > target {
		t.Errorf("%s: %d, want at most %d", name, got, target)
	}
}
