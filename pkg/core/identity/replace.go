package identity

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/weir/weir/pkg/platform/dynamo"
)

const (
	// successorKept outlasts a queued task, whose message is kept for 14 days.
	successorKept = 15 * 24 * time.Hour
	// maxReplacements is how often a client can be connected again while one of its tasks waits.
	maxReplacements = 16
)

// successorKey is where a replaced grant names the one that its tasks now depend on.
func successorKey(site, id string) dynamo.Key {
	return dynamo.Key{PK: dynamo.Join("replaced", site, id)}
}

// narrowEarlier takes from a client's earlier grants what its person has just withheld, for every resource.
// That must not wait for the new code to be exchanged, which is up to the client.
func (s *Store) narrowEarlier(ctx context.Context, latest *Grant) error {
	return s.eachEarlier(ctx, latest, nil, func(earlier *grantRecord) error {
		left := Intersect(earlier.Scopes, latest.Scopes)
		if len(left) == len(earlier.Scopes) {
			return nil
		}
		earlier.Scopes = left
		return s.saveGrant(ctx, earlier)
	})
}

// replaceEarlier ends a client's earlier grants, and hands their tasks to the latest.
func (s *Store) replaceEarlier(ctx context.Context, latest *Grant, listed []*grantRecord) error {
	return s.eachEarlier(ctx, latest, listed, func(earlier *grantRecord) error {
		if !earlier.redeemed() || earlier.Resource != latest.Resource {
			return nil
		}
		successor := successorKey(earlier.Site, earlier.ID)
		err := s.table.Put(ctx, successor, dynamo.Attrs{
			dynamo.AttrVersion: 1, dynamo.AttrTTL: s.now().Add(successorKept).Unix(),
			"by": latest.ID, "scopes": JoinRights(earlier.Scopes),
		}, nil)
		if err != nil {
			return err
		}
		err = s.table.Delete(ctx, grantKey(earlier.Site, earlier.ID), dynamo.Equal(attrRevision, earlier.revision))
		if errors.Is(err, dynamo.ErrCondition) { // it may have been revoked, and its tasks with it
			return cmp.Or(s.table.Delete(ctx, successor, nil), err)
		}
		return err
	})
}

// eachEarlier changes the user's other grants to the same client, afresh whenever another change came
// between. listed spares it the first reading of them, unless it is nil.
func (s *Store) eachEarlier(
	ctx context.Context, latest *Grant, listed []*grantRecord, change func(*grantRecord) error,
) error {
	for range maxTokens {
		var err error
		if listed == nil {
			listed, err = s.grantsBeside(ctx, latest.Site, latest.ID)
		}
		for _, record := range listed {
			if err == nil && record.Client == latest.Client && record.ID != latest.ID {
				err = change(record)
			}
		}
		if !errors.Is(err, dynamo.ErrCondition) {
			return err
		}
		listed = nil
	}
	return errGrantContended
}

// grantInForce returns the grant with that id or the one that has replaced it, with no scope that any
// between them lacked. The user is nil if it is gone.
func (s *Store) grantInForce(ctx context.Context, site, id string) (*grantRecord, *User, error) {
	scopes := Scopes
	for range maxReplacements + 1 {
		record, user, err := s.loadGrant(ctx, site, id)
		if err != nil {
			return nil, nil, err
		}
		if record != nil {
			record.Scopes = Intersect(scopes, record.Scopes)
			return record, user, nil
		}
		successor, err := s.table.Get(ctx, successorKey(site, id))
		if s.gone(successor) {
			return nil, nil, err
		}
		id = successor.String("by")
		scopes = Intersect(scopes, SplitRights(successor.String("scopes")))
	}
	return nil, nil, nil
}
