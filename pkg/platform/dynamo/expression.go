package dynamo

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Change is one atomic update of an item. No attribute may stand in two of its parts.
type Change struct {
	Set     Attrs
	Default Attrs // sets only what is missing
	Add     Attrs // adds to a number, or members to a set
	Delete  Attrs // takes members from a set
	Remove  []string
	If      Condition
}

// Condition is what must hold of the stored item for a write to apply.
type Condition func(*expression) string

// Absent holds when the attribute, or the whole item, is missing.
func Absent(attr string) Condition {
	return func(e *expression) string { return "attribute_not_exists(" + e.name(attr) + ")" }
}

// Present holds when the attribute is there.
func Present(attr string) Condition {
	return func(e *expression) string { return "attribute_exists(" + e.name(attr) + ")" }
}

// Equal holds when the string or number attribute has that value.
func Equal(attr string, value any) Condition { return compare(attr, "=", value) }

// AtMost holds when the attribute is there and no greater than the value.
func AtMost(attr string, value any) Condition { return compare(attr, "<=", value) }

// Above holds when the attribute is there and greater than the value.
func Above(attr string, value any) Condition { return compare(attr, ">", value) }

func compare(attr, operator string, value any) Condition {
	return func(e *expression) string { return e.name(attr) + " " + operator + " " + e.value(value) }
}

// Contains holds when the set has that member.
func Contains(attr, member string) Condition {
	return func(e *expression) string { return "contains(" + e.name(attr) + ", " + e.value(member) + ")" }
}

// Fewer holds when the set is missing or has fewer than n members.
func Fewer(attr string, n int) Condition {
	return Or(Absent(attr), func(e *expression) string { return "size(" + e.name(attr) + ") < " + e.value(n) })
}

// And holds when all of its one or more conditions do.
func And(conditions ...Condition) Condition { return joined(" AND ", conditions) }

// Or holds when any of its one or more conditions does.
func Or(conditions ...Condition) Condition { return joined(" OR ", conditions) }

func joined(operator string, conditions []Condition) Condition {
	if len(conditions) == 1 {
		return conditions[0] // DynamoDB rejects redundant parentheses
	}
	return func(e *expression) string {
		parts := make([]string, len(conditions))
		for i, condition := range conditions {
			parts[i] = condition(e)
		}
		return "(" + strings.Join(parts, operator) + ")"
	}
}

// expression hands out placeholders of one width: the embedded emulator substitutes them as text,
// so #n1 beside #n10 would corrupt both.
type expression struct {
	names  map[string]string
	values Item
}

func (e *expression) name(attr string) string {
	if e.names == nil {
		e.names = map[string]string{}
	}
	placeholder := fmt.Sprintf("#n%03d", len(e.names))
	e.names[placeholder] = attr
	return placeholder
}

func (e *expression) value(value any) string {
	if e.values == nil {
		e.values = Item{}
	}
	placeholder := fmt.Sprintf(":v%03d", len(e.values))
	e.values[placeholder] = attributeValue(value)
	return placeholder
}

func (e *expression) condition(condition Condition) *string {
	if condition == nil {
		return nil
	}
	return new(condition(e))
}

func (e *expression) update(change Change) *string {
	var clauses []string
	clause := func(keyword string, parts []string) {
		if len(parts) > 0 {
			clauses = append(clauses, keyword+" "+strings.Join(parts, ", "))
		}
	}
	pairs := func(attrs Attrs, separator string) (parts []string) {
		for _, attr := range slices.Sorted(maps.Keys(attrs)) {
			parts = append(parts, e.name(attr)+separator+e.value(attrs[attr]))
		}
		return parts
	}
	removed := make([]string, len(change.Remove))
	for i, attr := range change.Remove {
		removed[i] = e.name(attr)
	}
	set := pairs(change.Set, " = ")
	for _, attr := range slices.Sorted(maps.Keys(change.Default)) {
		name := e.name(attr)
		set = append(set, name+" = if_not_exists("+name+", "+e.value(change.Default[attr])+")")
	}
	clause("SET", set)
	clause("ADD", pairs(change.Add, " "))
	clause("DELETE", pairs(change.Delete, " "))
	clause("REMOVE", removed)
	return new(strings.Join(clauses, " "))
}
