//go:build soak

package soak

import (
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// dynamoJSON reads and writes the SDK's inputs and outputs as they travel.
var dynamoJSON = json.JoinOptions(
	json.OmitZeroStructFields(true),
	json.WithMarshalers(json.MarshalToFunc(writeAttribute)),
	json.WithUnmarshalers(json.UnmarshalFromFunc(readAttribute)),
)

// wireAttribute has one of the types that Weir stores.
type wireAttribute struct {
	S, N *string
	B    *[]byte
	BOOL *bool
	SS   *[]string
}

func writeAttribute(encoder *jsontext.Encoder, value types.AttributeValue) error {
	var wire wireAttribute
	switch v := value.(type) {
	case *types.AttributeValueMemberS:
		wire.S = &v.Value
	case *types.AttributeValueMemberN:
		wire.N = &v.Value
	case *types.AttributeValueMemberB:
		wire.B = &v.Value
	case *types.AttributeValueMemberBOOL:
		wire.BOOL = &v.Value
	case *types.AttributeValueMemberSS:
		wire.SS = &v.Value
	default:
		return fmt.Errorf("an attribute of type %T", value)
	}
	return json.MarshalEncode(encoder, wire)
}

func readAttribute(decoder *jsontext.Decoder, value *types.AttributeValue) error {
	var wire wireAttribute
	if err := json.UnmarshalDecode(decoder, &wire, json.RejectUnknownMembers(true)); err != nil {
		return err
	}
	switch {
	case wire.S != nil:
		*value = &types.AttributeValueMemberS{Value: *wire.S}
	case wire.N != nil:
		*value = &types.AttributeValueMemberN{Value: *wire.N}
	case wire.B != nil:
		*value = &types.AttributeValueMemberB{Value: *wire.B}
	case wire.BOOL != nil:
		*value = &types.AttributeValueMemberBOOL{Value: *wire.BOOL}
	case wire.SS != nil:
		*value = &types.AttributeValueMemberSS{Value: *wire.SS}
	}
	return nil
}
