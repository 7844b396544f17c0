package identity

import (
	"cmp"
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/platform/dynamo"
)

// changeGrant applies a change to the grant that the request's secret names, afresh whenever another
// change came between. Nothing is saved if the change fails, and errReplayed revokes the grant.
func (s *Store) changeGrant(
	ctx context.Context, prefix string, r TokenRequest, change func(*grantRecord, *User) error,
) error {
	id, ok := recordID(prefix, r.Site, r.Secret)
	if !ok {
		return errUnknownGrant
	}
	for range maxTokens {
		record, user, err := s.loadForChange(ctx, prefix, id, r)
		if err != nil {
			return err
		}
		refusal := change(record, user)
		if errors.Is(refusal, errReplayed) {
			return cmp.Or(s.table.Delete(ctx, grantKey(r.Site, id), nil), refusal)
		}
		if refusal != nil {
			return refusal
		}
		if err := s.saveGrant(ctx, record); !errors.Is(err, dynamo.ErrCondition) {
			return err
		}
	}
	return errGrantContended
}

// loadForChange reads in one round trip the grant, its user, and for a code the grants that it may replace.
func (s *Store) loadForChange(ctx context.Context, prefix, id string, r TokenRequest) (*grantRecord, *User, error) {
	var beside []*grantRecord
	var reads errgroup.Group
	if prefix == prefixCode {
		reads.Go(func() (err error) {
			beside, err = s.grantsBeside(ctx, r.Site, id)
			return err
		})
	}
	if r.Authenticated != nil {
		reads.Go(r.Authenticated)
	}
	record, user, err := s.loadGrant(ctx, r.Site, id)
	if err := cmp.Or(reads.Wait(), err); err != nil {
		return nil, nil, err
	}
	if record == nil || record.Client != r.Client {
		return nil, nil, errUnknownGrant
	}
	record.beside = beside
	return record, user, nil
}
