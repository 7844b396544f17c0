package simulation

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/weir/weir/pkg/wire/mcpwire"
)

// send is one call that reached an upstream.
type send struct {
	correlationID string
	address       string
	body          []byte   // of a tool call to the MCP upstream, its arguments
	edition       *edition // of the process that sent it
	step          int
	handed        time.Time // by the scheduler's clock
	at            time.Time // by the wall clock
	applied       bool
	redirected    bool
	deferred      bool // it was answered with 429
}

// occupation is a task's call, from its start until its answer or its timeout.
type occupation struct {
	correlationID string
	until         time.Time // by the wall clock, which is all that other processes have
	over          bool
}

type reply struct {
	takes    time.Duration
	response *http.Response
	err      error
}

// RoundTrip is the network behind Weir's own HTTP and MCP clients.
func (p *process) RoundTrip(r *http.Request) (*http.Response, error) {
	if p.dead {
		return nil, errDead
	}
	body := must(io.ReadAll(r.Body))
	var message *rpcMessage
	if r.URL.Host == bankHost {
		message = &rpcMessage{}
		if err := json.Unmarshal(body, message); err != nil {
			return nil, err
		}
		body = message.Params.Arguments
	}
	deadline, _ := r.Context().Deadline()
	got := p.await("upstream", func(wake func(any)) {
		var answer reply
		if message != nil && message.Method != mcpwire.CallTool {
			answer = p.converse(message, time.Until(deadline))
		} else {
			s := &send{
				correlationID: r.Header.Get("X-Correlation-Id"), address: r.URL.Host + r.URL.Path, body: body,
				edition: p.edition, step: p.step, handed: time.Now(), at: p.now(),
			}
			answer = p.transmit(s, message, time.Until(deadline))
		}
		p.after(answer.takes, func() { wake(answer) })
	}).(reply)
	return got.response, got.err
}

// transmit decides what becomes of a call. The message is nil for the REST upstream.
func (p *process) transmit(s *send, message *rpcMessage, left time.Duration) reply {
	if p.script != nil {
		answer := p.script(s)
		if answer.err == nil {
			p.receive(s, answer.takes, left)
		}
		return answer
	}
	m := p.draw(api, p)
	p.fired(api, m)
	p.note("%s calls %s for %s: %s", p.name, s.address, s.correlationID, m)
	p.handed[s.correlationID] = true
	if m == fails || m == losesReply || m == breaks {
		p.unclear[s.correlationID] = true
	}
	answer := p.respond(s, message, m)
	answer.takes = p.between(0, pick(p.scheduler, 50*time.Millisecond, 4*time.Second))
	if m == appliesLate {
		answer.takes = left + p.between(0, maxLateness)
	}
	if m != fails && m != diesBefore && m != unreachable {
		p.receive(s, answer.takes, left)
	}
	switch {
	case m == diesBefore || m == diesAfter:
		p.die()
	case m == pauses:
		answer.takes += p.between(0, maxPause)
	case answer.takes > left:
		answer = reply{takes: left + 1, err: context.DeadlineExceeded}
	}
	if m != none {
		p.faultLasts(answer.takes)
	}
	return answer
}

var statusOf = map[mishap]int{
	redirects: http.StatusTemporaryRedirect,
	rejects:   http.StatusBadRequest,
	throttled: http.StatusTooManyRequests,
	breaks:    http.StatusInternalServerError,
}

// respond also notes whether the call applies, should it arrive.
func (w *world) respond(s *send, message *rpcMessage, m mishap) reply {
	known := message == nil || w.bank.offers(message.Params.Name)
	s.applied = known && (statusOf[m] == 0 || m == breaks && w.chance(0.5))
	result := fmt.Sprintf(`{"answers":%q,"pad":%q}`, s.correlationID, w.padding())
	switch {
	case m == unreachable:
		return reply{err: &net.OpError{Op: "dial", Err: errBroken}}
	case m == fails || m == losesReply || m == diesBefore || m == diesAfter:
		return reply{err: errBroken}
	case statusOf[m] != 0:
		response := jsonResponse(statusOf[m], result)
		s.redirected = m == redirects
		s.deferred = m == throttled
		if s.redirected {
			response.Header.Set("Location", "https://elsewhere.example.com/")
		}
		return reply{response: response}
	case message == nil:
		return reply{response: jsonResponse(http.StatusOK, result)}
	case known:
		return reply{response: message.answer("result", `{"content":[],"structuredContent":`+result+`}`)}
	default:
		return reply{response: message.answer("error", `{"code":-32602,"message":"no such tool"}`)}
	}
}

func jsonResponse(status int, body string) *http.Response {
	return &http.Response{
		StatusCode: status, Header: http.Header{"Content-Type": {"application/json"}},
		Body: io.NopCloser(strings.NewReader(body)), ContentLength: int64(len(body)),
	}
}

func (p *process) receive(s *send, takes, timeout time.Duration) {
	p.sends = append(p.sends, s)
	p.counts["calls to the upstream"]++
	if p.role != worker || p.recordOf[s.correlationID] == nil { // a health request is no task
		return
	}
	running := &occupation{correlationID: s.correlationID, until: p.now().Add(timeout)}
	p.checkOverlap(running)
	p.after(min(takes, timeout), func() { running.over = true })
}

// padding now and then makes a body too large for its record, and seldom too large for one item.
func (w *world) padding() string {
	switch {
	case w.chance(0.003):
		w.counts["bodies over 400 KB"]++
		return strings.Repeat("x", 420<<10)
	case w.chance(0.05):
		return strings.Repeat("x", 9<<10)
	default:
		return ""
	}
}
