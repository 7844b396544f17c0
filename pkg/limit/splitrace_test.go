package limit_test

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weir/weir/pkg/limit"
)

// Callers with three limits and many costs change a budget's plan again and again. Any of their calls
// may be overtaken by hundreds of others.
func TestASplitBudgetIsExactHoweverItsCallsInterleave(t *testing.T) {
	const highest = 600
	for seed := range uint64(60) {
		synctest.Test(t, func(t *testing.T) {
			var mu sync.Mutex
			random := rand.New(rand.NewPCG(seed, 0))
			below := func(n int) int {
				mu.Lock()
				defer mu.Unlock()
				return random.IntN(n)
			}
			f := newFleet(8, soon, limit.WithTimeout(time.Hour))
			f.spend(t, 5, shared(highest, 1))
			f.storage.Intercept(func(_ context.Context, _ string, apply func() error) error {
				time.Sleep(time.Duration(below([]int{1e6, 1e6, 1e6, 1e6, 1e6, 3e7}[below(6)])))
				return apply()
			})
			var admitted []limit.Usage
			var callers sync.WaitGroup
			for _, l := range f.instances {
				callers.Go(func() {
					for range 12 {
						b := shared(highest-150*below(3), 1+below([]int{3, 10, 60}[below(3)]))
						usage := allow(t, l, b).Usage
						mu.Lock()
						admitted = append(admitted, usage...)
						mu.Unlock()
					}
				})
			}
			callers.Wait()

			used := 5
			slices.SortFunc(admitted, func(a, b limit.Usage) int { return a.Limit - b.Limit })
			for _, usage := range admitted {
				used += usage.Cost
				if used > usage.Limit {
					t.Fatalf("seed %d: %d was admitted under limits of at most %d", seed, used, usage.Limit)
				}
			}
			if rest := f.spend(t, highest-used+8, shared(highest, 1)); len(rest) != highest-used {
				t.Fatalf("seed %d: at a use of %d, %d more were admitted under a limit of %d", seed, used, len(rest), highest)
			}
		})
	}
}
