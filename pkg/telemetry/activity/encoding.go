package activity

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/weir/weir/pkg/platform/dynamo"
)

const (
	sortTimeLayout = "20060102T150405.000000Z"
	// longExpired makes 0.1.0 pass over an entry of today's, after a rollback.
	longExpired = `"expires":"2001-01-01T00:00:00Z"`
)

// SortKey orders entries by time.
func (e Entry) SortKey() string { return e.Time.UTC().Format(sortTimeLayout) + e.ID }

// columns are the fields in their stored order. An entry is stored as an array, to leave room in its
// record's first KB. Its time and id are in its SortKey.
func (e *Entry) columns(expires *int64) []any {
	return []any{
		&e.Site, &e.Outcome, &e.Operation, &e.User, &e.Client, &e.IP, &e.Action, &e.Detail, &e.CorrelationID,
		&e.Budget, expires,
	}
}

func (e Entry) encode() string {
	var expires int64
	if !e.Expires.IsZero() {
		expires = e.Expires.UnixMilli()
	}
	columns, _ := json.Marshal(e.columns(&expires)) // strings and numbers always encode
	return `{` + longExpired + `,"columns":` + string(columns) + `}`
}

func decode(item dynamo.Item) (Entry, error) {
	var stored struct {
		Entry                   // storage format 1 has these fields, and no columns
		Columns json.RawMessage `json:"columns"`
	}
	err := json.Unmarshal([]byte(item.String(dynamo.AttrEntry)), &stored)
	if err != nil || stored.Columns == nil {
		return stored.Entry, err
	}
	var e Entry
	var expires int64
	columns := e.columns(&expires)
	if err := json.Unmarshal(stored.Columns, &columns); err != nil {
		return Entry{}, err
	}
	if expires != 0 {
		e.Expires = time.UnixMilli(expires).UTC()
	}
	at, id, _ := strings.Cut(item.String(dynamo.AttrAt), "Z")
	e.ID = id
	e.Time, err = time.Parse(sortTimeLayout, at+"Z")
	return e, err
}
