package dynamo

import (
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// Attributes that mean the same on every item.
const (
	AttrPK      = "pk"
	AttrSK      = "sk"
	AttrTTL     = "ttl" // Unix seconds after which DynamoDB may remove the item
	AttrVersion = "v"   // the item's format version
)

// onlyItem is stored for an empty SK.
const onlyItem = "-"

// Key addresses an item. An empty SK stands for the only item of its partition.
type Key struct{ PK, SK string }

func (k Key) item() Item {
	sk := k.SK
	if sk == "" {
		sk = onlyItem
	}
	return Item{AttrPK: attributeValue(k.PK), AttrSK: attributeValue(sk)}
}

var partEscaper = strings.NewReplacer("%", "%25", "#", "%23")

// Join makes one key of several parts, such that different parts never give the same key.
func Join(parts ...string) string {
	escaped := make([]string, len(parts))
	for i, part := range parts {
		escaped[i] = partEscaper.Replace(part)
	}
	return strings.Join(escaped, "#")
}

var lowerBase32 = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// Hash names the parts by 52 lower-case letters and digits (SHA-256). Any prefix of it is safe in a
// key or an attribute name.
func Hash(parts ...string) string {
	sum := sha256.Sum256([]byte(Join(parts...)))
	return lowerBase32.EncodeToString(sum[:])
}

// Attrs are attributes to write. A value is a string, int, int64, bool, []byte, []string (a string
// set, never empty) or time.Time (Unix milliseconds; give AttrTTL its seconds as an int64).
type Attrs map[string]any

func attributeValue(value any) types.AttributeValue {
	switch v := value.(type) {
	case string:
		return &types.AttributeValueMemberS{Value: v}
	case int:
		return &types.AttributeValueMemberN{Value: strconv.Itoa(v)}
	case int64:
		return &types.AttributeValueMemberN{Value: strconv.FormatInt(v, 10)}
	case time.Time:
		return attributeValue(v.UnixMilli())
	case bool:
		return &types.AttributeValueMemberBOOL{Value: v}
	case []byte:
		return &types.AttributeValueMemberB{Value: v}
	case []string:
		return &types.AttributeValueMemberSS{Value: v}
	default:
		panic(fmt.Sprintf("store: cannot store a %T", value))
	}
}

// Item is an item as read. Its getters give the zero value for a missing attribute or a nil item.
type Item map[string]types.AttributeValue

// Key returns where the item is stored.
func (i Item) Key() Key {
	key := Key{PK: i.String(AttrPK), SK: i.String(AttrSK)}
	if key.SK == onlyItem {
		key.SK = ""
	}
	return key
}

// String returns a string attribute.
func (i Item) String(name string) string {
	if v, ok := i[name].(*types.AttributeValueMemberS); ok {
		return v.Value
	}
	return ""
}

// Int returns a whole number attribute.
func (i Item) Int(name string) int64 {
	if v, ok := i[name].(*types.AttributeValueMemberN); ok {
		n, _ := strconv.ParseInt(v.Value, 10, 64)
		return n
	}
	return 0
}

// Time returns an attribute that was written as a time.Time.
func (i Item) Time(name string) time.Time {
	if _, ok := i[name]; !ok {
		return time.Time{}
	}
	return time.UnixMilli(i.Int(name)).UTC()
}

// Bool returns a boolean attribute.
func (i Item) Bool(name string) bool {
	v, ok := i[name].(*types.AttributeValueMemberBOOL)
	return ok && v.Value
}

// Bytes returns a binary attribute.
func (i Item) Bytes(name string) []byte {
	if v, ok := i[name].(*types.AttributeValueMemberB); ok {
		return v.Value
	}
	return nil
}

// Set returns the members of a string set, in no order.
func (i Item) Set(name string) []string {
	if v, ok := i[name].(*types.AttributeValueMemberSS); ok {
		return v.Value
	}
	return nil
}
