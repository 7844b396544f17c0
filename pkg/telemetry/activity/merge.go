package activity

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/platform/dynamo"
)

// largestRead bounds the growth of a source's reads.
const largestRead = 500

// source is one query of a merge, with the items that it has read and not yet given up.
type source struct {
	query dynamo.Query
	items []dynamo.Item
	ended bool
}

func (s *source) position(item dynamo.Item) string {
	if s.query.Index == "" {
		return item.String(dynamo.AttrSK)
	}
	return item.String(dynamo.AttrAt)
}

func (s *source) dry() bool { return len(s.items) == 0 && !s.ended }

// read takes twice as many each time: a source that ran dry is the one that holds the page.
func (s *source) read(ctx context.Context, table *dynamo.Table) (err error) {
	s.items, err = table.Query(ctx, s.query)
	if err != nil {
		return err
	}
	s.ended = len(s.items) < s.query.Limit
	if !s.ended {
		s.query.After = s.position(s.items[len(s.items)-1])
	}
	s.query.Limit = max(s.query.Limit, min(2*s.query.Limit, largestRead))
	return nil
}

// merge gives the items of several queries in one order.
type merge struct {
	sources    []*source
	descending bool
}

// refill reads on, side by side, wherever a source has run dry.
func (m merge) refill(ctx context.Context, table *dynamo.Table) error {
	var reads errgroup.Group
	for _, s := range m.sources {
		if s.dry() {
			reads.Go(func() error { return s.read(ctx, table) })
		}
	}
	return reads.Wait()
}

// next returns nil at the end, and also when only a refill can tell what comes next.
func (m merge) next() (item dynamo.Item, position string) {
	var first *source
	for _, s := range m.sources {
		if s.dry() {
			return nil, ""
		}
		if len(s.items) == 0 {
			continue
		}
		if at := s.position(s.items[0]); first == nil || (at > position) == m.descending {
			first = s
			position = at
		}
	}
	if first == nil {
		return nil, ""
	}
	item = first.items[0]
	first.items = first.items[1:]
	return item, position
}

func (m merge) ended() bool {
	for _, s := range m.sources {
		if len(s.items) > 0 || !s.ended {
			return false
		}
	}
	return true
}
