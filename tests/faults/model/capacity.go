package model

import (
	"reflect"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/weir/weir/pkg/platform/dynamo"
)

// What one partition key takes in a second, in the table or in an index.
const (
	WriteUnitsPerKey = 1000
	ReadUnitsPerKey  = 3000

	writeUnitBytes = 1 << 10
	readUnitBytes  = 4 << 10
)

// Capacity throttles a call that would take a key past its units within any one second. It allows no
// burst. A failed condition is billed, and an index's key that is full throttles the table's write.
type Capacity struct {
	// SplitByItem names the table's partition keys that DynamoDB has already split for their load, which
	// it does by sort key, within minutes. Each of their items has the units of a key.
	SplitByItem func(partition string) bool
	// Throttled counts the calls that each key has turned away.
	Throttled map[Meter]int

	meters map[Meter]*lastSecond
}

// Meter is the reads or the writes of one key.
type Meter struct {
	Index dynamo.Index // empty for the table
	Key   string
	Reads bool
}

type lastSecond struct {
	bills      []bill
	used, peak float64
}

type bill struct {
	at    time.Time
	units float64
}

type demand struct {
	Meter
	units float64
}

// Peaks returns the most units that each key has taken within a second.
func (c *Capacity) Peaks() map[Meter]float64 {
	peaks := map[Meter]float64{}
	for meter, second := range c.meters {
		peaks[meter] = second.peak
	}
	return peaks
}

// take bills all of the demands, or none.
func (c *Capacity) take(demands ...demand) error {
	if c.meters == nil {
		c.meters = map[Meter]*lastSecond{}
		c.Throttled = map[Meter]int{}
	}
	now := time.Now()
	for _, d := range demands {
		most := float64(WriteUnitsPerKey)
		if d.Reads {
			most = ReadUnitsPerKey
		}
		if c.until(now, d.Meter).used+d.units > most {
			c.Throttled[d.Meter]++
			return &types.ProvisionedThroughputExceededException{}
		}
	}
	for _, d := range demands {
		second := c.meters[d.Meter]
		second.bills = append(second.bills, bill{now, d.units})
		second.used += d.units
		second.peak = max(second.peak, second.used)
	}
	return nil
}

func (c *Capacity) until(now time.Time, meter Meter) *lastSecond {
	second := c.meters[meter]
	if second == nil {
		second = &lastSecond{}
		c.meters[meter] = second
	}
	for len(second.bills) > 0 && now.Sub(second.bills[0].at) >= time.Second {
		second.used -= second.bills[0].units
		second.bills = second.bills[1:]
	}
	return second
}

func units(bytes, perUnit int) float64 { return float64(max((bytes+perUnit-1)/perUnit, 1)) }

func (c *Capacity) nameOf(key dynamo.Key) string {
	if c.SplitByItem != nil && c.SplitByItem(key.PK) {
		return key.PK + " " + key.SK
	}
	return key.PK
}

func (c *Capacity) get(key dynamo.Key, item dynamo.Item) error {
	if c == nil {
		return nil
	}
	return c.take(demand{Meter{Key: c.nameOf(key), Reads: true}, units(Size(item), readUnitBytes)})
}

func (c *Capacity) query(index dynamo.Index, partition string, items []map[string]types.AttributeValue) error {
	if c == nil {
		return nil
	}
	bytes := 0
	for _, item := range items {
		bytes += Size(item)
	}
	read := demand{Meter{Index: index, Key: partition, Reads: true}, units(bytes, readUnitBytes)}
	if index != "" {
		read.units /= 2 // eventually consistent
	}
	return c.take(read)
}

// write bills the larger of the two items, and each entry of an index that is added, changed or removed.
func (c *Capacity) write(key dynamo.Key, before, after dynamo.Item) error {
	if c == nil {
		return nil
	}
	demands := []demand{{Meter{Key: c.nameOf(key)}, units(max(Size(before), Size(after)), writeUnitBytes)}}
	for _, index := range dynamo.Indexes {
		name := string(index)
		old, fresh := entryIn(name, before), entryIn(name, after)
		writeOf := func(entry dynamo.Item) demand {
			return demand{Meter{Index: index, Key: entry.String(name)}, units(Size(entry), writeUnitBytes)}
		}
		moved := old.String(name) != fresh.String(name) || old.String(dynamo.AttrAt) != fresh.String(dynamo.AttrAt)
		if old != nil && moved {
			demands = append(demands, writeOf(old))
		}
		if fresh != nil && !reflect.DeepEqual(old, fresh) {
			demands = append(demands, writeOf(fresh))
		}
	}
	return c.take(demands...)
}

// entryIn returns what an index holds of an item, or nil.
func entryIn(index string, item dynamo.Item) dynamo.Item {
	if item[index] == nil || item[dynamo.AttrAt] == nil {
		return nil
	}
	return project(item, index, dynamo.AttrAt, dynamo.AttrEntry)
}
