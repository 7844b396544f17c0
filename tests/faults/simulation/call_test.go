package simulation

import (
	"context"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/tests/faults/model"
)

const (
	sdkAttempts = 3 // as app.TuneAWS sets
	maxLateness = 10 * time.Second
	maxPause    = 45 * time.Second
)

var (
	errDead      = errors.New("the process is dead")
	errBroken    = errors.New("the connection broke")
	errThrottled = &types.ProvisionedThroughputExceededException{}
)

// call is one call of the SDK.
type call struct {
	service  service
	label    string
	item     string // the partition key, if it has one
	key      dynamo.Key
	charges  bool // it adds to a counter
	attempts int  // the most that the SDK makes

	invocation    *invocation
	made          int  // the step at which it was made
	chargedBefore int  // how many counter items had taken the invocation's charge by then
	tried         bool // it had time for an attempt
}

// awsCall is a call on its way, with its resends.
type awsCall[Out any] struct {
	*process
	*call
	deadline time.Time
	apply    func() (Out, error)
	answer   func(Out, error)
}

// callAWS blocks its goroutine until the schedule gives the call an answer.
func callAWS[Out any](ctx context.Context, p *process, made *call, apply func() (Out, error)) (out Out, err error) {
	if p.dead {
		return out, errDead
	}
	type result struct {
		out Out
		err error
	}
	r := p.await(made.label, func(wake func(any)) {
		c := &awsCall[Out]{process: p, call: made, apply: apply}
		c.invocation = p.current
		c.made = p.step
		c.chargedBefore = len(p.current.charged)
		c.deadline, _ = ctx.Deadline() // every invocation has one
		c.answer = func(o Out, e error) {
			c.invocation.hear(made, e, time.Now().After(c.deadline))
			wake(result{o, e})
		}
		c.attempt(1, none)
	}).(result)
	return r.out, r.err
}

func (w *world) latency() time.Duration {
	if w.chance(0.05) {
		return w.between(0, 150*time.Millisecond)
	}
	return w.between(time.Millisecond, 8*time.Millisecond)
}

func (c *awsCall[Out]) attempt(n int, previous mishap) {
	if c.dead || !time.Now().Before(c.deadline) {
		c.fail(0, context.DeadlineExceeded)
		return
	}
	c.tried = true
	m := c.draw(c.service, c.process)
	if previous != none && previous != outage && !c.calm && c.chance(0.5) {
		m = previous
	}
	if m == outage {
		c.downUntil[c.service] = time.Now().Add(c.between(0, 15*time.Second))
		c.faultLasts(time.Until(c.downUntil[c.service]))
	} else if time.Now().Before(c.downUntil[c.service]) {
		m = fails
	}
	c.fired(c.service, m)
	resend := func(wait time.Duration, err error) {
		if n == c.attempts {
			c.fail(wait, err)
		} else {
			c.after(wait+time.Duration(n-1)*25*time.Millisecond, func() { c.attempt(n+1, m) })
		}
	}
	there, back := c.latency(), c.latency()
	if m != none {
		c.note("%s %s: %s", c.name, c.label, m)
	}
	switch m {
	case fails, outage:
		resend(there, errBroken)
	case throttled:
		resend(there, errThrottled)
	case losesReply:
		c.arrive(there, nil)
		resend(there+back, errBroken)
	case appliesLate:
		there = c.between(0, pick(c.scheduler, 300*time.Millisecond, maxLateness))
		c.faultLasts(there)
		if c.chance(0.5) {
			c.exchange(there, back)
		} else { // the SDK's resend overtakes it
			c.arrive(there, nil)
			resend(back, errBroken)
		}
	case diesBefore, diesAfter:
		if m == diesAfter {
			c.arrive(there, nil)
		}
		c.after(0, c.die)
		c.fail(there, errDead)
	case pauses:
		pause := c.between(0, pick(c.scheduler, maxLateness, maxPause))
		c.faultLasts(there + pause)
		c.arrive(there, func(out Out, err error) {
			c.interfere()
			c.after(pause, func() { c.answer(out, err) })
		})
	default:
		c.exchange(there, back)
	}
}

// exchange applies the call whether or not its caller still waits by then.
func (c *awsCall[Out]) exchange(there, back time.Duration) {
	if left := time.Until(c.deadline); there+back > left {
		c.arrive(there, nil)
		c.fail(left+1, context.DeadlineExceeded)
		return
	}
	c.arrive(there, func(out Out, err error) { c.after(back, func() { c.answer(out, err) }) })
}

func (c *awsCall[Out]) arrive(wait time.Duration, reply func(Out, error)) {
	c.after(wait, func() {
		c.applying = c.call
		out, err := c.apply()
		c.counts["calls to "+string(c.service)]++
		if c.tracing {
			c.note("%s %s: applied, %v", c.name, c.label, err)
		}
		if errors.Is(err, model.ErrInvalid) {
			c.violate(validCalls, "%s: %v", c.label, err)
		}
		if reply != nil {
			reply(out, err)
		}
	})
}

func (c *awsCall[Out]) fail(wait time.Duration, err error) {
	var nothing Out
	c.after(wait, func() { c.answer(nothing, err) })
}
