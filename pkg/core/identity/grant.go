package identity

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/policy"
)

// Grant is a person's consent that an OAuth client may act for them: a connected client.
type Grant struct {
	ID         string         `json:"id"`
	Site       string         `json:"site"`
	User       string         `json:"user"`
	Client     string         `json:"client"`
	ClientName string         `json:"client_name"` // as the client calls itself
	Resource   Resource       `json:"resource"`
	Scopes     []policy.Right `json:"scopes"`
	Created    time.Time      `json:"created"`
	Refreshed  time.Time      `json:"refreshed"` // when it was last given tokens
	Expires    time.Time      `json:"expires"`   // unless it is refreshed before
}

// grantRecord is a grant with its code and tokens. They are one item, so that an exchange or a
// rotation is one conditional write, and a revocation takes everything with it.
type grantRecord struct {
	Grant
	Code      string `json:"code"` // a digest; kept after use, to recognise a replay
	Challenge string `json:"challenge"`
	Redirect  string `json:"redirect"`         // a digest
	Family    string `json:"family,omitempty"` // digest of the part that all its refresh tokens share
	Access    tokens `json:"access,omitempty"`
	Refresh   tokens `json:"refresh,omitempty"`

	revision string
	beside   []*grantRecord // all of its user's, if they were read with it
}

func (r *grantRecord) redeemed() bool { return r.Family != "" }

func grantKey(site, id string) dynamo.Key { return dynamo.Key{PK: dynamo.Join("grants", site), SK: id} }

func readGrant(item dynamo.Item) (*grantRecord, error) {
	record := &grantRecord{revision: item.String(attrRevision)}
	if err := json.Unmarshal([]byte(item.String("grant")), record); err != nil {
		return nil, fmt.Errorf("decode grant: %w", err)
	}
	return record, nil
}

// loadGrant returns nil when the grant is gone.
func (s *Store) loadGrant(ctx context.Context, site, id string) (*grantRecord, *User, error) {
	item, user, err := s.withUser(ctx, site, id, grantKey(site, id))
	if item == nil {
		return nil, nil, err
	}
	record, err := readGrant(item)
	return record, user, err
}

// saveGrant fails with dynamo.ErrCondition if the grant was changed or revoked since it was loaded.
func (s *Store) saveGrant(ctx context.Context, record *grantRecord) error {
	encoded, err := json.Marshal(record)
	if err != nil {
		return fmt.Errorf("encode grant: %w", err)
	}
	unchanged := dynamo.Equal(attrRevision, record.revision)
	if record.revision == "" {
		unchanged = dynamo.Absent(dynamo.AttrPK)
	}
	attrs := dynamo.Attrs{"grant": string(encoded), dynamo.AttrTTL: record.Expires.Unix()}
	return s.put(ctx, grantKey(record.Site, record.ID), attrs, unchanged)
}

// Grants lists the connected clients of a user, or with an empty name those of the whole site.
func (s *Store) Grants(ctx context.Context, site, user string, page Page) (grants []*Grant, next string, err error) {
	records, next, err := s.grantRecords(ctx, site, ownedBy(site, user), page)
	for _, record := range records {
		if record.redeemed() {
			grants = append(grants, &record.Grant)
		}
	}
	return grants, next, err
}

// grantRecords also lists those whose code has not been exchanged.
func (s *Store) grantRecords(
	ctx context.Context, site, userID string, page Page,
) (records []*grantRecord, next string, err error) {
	items, next, err := s.list(ctx, grantKey(site, "").PK, userID, page)
	if err != nil {
		return nil, "", err
	}
	for _, item := range items {
		record, err := readGrant(item)
		if err != nil {
			return nil, "", err
		}
		records = append(records, record)
	}
	return records, next, nil
}

// grantsBeside lists all grants of the user whom the one with that id belongs to.
func (s *Store) grantsBeside(ctx context.Context, site, id string) ([]*grantRecord, error) {
	return All(func(page Page) ([]*grantRecord, string, error) {
		return s.grantRecords(ctx, site, id[:userIDLength], page)
	})
}

// GrantID returns the id of the grant that an authorization code of that site belongs to.
func GrantID(site, code string) string {
	id, _ := recordID(prefixCode, site, code)
	return id
}

// Grant returns the grant with that id, or apierror.NotFound.
func (s *Store) Grant(ctx context.Context, site, id string) (*Grant, error) {
	item, err := s.recordByID(ctx, "grant", site, grantKey(site, id))
	if err != nil {
		return nil, err
	}
	record, err := readGrant(item)
	if err != nil {
		return nil, err
	}
	return &record.Grant, nil
}

// RevokeGrant removes a grant with all its tokens, and returns what it was. The client's unused codes
// go too, since it could connect itself again with one.
func (s *Store) RevokeGrant(ctx context.Context, site, id string) (*Grant, error) {
	grant, err := s.Grant(ctx, site, id)
	if err != nil {
		return nil, err
	}
	if err := s.dropUnusedCodes(ctx, grant); err != nil {
		return nil, err
	}
	return grant, s.table.Delete(ctx, grantKey(site, id), nil)
}

// dropUnusedCodes ends the codes that the grant's user gave its client, and that it has not exchanged.
func (s *Store) dropUnusedCodes(ctx context.Context, grant *Grant) error {
	records, err := s.grantsBeside(ctx, grant.Site, grant.ID)
	if err != nil {
		return err
	}
	for _, record := range records {
		if record.Client != grant.Client || record.redeemed() {
			continue
		}
		if err := s.table.Delete(ctx, grantKey(record.Site, record.ID), nil); err != nil {
			return err
		}
	}
	return nil
}

// ClientOf returns the client of the grant that a token names, or "". It does not check the token.
func (s *Store) ClientOf(ctx context.Context, site, token string) (string, error) {
	for _, prefix := range []string{prefixRefresh, prefixAccess} {
		if id, ok := recordID(prefix, site, token); ok {
			record, _, err := s.loadGrant(ctx, site, id)
			if record == nil {
				return "", err
			}
			return record.Client, err
		}
	}
	return "", nil
}
