package oauth

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/surface/oauth/clientdoc"
	"github.com/weir/weir/pkg/surface/request"
	"github.com/weir/weir/pkg/surface/web"
	"github.com/weir/weir/pkg/wire/apierror"
)

// copyLifetime is how long the last good copy of a document stands in for one that cannot be fetched.
// Some publishers turn away a part of a data centre's addresses, so all instances share the copy.
const copyLifetime = 7 * day

func documentKey(site, id string) dynamo.Key {
	return dynamo.Key{PK: dynamo.Join("clientdoc", site, dynamo.Hash(id))}
}

// findDocument returns a client's metadata: as the policy pins it, as it is published, or as it last was.
func (s *server) findDocument(r *http.Request, id string) (*clientdoc.Document, error) {
	site := request.From(r.Context()).Site
	if pinned, ok := site.OAuth.Clients[id]; ok {
		return &clientdoc.Document{Name: pinned.Name, RedirectURIs: pinned.RedirectURIs}, nil
	}
	if site.OAuth.NoDocuments {
		return nil, refuse(invalidClient, "This server fetches no client ID metadata documents. Register the client")
	}
	document, failure := s.documents.Fetch(web.WithoutStorageDeadline(r), id)
	r, cancel := web.WithStorageDeadline(r, s.Gate)
	defer cancel()
	key := documentKey(site.Name, id)
	var err error
	switch {
	case errors.Is(failure, clientdoc.ErrUnanswered):
		document, err = s.lastGoodCopy(r.Context(), key)
	case failure != nil || document.NoStore: // what its publisher has withdrawn must not come back
		err = s.Table.Delete(r.Context(), key, nil)
	default:
		err = s.keepCopy(r.Context(), key, document)
	}
	if err == nil && document == nil {
		err = errors.Join(refuse(invalidClient, apierror.From(failure).Message), failure)
	}
	return document, err
}

func (s *server) keepCopy(ctx context.Context, key dynamo.Key, document *clientdoc.Document) error {
	encoded, _ := json.Marshal(document) // only strings
	return s.Table.Put(ctx, key, dynamo.Attrs{
		dynamo.AttrVersion: 1, dynamo.AttrTTL: s.Now().Add(copyLifetime).Unix(), "document": string(encoded),
	}, nil)
}

// lastGoodCopy returns nil where there is none.
func (s *server) lastGoodCopy(ctx context.Context, key dynamo.Key) (document *clientdoc.Document, _ error) {
	item, err := s.Table.Get(ctx, key)
	if err != nil || !s.Now().Before(time.Unix(item.Int(dynamo.AttrTTL), 0)) {
		return nil, err
	}
	err = json.Unmarshal([]byte(item.String("document")), &document)
	return document, err
}
