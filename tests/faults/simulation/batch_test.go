package simulation

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

// batchSize is how many schedules one process runs. A schedule seeds the process's one source of ids,
// so two cannot share a process at a time.
const batchSize = 1000

var findingsFile = flag.String("findings", "", "run one batch, and write what it found to this file")

// findings is what some schedules came to.
type findings struct {
	Ran    uint64
	Counts map[string]int
	Failed []uint64 // seeds
}

func TestMain(m *testing.M) {
	// Little outlives a schedule, so at the default pace the collector takes a quarter of the time.
	debug.SetGCPercent(800)
	debug.SetMemoryLimit(1 << 30)
	os.Exit(m.Run())
}

// runSeeds prints each violation as it is found.
func runSeeds(t *testing.T, first, n uint64) findings {
	found := findings{Ran: n, Counts: map[string]int{}}
	for seed := first; seed < first+n; seed++ {
		w := runSeed(t, seed, *tracing)
		if *tracing {
			t.Logf("seed %d:\n%s", seed, strings.Join(w.trace, "\n"))
		}
		addCounts(found.Counts, w.counts)
		broken := map[string]int{}
		for _, v := range w.violations {
			broken["BROKEN: "+string(v.invariant)] = 1
			fmt.Fprintf(os.Stderr, "seed %d: %s: %s\n", seed, v.invariant, v.detail)
		}
		addCounts(found.Counts, broken)
		if len(broken) > 0 {
			found.Failed = append(found.Failed, seed)
		}
	}
	return found
}

func addCounts(sums, counts map[string]int) {
	for name, n := range counts {
		sums[name] += n
	}
}

// runInProcesses prints its progress after each batch. One that crashes fails the test, and the rest go on.
func runInProcesses(t *testing.T, first, n uint64) findings {
	all := findings{Counts: map[string]int{}}
	began, dir := time.Now(), t.TempDir()
	var mu sync.Mutex
	var batches errgroup.Group
	batches.SetLimit(*processes)
	for seed := first; seed < first+n; seed += batchSize {
		size := min(batchSize, first+n-seed)
		batches.Go(func() error {
			found, err := runBatch(t, filepath.Join(dir, fmt.Sprint(seed)), seed, size)
			if err != nil {
				t.Errorf("the batch of seeds %d to %d did not finish: %v", seed, seed+size-1, err)
				return nil
			}
			mu.Lock()
			defer mu.Unlock()
			addCounts(all.Counts, found.Counts)
			all.Failed = append(all.Failed, found.Failed...)
			all.Ran += found.Ran
			t.Logf("%d of %d schedules in %s, %d failed", all.Ran, n, time.Since(began).Round(time.Second), len(all.Failed))
			return nil
		})
	}
	_ = batches.Wait() // none returns an error
	slices.Sort(all.Failed)
	return all
}

func runBatch(t *testing.T, file string, first, n uint64) (found findings, err error) {
	batch := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestSimulation$", "-findings="+file,
		fmt.Sprint("-seed=", first), fmt.Sprint("-schedules=", n))
	batch.Env = append(os.Environ(), "GOMAXPROCS=1") // only one goroutine has work at a time
	batch.Stderr = os.Stderr
	if output, err := batch.Output(); err != nil {
		return found, fmt.Errorf("%w\n%s", err, output)
	}
	written, err := os.ReadFile(file)
	if err != nil {
		return found, err
	}
	return found, json.Unmarshal(written, &found)
}

// writeFindings is the other side of runBatch.
func writeFindings(t *testing.T, found findings) {
	if err := os.WriteFile(*findingsFile, must(json.Marshal(found)), 0o600); err != nil {
		t.Fatal(err)
	}
}
