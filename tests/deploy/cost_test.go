package deploy_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/weir/weir"
	"github.com/weir/weir/tests/bench/price"
)

// BenchmarkCost prices a million requests of each kind. Run it with -benchtime 60x.
func BenchmarkCost(b *testing.B) {
	for _, kind := range price.Kinds() {
		b.Run(kind.Name, func(b *testing.B) {
			bill := kind.Measure(b, b.N)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(bill.Write, "write-units")
			b.ReportMetric(bill.Read, "read-units")
			b.ReportMetric(bill.LogBytes, "log-bytes")
			b.ReportMetric(bill.Storage(), "$storage/M")
			b.ReportMetric(bill.Total(), "$/M")
		})
	}
}

func TestTheBenchmarksAssumeTheTemplatesMemory(t *testing.T) {
	for _, line := range []string{
		"MemorySize: !Ref MemoryMB", fmt.Sprintf("Default: %d\n", price.MemoryMB), "GOMEMLIMIT: " + price.MemoryLimit,
	} {
		if !bytes.Contains(weir.Template, []byte(line)) {
			t.Errorf("the template lacks %q", line)
		}
	}
}
