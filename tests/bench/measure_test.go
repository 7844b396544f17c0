//go:build bench

package bench

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/tests/bench/meter"
)

// sample is one request: its time at the runtime API, and the function's processor time.
type sample struct{ took, cpu time.Duration }

// probe makes one request. What it does before and after is not timed, and goes around the meter.
type probe func() sample

type result struct {
	samples []sample
	cost    meter.Tally // of one request
}

// sized returns the first number, or the second in the short form.
func sized(full, short int) int {
	if testing.Short() {
		return short
	}
	return full
}

// bill returns the cost of the cheapest of a few requests: the one on which no re-read of the
// credential and the settings fell due, and no busy processor delayed a call.
func (s *stack) bill(p probe, tries int) meter.Tally {
	tallies := make([]meter.Tally, tries)
	for i := range tallies {
		tallies[i] = s.meter.Bill(time.Duration(sized(40, 80))*time.Millisecond, func() { p() })
	}
	return slices.MinFunc(tallies, func(a, b meter.Tally) int { return cmp.Or(a.Calls-b.Calls, a.RoundTrips-b.RoundTrips) })
}

func (s *stack) time(p probe, n int) (samples []sample) {
	s.meter.Time(func() {
		for range n {
			samples = append(samples, p())
		}
	})
	return samples
}

// measure times n requests to a warm function, and makes three more to warm it and for the bill.
func (s *stack) measure(p probe, n int) result {
	p()
	return result{s.time(p, sized(n, 1)), s.bill(p, 2)}
}

func percentile[T any, V cmp.Ordered](values []T, percent int, of func(T) V) V {
	sorted := slices.SortedFunc(slices.Values(values), func(a, b T) int { return cmp.Compare(of(a), of(b)) })
	return of(sorted[(len(sorted)-1)*percent/100])
}

func (r result) took(percent int) float64 {
	return milliseconds(percentile(r.samples, percent, func(s sample) time.Duration { return s.took }))
}

func (r result) mean() float64 {
	var total time.Duration
	for _, s := range r.samples {
		total += s.took
	}
	return milliseconds(total) / float64(len(r.samples))
}

func (r result) cpu() float64 {
	return milliseconds(percentile(r.samples, 50, func(s sample) time.Duration { return s.cpu }))
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

var costColumns = []string{"calls", "item writes", "round trips", "write units", "read units"}

func (r result) costCells() []any {
	return []any{r.cost.Calls, r.cost.Writes, r.cost.RoundTrips, fmt.Sprint(r.cost.Write), fmt.Sprint(r.cost.Read)}
}

// heading starts a Markdown table.
func heading(title string, columns ...string) {
	fmt.Printf("\n### %s\n\n| %s |\n|---|%s\n", title, strings.Join(columns, " | "), strings.Repeat("--:|", len(columns)-1))
}

func row(cells ...any) {
	for _, cell := range cells {
		if number, ok := cell.(float64); ok {
			cell = figure(number)
		}
		fmt.Print("| ", cell, " ")
	}
	fmt.Println("|")
}

func figure(number float64) string {
	switch {
	case number < 10:
		return fmt.Sprintf("%.2f", number)
	case number < 100:
		return fmt.Sprintf("%.1f", number)
	default:
		return fmt.Sprintf("%.0f", number)
	}
}

// timings starts a table of requests, and returns what measures and adds one.
func timings(title string) func(s *stack, name string, n int, p probe) result {
	heading(title, append([]string{"request", "p50 ms", "p90 ms", "CPU ms"}, costColumns...)...)
	return func(s *stack, name string, n int, p probe) result {
		r := s.measure(p, n)
		row(append([]any{name, r.took(50), r.took(90), r.cpu()}, r.costCells()...)...)
		return r
	}
}
