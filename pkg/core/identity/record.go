package identity

import (
	"context"
	"slices"
	"time"

	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/wire/apierror"
)

// attrRevision changes with every put. It lets a writer tell its own resent write from a rival's.
const attrRevision = "revision"

// put writes the item, or returns dynamo.ErrCondition.
func (s *Store) put(ctx context.Context, key dynamo.Key, attrs dynamo.Attrs, condition dynamo.Condition) error {
	attrs[dynamo.AttrVersion] = 1
	attrs[attrRevision] = dynamo.NewMark()
	swap, err := s.table.Swap(ctx, key, attrs, attrRevision, condition)
	if err == nil && !swap.Stored {
		return dynamo.ErrCondition
	}
	return err
}

// hasPassed reports whether an expiry has come. The zero time never does.
func hasPassed(expiry, now time.Time) bool { return !expiry.IsZero() && !now.Before(expiry) }

// gone reports whether the item is missing, or past a TTL that DynamoDB has yet to act on.
func (s *Store) gone(item dynamo.Item) bool {
	ttl := item.Int(dynamo.AttrTTL)
	return item == nil || ttl != 0 && s.now().Unix() >= ttl
}

// withUser reads a record and the user whose id begins the record's, in one call. Both are nil
// when either is gone.
func (s *Store) withUser(ctx context.Context, site, id string, key dynamo.Key) (dynamo.Item, *User, error) {
	items, err := s.table.GetAll(ctx, []dynamo.Key{key, userKey(site, id[:userIDLength])})
	var record dynamo.Item
	var user *User
	for _, item := range items {
		if item.Key() == key {
			record = item
		} else {
			user = s.readUser(site, item)
		}
	}
	if err != nil || user == nil || s.gone(record) {
		return nil, nil, err
	}
	return record, user, nil
}

// Page asks for one page of a listing. Each listing returns the After of its next page, or "" at
// the end; a page may be short before that.
type Page struct {
	After string
	Limit int // 100 when zero
}

// All reads every page of a listing.
func All[T any](list func(Page) ([]T, string, error)) (all []T, err error) {
	var page Page
	for {
		some, next, err := list(page)
		if err != nil {
			return nil, err
		}
		all = append(all, some...)
		if next == "" {
			return all, nil
		}
		page.After = next
	}
}

// ownedBy returns how the ids of a user's records begin, or for an empty name "".
func ownedBy(site, user string) string {
	if user == "" {
		return ""
	}
	return UserID(site, user)
}

// list reads one page of a partition: all of it, or the records of the user with that id.
func (s *Store) list(
	ctx context.Context, partition, userID string, page Page,
) (items []dynamo.Item, next string, err error) {
	if page.Limit <= 0 {
		page.Limit = 100
	}
	query := dynamo.Query{Partition: partition, After: page.After, Limit: page.Limit + 1}
	if userID != "" {
		query.From = userID
		query.To = query.From + "~"
	}
	items, err = s.table.Query(ctx, query)
	if err != nil {
		return nil, "", err
	}
	if len(items) > page.Limit {
		items = items[:page.Limit]
		next = items[page.Limit-1].String(dynamo.AttrSK)
	}
	return slices.DeleteFunc(items, s.gone), next, nil
}

// recordByID reads the key or grant that an operator names.
func (s *Store) recordByID(ctx context.Context, what, site string, key dynamo.Key) (dynamo.Item, error) {
	if !isBase32(key.SK, recordIDLength) {
		// What was given may be a secret, so it is not repeated.
		return nil, apierror.New(apierror.NotFound,
			"That is not a %s of site %s, whose id has %d letters and digits", what, site, recordIDLength)
	}
	item, err := s.table.Get(ctx, key)
	if err == nil && s.gone(item) {
		return nil, apierror.New(apierror.NotFound, "There is no %s %s on site %s", what, key.SK, site)
	}
	return item, err
}
