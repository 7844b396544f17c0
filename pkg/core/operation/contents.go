package operation

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/platform/clip"
	"github.com/weir/weir/pkg/telemetry/activity"
	"github.com/weir/weir/pkg/upstream"
)

// requestExcerpt is what is kept of an immediate write. It leaves out the headers that may hold the
// caller's own secrets for the upstream.
func requestExcerpt(request upstream.Request) part {
	header := http.Header{}
	for _, name := range []string{"Content-Type", "Content-Encoding"} {
		if value := request.Header.Get(name); value != "" {
			header.Set(name, clip.Text(value, inlineBytes))
		}
	}
	request.Header = header
	request.Via = upstream.Via{}
	request.Target = clip.Text(request.Target, inlineBytes)
	return excerpt(request, request.Body)
}

// keepAnswer stores the whole answer where a repeat or a poll may ask for it, and else an excerpt.
func (e *Engine) keepAnswer(ctx context.Context, r *Record, answer *upstream.Response) (_ part, kept bool) {
	if answer == nil {
		return part{}, true
	}
	bare := upstream.Response{RPC: answer.RPC, RPCError: answer.RPCError, Status: answer.Status, Cut: answer.Cut}
	if r.Caller.Anonymous { // a stranger with the same key must not read it
		return excerpt(bare, nil), true
	}
	if r.Key == "" && !r.Background {
		return excerpt(bare, answer.Body), true
	}
	deadline, _ := ctx.Deadline()
	ctx, cancel := context.WithTimeout(ctx, time.Until(deadline)*3/4) // the outcome matters more
	defer cancel()
	expires := e.now().Add(activity.Retention + time.Hour)
	if r.Write && r.PartsExpire.After(expires) {
		expires = r.PartsExpire // it may be uncertain, and kept for longer
	}
	whole, err := e.keep(ctx, storedAs(*answer), answer.Body, expires)
	if err != nil {
		e.log.ErrorContext(ctx, "a result could not be stored", "task_id", r.ID, "error", err)
		bare.Cut = true
		return excerpt(bare, nil), false
	}
	return whole, true
}

// Request returns what the operation sends. Of an immediate write it is only an excerpt.
func (e *Engine) Request(ctx context.Context, r *Record) (*upstream.Request, error) {
	request := &upstream.Request{}
	body, err := e.unpack(ctx, r, "request", r.Sent, request)
	request.Body = body
	return request, err
}

// Response returns the upstream's answer as a repeat or a poll gets it, or nil without one.
func (e *Engine) Response(ctx context.Context, r *Record) (*upstream.Response, error) {
	response, err := e.response(ctx, r, r.Answer)
	if response != nil && r.Answer.Excerpt {
		response.Body = nil
		response.Cut = true
	}
	return response, err
}

func (e *Engine) response(ctx context.Context, r *Record, p part) (*upstream.Response, error) {
	if p.empty() {
		return nil, nil
	}
	var stored storedAnswer
	body, err := e.unpack(ctx, r, "result", p, &stored)
	if err != nil {
		return nil, err
	}
	return stored.withBody(body), nil
}

// Contents are what an operation sent and got back, for an operator or approver. Of an immediate
// write only the start of a large body is kept; the sizes tell.
type Contents struct {
	Request      *upstream.Request
	RequestSize  int
	Arguments    json.RawMessage    // of a task that needs approval: exactly what its request was made from
	Response     *upstream.Response // nil without an answer
	ResponseSize int
	Late         *upstream.Response // an answer that came after the operation was declared uncertain
}

// Contents reads them.
func (e *Engine) Contents(ctx context.Context, r *Record) (*Contents, error) {
	c := &Contents{RequestSize: r.Sent.Size, ResponseSize: r.Answer.Size}
	var reads errgroup.Group
	reads.Go(func() (err error) {
		c.Request, err = e.Request(ctx, r)
		return err
	})
	reads.Go(func() (err error) {
		c.Response, err = e.response(ctx, r, r.Answer)
		return err
	})
	reads.Go(func() (err error) {
		c.Late, err = e.response(ctx, r, r.Late)
		return err
	})
	if r.Approval {
		reads.Go(func() (err error) {
			c.Arguments, err = e.unpack(ctx, r, "arguments", r.Shown, new(any))
			return err
		})
	}
	return c, reads.Wait()
}
