//go:build bench

package bench

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/aws/aws-lambda-go/events"

	"github.com/weir/weir/pkg/core/notice"
	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/tests/harness"
)

// noticePolicy has the upstream told of each call of a tool that needs approval.
func noticePolicy(upstream string) []byte {
	tools := fmt.Sprintf("notify: [{url: %q, secret: whsec_YmVuY2g=}]\n", upstream+"/hook") +
		"tools:\n  pay: {upstream: api, request: POST /pay, approval: true}\n"
	return bytes.Replace(policySource(upstream, 0), []byte("tools:\n"), []byte(tools), 1)
}

// ring wakes the notifier, as a message does whose time has come.
type ring struct {
	*stack
	event []byte
	told  dynamo.Key // what the receiver has been told of approvals
}

// ring takes the message that a call of that tool has left.
func (s *stack) ring() ring {
	source := s.eventSource(harness.Endpoint())
	source.queue = notice.QueueOf(s.queueURL)
	r := ring{stack: s}
	source.deliver(func(event []byte) {
		var delivered events.SQSEvent
		var body struct {
			Receiver string `json:"receiver"`
		}
		harness.Must(s.t, json.Unmarshal(event, &delivered))
		harness.Must(s.t, json.Unmarshal([]byte(delivered.Records[0].Body), &body))
		delivered.Records[0].Body = string(encode(body))
		r.event = encode(delivered)
		r.told = dynamo.Key{PK: dynamo.Join("notified", body.Receiver, policy.MainSite, string(policy.EventApproval))}
	})
	return r
}

// anew runs the work while the receiver knows of nothing, and checks that one notice reaches it.
func (r ring) anew(work func()) {
	harness.Must(r.t, r.Table.Delete(r.t.Context(), r.told, nil))
	before := r.upstream.requests.Load()
	work()
	if posted := r.upstream.requests.Load() - before; posted != 1 {
		r.t.Fatalf("%d notices were posted", posted)
	}
}

// firstNotice is the start of the notifier of a stack with the noticePolicy.
func (s *stack) firstNotice() firstRequest {
	s.submit("pay")
	r := s.ring()
	return firstRequest{"Notifier", "a notice", func() (c start) {
		r.anew(func() {
			c = s.cold(func() function { return s.start(s.secure, binary("Notifier")) }, r.event, `"batchItemFailures":[]`)
		})
		return c
	}}
}
