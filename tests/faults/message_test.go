package faults

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/weir/weir/pkg/core/operation"
	"github.com/weir/weir/pkg/core/queue"
	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/telemetry/activity"
	"github.com/weir/weir/tests/harness"
)

// overdue is past the default timeout of a task, and the 30 s that the queue may wait beyond it.
const overdue = 90 * time.Second

func TestADuplicateNeitherRunsAgainNorLetsTheNextTaskStart(t *testing.T) {
	upstream := newStall()
	f := start(t, upstream.serve)
	first, firstMessage := f.intercepted("load", `{"n":1}`)
	_, secondMessage := f.intercepted("load", `{"n":2}`)

	finish := upstream.during(t, func() { equal(t, "the original is deleted", f.deliver(0, firstMessage), true) })
	equal(t, "its duplicate is deleted", f.deliver(1, firstMessage), false)
	equal(t, "another message is deleted", f.deliverAs(1, "other", secondMessage), true)
	equal(t, "arrivals", arrivals(f.api), `/load{"n":1}`)
	finish()

	for _, message := range []string{firstMessage, secondMessage, secondMessage, firstMessage} {
		equal(t, "deleted", f.deliver(1, message), true)
	}
	equal(t, "arrivals", arrivals(f.api), `/load{"n":1} /load{"n":2}`)
	equal(t, "state", f.record(first).State, operation.Succeeded)
	equal(t, "slots", f.slots(), 0)
}

func TestALateMessageStartsNothing(t *testing.T) {
	f := start(t, nil)
	task, message := f.intercepted("load", `{"idempotency_key":"k"}`)
	f.client.Tool("pom_cancel_task", `{"task_id":"`+task+`"}`)
	equal(t, "deleted once its task is cancelled", f.deliver(0, message), true)

	// A message of 0.1.0 names its task.
	message = `{"v":1,"id":"` + task + `"}`
	f.Clock.Advance(25 * time.Hour)
	f.client.Tool("refund", `{"idempotency_key":"k"}`)
	equal(t, "deleted once its key is another task's", f.deliver(0, message), true)
	f.Clock.Advance(7 * 24 * time.Hour)
	equal(t, "deleted once its task is forgotten", f.deliver(0, message), true)
	equal(t, "arrivals", arrivals(f.api), "")
}

func TestARedeliveryEndsASilentWriteAndItsAnswerBecomesEvidence(t *testing.T) {
	upstream := newStall()
	f := start(t, upstream.serve)
	task, message := f.intercepted("load", "{}")
	finish := upstream.during(t, func() { f.deliver(0, message) })
	f.Clock.Advance(overdue)
	equal(t, "the redelivery is deleted", f.deliver(1, message), true)
	equal(t, "slots", f.slots(), 0)
	finish()

	r := f.record(task)
	contents, err := f.App.Operations.Contents(t.Context(), r)
	harness.Must(t, err)
	if r.State != operation.Uncertain || contents.Late == nil || string(contents.Late.Body) != "done" {
		t.Errorf("it is %s, with the late answer %v", r.State, contents.Late)
	}
	equal(t, "arrivals", f.api.Count(), 1)
}

func TestAWorkerGivesBackAClaimThatItCouldNotConfirm(t *testing.T) {
	f := start(t, nil)
	task, message := f.intercepted("load", "{}")
	f.loseReplies(storing(operation.Running), func() { equal(t, "deleted", f.deliver(0, message), false) })
	equal(t, "state", f.record(task).State, operation.Queued)
	equal(t, "deleted at its next delivery", f.deliver(1, message), true)
	equal(t, "state", f.record(task).State, operation.Succeeded)
	equal(t, "arrivals", f.api.Count(), 1)
}

func TestAPoisonedMessageGoesToTheDeadLetterQueueAtOnce(t *testing.T) {
	f := start(t, nil)
	task, sound := f.intercepted("load", "{}")
	poisons := []string{
		"not JSON", "null", sound[:len(sound)/2],
		strings.Replace(sound, `"v":2`, `"v":3`, 1),
		`{"v":1,"id":"../` + task + `"}`,
	}
	for i, message := range append(poisons, sound) {
		harness.Must(t, f.App.Queue.Send(t.Context(), strconv.Itoa(i), message))
	}
	f.Drain()
	for _, message := range append(poisons, "") {
		equal(t, "dead letter", f.take(queue.DeadLetters(f.QueueURL)), message)
	}
	equal(t, "state", f.record(task).State, operation.Succeeded)
	equal(t, "arrivals", f.api.Count(), 1)
}

func TestAPoisonedMessageStaysUntilTheDeadLetterQueueHasIt(t *testing.T) {
	f := start(t, nil)
	f.dieAt(sending, func() { equal(t, "deleted", f.deliver(0, "not JSON"), false) })
}

func TestARecordOfAnotherReleaseTakesNoOtherTaskWithIt(t *testing.T) {
	f := start(t, nil)
	foreign, _ := f.intercepted("load", `{"n":1}`)
	_, message := f.intercepted("load", `{"n":2}`)
	home, _ := activity.Home(foreign)
	_, err := f.App.Table.Update(t.Context(), home, dynamo.Change{Set: dynamo.Attrs{dynamo.AttrVersion: 3}})
	harness.Must(t, err)

	equal(t, "the message is deleted", f.deliver(0, message), true)
	equal(t, "arrivals", arrivals(f.api), `/load{"n":2}`)
	equal(t, "slots, of which one is left to that release", f.slots(), 1)
}

func TestAllOfABatchBehindAFailureComesBack(t *testing.T) {
	upstream := newStall()
	f := start(t, upstream.serve)
	_, running := f.intercepted("load", "{}")
	upstream.during(t, func() { f.deliver(0, running) })
	response, err := f.Instances[1].Worker().Handle(t.Context(), events.SQSEvent{Records: []events.SQSMessage{
		{MessageId: "m", Body: running}, {MessageId: "b", Body: "not JSON"},
	}})
	harness.Must(t, err)
	equal(t, "failures", len(response.BatchItemFailures), 2)
	equal(t, "dead letter", f.take(queue.DeadLetters(f.QueueURL)), "")
}
