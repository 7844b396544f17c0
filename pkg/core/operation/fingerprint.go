package operation

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/platform/dynamo"
)

// A fingerprint's item lists one account's identical tool writes, an attribute each. A write adds
// itself and sees who came before; their records say whether they still hold it. Of two at once,
// DynamoDB's order decides: the first does not see the second.
const (
	listedPrefix     = "op_"
	fingerprintWidth = 32
	// maxDropped keeps an expression within DynamoDB's 4 KB.
	maxDropped = 200
)

// endedWrite lets an instance drop its own last write from a list without reading it again.
type endedWrite struct {
	id    string
	until time.Time // it holds identical writes
}

func (t Terms) fingerprintKey() dynamo.Key {
	return dynamo.Key{PK: "same#" + dynamo.Hash(t.Caller.Site, t.Caller.Account, t.Fingerprint)[:fingerprintWidth]}
}

func (e *Engine) rememberEnded(r *Record) {
	if r.Fingerprint != "" && !r.Open() {
		e.lastEnded.Add(r.fingerprintKey().PK, endedWrite{r.ID, r.holdsDuplicatesUntil()})
	}
}

// addToFingerprint lists the operation, with the end of its lease, and returns the whole list.
func (e *Engine) addToFingerprint(ctx context.Context, r *Record) (dynamo.Item, error) {
	key := r.fingerprintKey()
	change := dynamo.Change{Set: dynamo.Attrs{
		dynamo.AttrVersion:  fingerprintFormat,
		dynamo.AttrTTL:      r.PartsExpire.Unix(),
		listedPrefix + r.ID: r.Created.Add(timing.Lease),
	}}
	last, known := e.lastEnded.Get(key.PK)
	if known && last.id != r.ID && !e.now().Before(last.until) {
		change.Remove = []string{listedPrefix + last.id}
	}
	return e.table.Update(ctx, key, change)
}

func (e *Engine) dropFromFingerprint(ctx context.Context, terms Terms, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	change := dynamo.Change{If: dynamo.Present(dynamo.AttrPK)}
	for _, id := range ids[:min(len(ids), maxDropped)] {
		change.Remove = append(change.Remove, listedPrefix+id)
	}
	_, err := e.table.Update(ctx, terms.fingerprintKey(), change)
	if errors.Is(err, dynamo.ErrCondition) {
		return nil
	}
	return err
}

// leasesIn returns the ids in the lists, each with the end of its lease.
func leasesIn(lists ...dynamo.Item) map[string]time.Time {
	leases := map[string]time.Time{}
	for _, list := range lists {
		for attr := range list {
			if id, ok := strings.CutPrefix(attr, listedPrefix); ok {
				leases[id] = list.Time(attr)
			}
		}
	}
	return leases
}
