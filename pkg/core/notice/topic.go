package notice

import (
	"context"
	"errors"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/policy"
)

const (
	formatVersion = 1

	attrTold = "told"
	attrSent = "sent"
)

// topic is one type of notice, of one site, for one receiver.
type topic struct {
	receiver policy.Receiver
	site     string
	event    policy.Event
}

// key is of the item that remembers what the receiver has been told.
func (t topic) key() dynamo.Key {
	return dynamo.Key{PK: dynamo.Join("notified", idOf(t.receiver), t.site, string(t.event))}
}

// tell posts what is new of the topic. SQS gives a receiver's rings to one notifier at a time. Should
// two overlap all the same, the worst is a notice that comes twice.
func (n *Notifier) tell(ctx context.Context, t topic) error {
	var all []subject
	var item dynamo.Item
	var reads errgroup.Group
	reads.Go(func() (err error) {
		all, err = n.subjects(ctx, t)
		return err
	})
	reads.Go(func() (err error) {
		item, err = n.Table.Get(ctx, t.key())
		return err
	})
	err := reads.Wait()
	if err != nil {
		return err
	}
	told := item.String(attrTold)
	quietUntil := item.Time(attrSent).Add(timing.Quiet)
	if len(newAmong(all, told)) > 0 && n.Now().Before(quietUntil) {
		n.waitUntil(ctx, quietUntil, timing.Quiet)
		all, err = n.subjects(ctx, t)
	}
	news := newAmong(all, told)
	if len(news) == 0 {
		return err
	}
	siteURL, err := n.siteURL(ctx, t.site)
	if err != nil {
		return err
	}
	sent := n.Now()
	if err := n.post(ctx, t.receiver, compose(t, siteURL, news)); err != nil {
		return err
	}
	n.Log.InfoContext(ctx, "a notice was sent", "type", t.event, "site", t.site, "count", len(news))
	attrs := dynamo.Attrs{dynamo.AttrVersion: formatVersion, attrTold: marksOf(all), attrSent: sent}
	return n.Table.Put(ctx, t.key(), attrs, nil)
}

func marksOf(subjects []subject) string {
	marks := make([]string, len(subjects))
	for i, s := range subjects {
		marks[i] = s.mark()
	}
	return strings.Join(marks, " ")
}

func newAmong(subjects []subject, told string) []subject {
	known := map[string]bool{}
	for mark := range strings.FieldsSeq(told) {
		known[mark] = true
	}
	return slices.DeleteFunc(slices.Clone(subjects), func(s subject) bool { return known[s.mark()] })
}

func (n *Notifier) siteURL(ctx context.Context, site string) (string, error) {
	origin := n.Origin
	if origin == "" {
		description, err := n.Installation.Description(ctx)
		if description == nil {
			return "", errors.Join(errors.New("the installation's URL is not known"), err)
		}
		origin = description.URL
	}
	if site == policy.MainSite {
		return origin, nil
	}
	return origin + "/sites/" + site, nil
}
