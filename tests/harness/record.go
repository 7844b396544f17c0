package harness

import (
	"encoding/json"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/weir/weir/pkg/core/operation"
	"github.com/weir/weir/pkg/platform/dynamo"
)

// Stores reports whether the call writes an operation's record in that state.
func (c Call) Stores(state operation.State) bool {
	var put struct {
		Item struct {
			V      struct{ N string }
			Record struct {
				S string
				B []byte
			}
		}
	}
	if c.Operation != "PutItem" || json.Unmarshal([]byte(c.Body), &put) != nil {
		return false
	}
	item := dynamo.Item{
		dynamo.AttrVersion: &types.AttributeValueMemberN{Value: put.Item.V.N},
		"record":           &types.AttributeValueMemberB{Value: put.Item.Record.B},
	}
	if put.Item.Record.S != "" {
		item["record"] = &types.AttributeValueMemberS{Value: put.Item.Record.S}
	}
	record, err := operation.Decode(item)
	return err == nil && record.State == state
}
