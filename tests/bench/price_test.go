//go:build bench

package bench

import (
	"fmt"
	"math"
	"testing"

	"github.com/weir/weir/tests/bench/price"
)

func TestPrices(t *testing.T) {
	heading("Dollars for a million", "request", "write units", "read units", "log bytes", "DynamoDB and SQS", "in all")
	for _, kind := range price.Kinds() {
		bill := kind.Measure(t, 60)
		total := fmt.Sprintf("%.2f", bill.Total())
		row(kind.Name, bill.Write, bill.Read, bill.LogBytes, fmt.Sprintf("%.2f", bill.Storage()), total)
		if kind.Target > 0 {
			target := fmt.Sprintf("≤ $%.2f", kind.Target)
			toTheCent := math.Round(bill.Total()*100) / 100
			judge("a million: "+kind.Name, target, "$"+total, toTheCent <= kind.Target, toTheCent/kind.Target-1)
		}
	}
}
