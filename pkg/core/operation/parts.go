package operation

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/core/queue"
	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/telemetry/activity"
	"github.com/weir/weir/pkg/wire/apierror"
)

const (
	// Every transition is billed on the whole record.
	inlineBytes = 8 << 10
	// partsKept covers the longest wait in the queue and a record's seven days, with a day to spare.
	partsKept = queue.Retention + activity.Retention + 24*time.Hour
)

// part is a request or an answer: its metadata as one line of JSON, then its body. A small one is
// in the record. A large one is in chunks, each in its own partition to spread the write.
type part struct {
	Size   int    `json:"size"` // of the body
	Chunks int    `json:"chunks,omitempty"`
	Name   string `json:"name,omitempty"` // of the chunks
	// Excerpt says that only the start of the body was kept.
	Excerpt bool `json:"excerpt,omitempty"`
	Inline  int  `json:"inline,omitempty"` // the length of inline, in a packed record

	inline []byte
}

// parts are in their stored order.
func (r *Record) parts() []*part { return []*part{&r.Sent, &r.Shown, &r.Answer, &r.Late} }

func (p part) empty() bool { return p.Chunks == 0 && len(p.inline) == 0 }

func pack(metadata any, body []byte) []byte {
	line, _ := json.Marshal(metadata) // strings and headers always encode
	return slices.Concat(line, []byte("\n"), body)
}

// excerpt keeps what fits in the record, for the operator's eyes. The metadata must be small.
func excerpt(metadata any, body []byte) part {
	start := body[:min(len(body), inlineBytes)]
	return part{Size: len(body), Excerpt: len(start) < len(body), inline: pack(metadata, start)}
}

// keep stores all of it. The record that names the part must be written after it.
func (e *Engine) keep(ctx context.Context, metadata any, body []byte, expires time.Time) (part, error) {
	data := pack(metadata, body)
	if len(data) <= inlineBytes {
		return part{Size: len(body), inline: data}, nil
	}
	p, err := e.storeChunks(ctx, data, expires)
	p.Size = len(body)
	return p, err
}

// unpack reads one of the record's parts, which what names. Its error is an apierror.Unreadable
// where the part is lost for good.
func (e *Engine) unpack(ctx context.Context, r *Record, what string, p part, metadata any) (body []byte, err error) {
	data := p.inline
	if p.Chunks > 0 {
		data, err = e.readChunks(ctx, p)
	}
	if errors.Is(err, errChunkLost) {
		return nil, partLost(r, what, err)
	}
	if err != nil {
		return nil, err
	}
	line, body, _ := bytes.Cut(data, []byte("\n"))
	if err := json.Unmarshal(line, metadata); err != nil {
		return nil, partLost(r, what, err)
	}
	return body, nil
}

func partLost(r *Record, what string, cause error) error {
	lost := apierror.New(apierror.Unreadable, "The status of task %s is %s, but part of its stored %s is lost, "+
		"and asking again will not bring it back. Nothing was sent again.", r.ID, r.State.InWords(), what)
	lost.TaskID = r.ID
	lost.Cause = cause
	return lost
}

// prolong moves the expiry of what a record keeps in other items.
func (e *Engine) prolong(ctx context.Context, r *Record, expires time.Time) error {
	var keys []dynamo.Key
	if r.Fingerprint != "" {
		keys = append(keys, r.fingerprintKey())
	}
	for _, p := range r.parts() {
		for i := range p.Chunks {
			keys = append(keys, p.chunk(i))
		}
	}
	change := dynamo.Change{Set: dynamo.Attrs{dynamo.AttrTTL: expires.Unix()}, If: dynamo.Present(dynamo.AttrPK)}
	var writes errgroup.Group
	for _, key := range keys {
		writes.Go(func() error {
			_, err := e.table.Update(ctx, key, change)
			if errors.Is(err, dynamo.ErrCondition) {
				return nil
			}
			return err
		})
	}
	return writes.Wait()
}
