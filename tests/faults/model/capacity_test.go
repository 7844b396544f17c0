package model_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/tests/faults/model"
)

func TestAKeyTakesItsUnitsInAnySecond(t *testing.T) {
	one := dynamo.Key{PK: "one"}
	listed := func(entry string) dynamo.Attrs {
		return dynamo.Attrs{string(dynamo.BySite): "main", dynamo.AttrAt: "noon", dynamo.AttrEntry: entry}
	}
	for name, c := range map[string]struct {
		taken int
		call  func(table *dynamo.Table, n int) error
	}{
		"writes": {1000, func(table *dynamo.Table, _ int) error { return table.Put(t.Context(), one, nil, nil) }},
		"writes of 4 KiB": {250, func(table *dynamo.Table, _ int) error {
			return table.Put(t.Context(), one, dynamo.Attrs{"text": strings.Repeat("x", 4000)}, nil)
		}},
		"writes to the items of one partition": {1000, func(table *dynamo.Table, n int) error {
			return table.Put(t.Context(), dynamo.Key{PK: "one", SK: fmt.Sprint(n)}, nil, nil)
		}},
		"failed conditions": {1000, func(table *dynamo.Table, _ int) error {
			return table.Put(t.Context(), one, nil, dynamo.Present("never"))
		}},
		"new items under one key of an index": {1000, func(table *dynamo.Table, n int) error {
			return table.Put(t.Context(), dynamo.Key{PK: fmt.Sprint(n)}, listed("same"), nil)
		}},
		"changed entries of an index": {1000, func(table *dynamo.Table, n int) error {
			return table.Put(t.Context(), dynamo.Key{PK: fmt.Sprint(n % 4)}, listed(fmt.Sprint(n)), nil)
		}},
		"writes to four keys that leave the index as it is": {4000, func(table *dynamo.Table, n int) error {
			return table.Put(t.Context(), dynamo.Key{PK: fmt.Sprint(n % 4)}, listed("same"), nil)
		}},
		"reads": {3000, func(table *dynamo.Table, _ int) error {
			_, err := table.Get(t.Context(), one)
			return err
		}},
	} {
		synctest.Test(t, func(t *testing.T) {
			table := dynamo.New(&model.Table{Capacity: &model.Capacity{}}, "t")
			taken := 0
			for taken < 5000 && !dynamo.IsThrottled(c.call(table, taken)) {
				taken++
			}
			if taken != c.taken {
				t.Errorf("%s: %d were taken, want %d", name, taken, c.taken)
			}
			for _, wait := range []time.Duration{999 * time.Millisecond, time.Millisecond} {
				time.Sleep(wait)
				if throttled := dynamo.IsThrottled(c.call(table, taken)); throttled != (wait > time.Millisecond) {
					t.Errorf("%s: after a further %s, throttled is %t", name, wait, throttled)
				}
			}
		})
	}
}
