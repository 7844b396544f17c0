package requestlog

import (
	"sync"
	"time"

	"github.com/weir/weir/pkg/telemetry/metrics"
)

// The metrics of an admitted request are longer than the rest of its line, so a busy instance reports
// several requests at once. Nothing runs between requests, so the count bounds what can be late or lost.
const (
	admissionsPerReport = 20
	admissionsInterval  = 30 * time.Second
)

// admissions holds the metrics of admitted requests that no line has carried yet.
type admissions struct {
	mu       sync.Mutex
	waiting  []metrics.Value
	reported time.Time
}

// report returns the metrics that a request's line carries. Those that tell of trouble never wait,
// and take the others along.
func (a *admissions) report(now time.Time, admitted, trouble metrics.Value) []metrics.Value {
	a.mu.Lock()
	defer a.mu.Unlock()
	if admitted != nil {
		a.waiting = append(a.waiting, admitted)
	}
	due := len(a.waiting) >= admissionsPerReport || now.Sub(a.reported).Abs() >= admissionsInterval
	if !due && trouble == nil {
		return nil
	}
	values := a.waiting
	a.waiting = nil
	a.reported = now
	return append(values, trouble)
}
