package model

import (
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/weir/weir/pkg/platform/dynamo"
)

// update changes the item, but none of the values in it: earlier readers still hold those.
func (e *expressions) update(text string, item dynamo.Item) {
	e.begin(text)
	touched := []string{dynamo.AttrPK, dynamo.AttrSK}
	for len(e.tokens) > 0 {
		action := e.next()
		for more := true; more; more = e.accept(",") {
			name := e.name()
			if slices.Contains(touched, name) {
				e.reject("%q is a key, or is changed twice", name)
			}
			touched = append(touched, name)
			if item[name] = e.changed(action, item[name], item); item[name] == nil {
				delete(item, name)
			}
		}
	}
}

func (e *expressions) changed(action string, old types.AttributeValue, item dynamo.Item) types.AttributeValue {
	switch action {
	case "REMOVE":
		return nil
	case "SET":
		e.expect("=")
		return e.assigned(item)
	}
	operand := e.value()
	count, counts := operand.(*types.AttributeValueMemberN)
	members, isSet := operand.(*types.AttributeValueMemberSS)
	oldCount, counted := old.(*types.AttributeValueMemberN)
	oldMembers, wasSet := old.(*types.AttributeValueMemberSS)
	switch {
	case action == "ADD" && old == nil && (counts || isSet):
		return operand
	case action == "ADD" && counts && counted:
		return number(whole(oldCount) + whole(count))
	case action == "DELETE" && isSet && old == nil:
		return nil
	case (action == "ADD" || action == "DELETE") && isSet && wasSet:
		set := slices.DeleteFunc(slices.Clone(oldMembers.Value), func(m string) bool {
			return slices.Contains(members.Value, m)
		})
		if action == "ADD" {
			set = append(set, members.Value...)
		}
		if len(set) == 0 {
			return nil
		}
		return &types.AttributeValueMemberSS{Value: set}
	default:
		e.reject("%s of a %T on a %T", action, operand, old)
		return old
	}
}

// assigned is the right side of a SET.
func (e *expressions) assigned(item dynamo.Item) types.AttributeValue {
	if !e.accept("if_not_exists") {
		return e.value()
	}
	e.expect("(")
	present := item[e.name()]
	e.expect(",")
	otherwise := e.value()
	e.expect(")")
	if present != nil {
		return present
	}
	return otherwise
}

func validSet(value types.AttributeValue) error {
	set, ok := value.(*types.AttributeValueMemberSS)
	if ok && (len(set.Value) == 0 || len(slices.Compact(slices.Sorted(slices.Values(set.Value)))) != len(set.Value)) {
		return invalid("a set is empty or repeats a member")
	}
	return nil
}
