package model_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	mathrand "math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/tooling/local"
	"github.com/weir/weir/tests/faults/model"
	"github.com/weir/weir/tests/harness"
)

func TestTheTableAgreesWithTheEmulator(t *testing.T) {
	cfg, stack := local.AWSConfig(harness.Endpoint()), "t"+strings.ToLower(rand.Text()[:12])
	_, err := local.Provision(t.Context(), cfg, stack)
	harness.Must(t, err)
	emulated, modelled := dynamo.New(dynamodb.NewFromConfig(cfg), stack), dynamo.New(&model.Table{}, stack)

	d := dice{mathrand.New(mathrand.NewPCG(1, 1))}
	refused := 0
	const steps = 600
	for step := range steps {
		call := d.call(t)
		want, got := call(emulated), call(modelled)
		if got != want {
			t.Fatalf("step %d: the model says\n%s\nand the emulator\n%s", step, got, want)
		}
		if strings.Contains(got, dynamo.ErrCondition.Error()) {
			refused++
		}
	}
	if refused < steps/10 || refused > steps/2 {
		t.Errorf("%d of %d calls failed their condition, so one side is hardly compared", refused, steps)
	}
}

type dice struct{ *mathrand.Rand }

func (d dice) word() string { return fmt.Sprint("w", d.IntN(3)) }

func (d dice) condition(depth int) dynamo.Condition {
	conditions := []dynamo.Condition{
		dynamo.Absent("text"), dynamo.Present("count"), dynamo.Equal("text", d.word()), dynamo.AtMost("count", d.IntN(12)),
		dynamo.Above("count", d.IntN(12)), dynamo.Contains("members", d.word()), dynamo.Fewer("members", 1+d.IntN(2)),
	}
	switch {
	case depth == 0 || d.IntN(3) == 0:
		return conditions[d.IntN(len(conditions))]
	case d.IntN(3) == 0:
		return dynamo.And(d.condition(depth-1), d.condition(depth-1))
	default:
		return dynamo.Or(d.condition(depth-1), d.condition(depth-1))
	}
}

// call returns a random call, which describes its own result.
func (d dice) call(t *testing.T) func(*dynamo.Table) string {
	ctx, key, condition := t.Context(), dynamo.Key{PK: "p", SK: d.word()}, d.condition(2)
	attrs := dynamo.Attrs{"text": d.word(), "count": d.IntN(12), string(dynamo.BySite): "site", dynamo.AttrAt: key.SK, dynamo.AttrEntry: d.word()}
	change := []dynamo.Change{
		{Set: dynamo.Attrs{"text": d.word()}, Add: dynamo.Attrs{"count": 1 + d.IntN(3), "members": []string{d.word()}}},
		{Add: dynamo.Attrs{"members": []string{d.word()}}, Remove: []string{"text"}},
		{Delete: dynamo.Attrs{"members": []string{d.word()}}, Remove: []string{string(dynamo.BySite)}},
		{Default: dynamo.Attrs{"count": d.IntN(12)}, Set: dynamo.Attrs{"text": d.word()}},
	}[d.IntN(4)]
	change.If = condition
	query := dynamo.Query{Partition: "p", Descending: d.IntN(2) == 0, Limit: d.IntN(3)}
	if d.IntN(2) == 0 {
		query.Index, query.Partition = dynamo.BySite, "site"
	}
	for _, bound := range []*string{&query.From, &query.To, &query.After} {
		if d.IntN(3) == 0 {
			*bound = d.word()
		}
	}
	kind := d.IntN(8)
	return func(table *dynamo.Table) string {
		var err error
		switch kind {
		case 0:
			err = table.Put(ctx, key, attrs, condition)
		case 1:
			err = table.Delete(ctx, key, condition)
		case 2, 3:
			items, err := table.Query(ctx, query)
			described := fmt.Sprintf("%+v %v", query, err)
			for _, item := range items {
				described += " " + item.String(dynamo.AttrSK) + "=" + item.String(dynamo.AttrEntry)
			}
			return described
		default:
			var item dynamo.Item
			if item, err = table.Update(ctx, key, change); err == nil {
				return describe(item)
			}
		}
		item, readErr := table.Get(ctx, key)
		return fmt.Sprint(describe(item), err, readErr)
	}
}

func describe(item dynamo.Item) (text string) {
	for _, name := range slices.Sorted(maps.Keys(item)) {
		text += fmt.Sprintf("%s=%s/%d/%v ", name, item.String(name), item.Int(name), slices.Sorted(slices.Values(item.Set(name))))
	}
	return text
}

func TestTheTableRejectsWhatDynamoDBWould(t *testing.T) {
	table, key := dynamo.New(&model.Table{}, "t"), dynamo.Key{PK: "p"}
	many := make([]string, 700)
	for i := range many {
		many[i] = fmt.Sprint("a", i)
	}
	for name, change := range map[string]dynamo.Change{
		"an item over 400 KB":     {Set: dynamo.Attrs{"data": make([]byte, 400<<10)}},
		"an empty set":            {Add: dynamo.Attrs{"members": []string{}}},
		"an attribute twice":      {Set: dynamo.Attrs{"a": 1}, Remove: []string{"a"}},
		"an empty index key":      {Set: dynamo.Attrs{dynamo.AttrAt: ""}},
		"an expression over 4 KB": {Remove: many},
		"no change":               {},
	} {
		if _, err := table.Update(t.Context(), key, change); !errors.Is(err, model.ErrInvalid) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAnIndexLags(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table := dynamo.New(&model.Table{IndexLag: func() time.Duration { return time.Second }}, "t")
		harness.Must(t, table.Put(t.Context(), dynamo.Key{PK: "p"}, dynamo.Attrs{string(dynamo.BySite): "site", dynamo.AttrAt: "1"}, nil))
		for want := range 2 {
			items, err := table.Query(t.Context(), dynamo.Query{Index: dynamo.BySite, Partition: "site"})
			if harness.Must(t, err); len(items) != want {
				t.Errorf("%d items after %d s", len(items), want)
			}
			time.Sleep(time.Second)
		}
	})
}
