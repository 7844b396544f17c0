package operation

import (
	"encoding/json"
	"fmt"
	"maps"

	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/wire/apierror"
)

const (
	// recordFormat is the version of new records, chunks and messages. Those of formerFormat are read
	// too; see former.go.
	recordFormat      = 2
	formerFormat      = 1
	fingerprintFormat = 1

	attrRevision = "revision"
	attrRecord   = "record"
)

// formerPartAttrs hold the inline parts in format 1, in the order of Record.parts.
var formerPartAttrs = []string{"request", "arguments", "response", "late"}

func (r *Record) attrs() dynamo.Attrs {
	attrs := dynamo.Attrs{dynamo.AttrVersion: r.version, attrRevision: r.revision}
	if r.Former() {
		maps.Copy(attrs, r.formerAttrs())
	} else {
		attrs[attrRecord] = r.packed()
	}
	if expires := r.Expires(); !expires.IsZero() {
		attrs[dynamo.AttrTTL] = expires.Unix() + 1
	}
	switch {
	case r.filedByQueue():
		maps.Copy(attrs, r.queuedAttrs())
	case r.Listed():
		maps.Copy(attrs, r.entry().Attrs())
	case r.State == Running: // so that the sweeper finds it if its function dies
		maps.Copy(attrs, r.entry().OutcomeAttrs())
	}
	return attrs
}

// Decode reads a record's item. It returns nil for a missing item, and an apierror.Unreadable for one
// that it cannot use.
func Decode(item dynamo.Item) (*Record, error) {
	if item == nil || item.Bool(attrFence) {
		return nil, nil
	}
	var r *Record
	var err error
	version := item.Int(dynamo.AttrVersion)
	switch version {
	case recordFormat:
		r, err = unpackRecord(item.Bytes(attrRecord))
	case formerFormat:
		r, err = decodeFormer(item)
	default:
		return nil, apierror.NewerFormat("The record of this operation", version)
	}
	if err == nil && !validID(r.ID) {
		err = fmt.Errorf("its id is %.40q", r.ID)
	}
	if err != nil {
		return nil, apierror.Damaged("The record of this operation", err)
	}
	r.version = version
	r.revision = item.String(attrRevision)
	return r, nil
}

func (r *Record) formerAttrs() dynamo.Attrs {
	encoded, _ := json.Marshal(r) // strings, numbers and times always encode
	attrs := dynamo.Attrs{attrRecord: string(encoded)}
	for i, p := range r.parts() {
		if len(p.inline) > 0 {
			attrs[formerPartAttrs[i]] = p.inline
		}
	}
	return attrs
}

func decodeFormer(item dynamo.Item) (*Record, error) {
	r := &Record{}
	if err := json.Unmarshal([]byte(item.String(attrRecord)), r); err != nil {
		return nil, err
	}
	for i, p := range r.parts() {
		p.inline = item.Bytes(formerPartAttrs[i])
	}
	if r.Tool && r.Write {
		r.Fingerprint = r.Digest
	}
	return r, nil
}
