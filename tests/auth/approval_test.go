package auth

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/tests/harness"
)

type task struct{ id, url string }

func (s *site) ask(caller harness.Client, tool, arguments string) task {
	s.t.Helper()
	reply := caller.Tool(tool, arguments)
	if reply.Task("status") != "awaiting_approval" {
		s.t.Fatalf("no task awaits approval: %s", reply.Body)
	}
	return task{reply.Task("task_id"), reply.Task("approval_url")}
}

func (v *visitor) decide(t task, decision string) harness.Reply {
	v.t.Helper()
	wantStatus(v.t, v.open(t.url), http.StatusOK)
	return v.submit("decision", decision)
}

func TestExactlyWhatWasShownRunsOnce(t *testing.T) {
	s := start(t, setup{}).shop()
	s.user("ann", everything)
	agent := s.as(s.client("Assistant").connect(s.signedIn("ann")).access)
	asked := s.ask(agent, "money_approved", `{"amount":12345678901234567890.10,"to":"\u0062ob </pre><script>\u202e","idempotency_key":"k"}`)
	want(t, "URL", asked.url, s.url+"/oauth/approve/"+asked.id)
	want(t, "other arguments under its key", agent.Tool("money_approved", `{"amount":99,"idempotency_key":"k"}`).ToolError(), true)

	ann := s.visitor()
	wantText(t, ann.open(asked.url), "One-time code")
	shown := ann.submit("code", s.loginCode("ann"))
	wantText(t, shown, "money_approved", "Spends money", "Assistant", "12345678901234567890.10", "bob &lt;/pre&gt;&lt;script&gt;", "U+202E")
	s.Drain()
	want(t, "sent unapproved", s.upstream.Count(), 0)

	action, fields := ann.form()
	changed(fields, "decision", "approve", "arguments", `{"amount":99}`, "amount", "99")
	wantStatus(t, ann.send(http.MethodPost, action, fields), http.StatusSeeOther)
	wantStatus(t, ann.send(http.MethodPost, action, fields), http.StatusConflict)
	wantStatus(t, ann.send(http.MethodPost, action, changed(fields, "decision", "reject")), http.StatusConflict)
	s.Drain()
	want(t, "sent", s.upstream.Count(), 1)
	sent := harness.Reply{Body: s.lastSent().Body}
	wantText(t, sent, "12345678901234567890.10")
	want(t, "to", sent.String("to"), "bob </pre><script>\u202e")
	wantText(t, ann.open(asked.url), "It succeeded")
	want(t, "status", agent.Poll(asked.id).Task("status"), "succeeded")
}

func TestOnlyItsUserOrAnAdminInABrowserAnswers(t *testing.T) {
	s := start(t, setup{})
	s.user("root", "read write money admin")
	root, key := s.signedIn("root"), s.key("root")
	token := s.client("App").connect(root).access
	own := s.ask(s.as(key), "write_approved", `{"text":"private"}`)
	root.open(own.url)
	_, fields := root.form()
	for _, credential := range []string{key, token} {
		agent := s.as(credential).With("Cookie", "weir_session_main="+credential).With("Content-Type", formType).At(own.url)
		wantStatus(t, agent.Get(""), http.StatusSeeOther)
		wantStatus(t, agent.Post("", changed(fields, "decision", "approve").Encode()), http.StatusForbidden)
	}
	bob := s.signedIn("bob")
	bob.open(s.ask(s.as(s.key("bob")), "write_approved", "{}").url)
	_, fields = bob.form()
	for _, address := range []string{own.url, own.url + "?download", "/oauth/approve/nothing", "/oauth/approve/" + strings.Repeat("x", 3000)} {
		want(t, "shown", strings.Contains(wantStatus(t, bob.open(address), http.StatusNotFound).Body, "private"), false)
	}
	wantStatus(t, bob.send(http.MethodPost, own.url, changed(fields, "decision", "approve")), http.StatusNotFound)
	wantStatus(t, root.send(http.MethodPost, own.url, url.Values{"decision": {"approve"}}), http.StatusForbidden)
	wantStatus(t, root.open("/oauth/approve/"+s.as(key).Tool("read_task", "{}").Task("task_id")), http.StatusNotFound)
	want(t, "status", s.as(key).Poll(own.id).Task("status"), "awaiting_approval")

	wantText(t, root.decide(s.ask(s.as(s.key("ann")), "write_approved", "{}"), "approve"), "Approved by <bdi>root")
	s.Drain()
	want(t, "acts as", s.lastSent().Header.Get("X-Weir-User"), "ann")
}

func TestASecondPersonMustBeAnotherAdmin(t *testing.T) {
	s := start(t, setup{})
	s.user("root", "read write money admin")
	s.user("chief", "read write money admin")
	root := s.signedIn("root")
	root.open(s.ask(s.as(s.key("root")), "write_approved", "{}").url)
	_, fields := root.form()
	asked := s.ask(s.as(s.key("root")), "four_eyes", `{"amount":11}`)
	want(t, "offered to its own user", strings.Contains(root.open(asked.url).Body, `value="approve"`), false)
	wantStatus(t, root.send(http.MethodPost, asked.url, changed(fields, "decision", "approve")), http.StatusForbidden)
	s.Drain()
	want(t, "sent", s.upstream.Count(), 0)
	s.signedIn("chief").decide(asked, "approve")
	s.Drain()
	want(t, "sent", s.upstream.Count(), 1)
}

func TestThereIsNoWayAroundApproval(t *testing.T) {
	s := start(t, setup{})
	agent := s.as(s.key("ann"))
	for _, path := range []string{"/any/money", "/any/MONEY", "/any//money", "/any/money/", "/any/%6Doney", "/any/money?x=1"} {
		want(t, path, agent.Post(path, "{}").Status, http.StatusForbidden)
	}
	wantStatus(t, agent.Post("/any/x/../money", "{}"), http.StatusBadRequest)
	wantStatus(t, agent.With("X-HTTP-Method-Override", "GET").Post("/any/read", "{}"), http.StatusBadRequest)
	for _, name := range []string{"money", "Money", "x/../money", "money/", "/money"} {
		want(t, name, agent.Tool("post_any", `{"name":"`+name+`"}`).ToolError(), true)
	}
	want(t, "sent", s.upstream.Count(), 0)
	wantStatus(t, agent.Post("/any/other", "{}"), http.StatusOK)
}

func TestTenWaitForAnHour(t *testing.T) {
	s := start(t, setup{})
	agent, ann := s.as(s.key("ann")), s.signedIn("ann")
	var waiting []task
	for i := range 10 {
		waiting = append(waiting, s.ask(agent, "write_approved", fmt.Sprintf(`{"n":%d}`, i)))
	}
	want(t, "the eleventh", agent.Tool("write_approved", `{"n":10}`).ToolError(), true)
	s.ask(s.as(s.key("bob")), "write_approved", "{}")
	wantText(t, ann.decide(waiting[0], "reject"), "It was rejected")
	s.ask(agent, "write_approved", `{"n":10}`)

	s.Clock.Advance(time.Hour - time.Second)
	ann.open(waiting[1].url)
	s.Clock.Advance(time.Second)
	wantText(t, wantStatus(t, ann.submit("decision", "approve"), http.StatusConflict), "cancelled")
	want(t, "status", agent.Poll(waiting[2].id).Task("status"), "cancelled")
	harness.Must(t, s.App.Sweep(t.Context()))
	for i := range 10 {
		s.ask(agent, "write_approved", fmt.Sprintf(`{"n":%d}`, i))
	}
	s.Drain()
	want(t, "sent", s.upstream.Count(), 0)
}

func TestATaskIsChargedAtSubmissionAndQueuedOnApproval(t *testing.T) {
	s := start(t, setup{limits: roomy + ", money: 4", main: "queue: {capacity: 1, per_caller: 1}"})
	agent, ann := s.as(s.key("ann")), s.signedIn("ann")
	bulk, single := s.ask(agent, "send_bulk", `{"messages":[1,2,3]}`), s.ask(agent, "money_approved", "{}")
	want(t, "charged", agent.Tool("money", "{}").RefusedBy(), "money")
	want(t, "the queue is free", agent.Tool("read_task", "{}").Task("status"), "queued")
	wantText(t, wantStatus(t, ann.decide(bulk, "approve"), http.StatusServiceUnavailable), "queue is full", "3 items")
	s.Drain()
	wantText(t, ann.submit("decision", "approve"), "It is queued")
	wantText(t, agent.Tool("read_task", "{}"), "retry_after")
	s.Drain()

	s.Clock.NextMinute()
	ann.decide(single, "approve")
	s.Drain()
	want(t, "sent", s.upstream.Count(), 3)
	s.ask(agent, "send_bulk", `{"messages":[1,2,3,4]}`)
}

func TestApprovalDoesNotOpenAClosedGate(t *testing.T) {
	s := start(t, setup{})
	agent := s.as(s.key("ann"))
	asked := s.ask(agent, "write_approved", "{}")
	s.setWrites(false)
	s.signedIn("ann").decide(asked, "approve")
	s.Drain()
	want(t, "status", agent.Poll(asked.id).Task("status"), "cancelled")
	want(t, "sent", s.upstream.Count(), 0)
}

func TestArgumentsAreShownWholeOrNotAtAll(t *testing.T) {
	s := start(t, setup{})
	arguments := `{"first":"harmless","text":"` + strings.Repeat("&", 500_000) + `"}`
	asked, ann := s.ask(s.as(s.key("ann")), "write_approved", arguments), s.signedIn("ann")
	shown := ann.open(asked.url)
	wantText(t, shown, "too long for this page")
	want(t, "a part is shown", strings.Contains(shown.Body, "harmless"), false)
	want(t, "download", ann.open("?download").String("text"), strings.Repeat("&", 500_000))
}

func TestNobodyIsAskedToApproveForARevokedGrant(t *testing.T) {
	s := start(t, setup{})
	c, ann := s.client("App"), s.signedIn("ann")
	granted := c.connect(ann)
	agent := s.as(granted.access)
	unopened, opened := s.ask(agent, "write_approved", `{"n":1}`), s.ask(agent, "write_approved", `{"n":2}`)
	ann.open(opened.url)
	c.revoke(granted.refresh)
	wantText(t, wantStatus(t, ann.submit("decision", "approve"), http.StatusConflict), "cancelled", "revoked")
	wantText(t, ann.open(unopened.url), "cancelled", "revoked")
}

func TestApproveIsOfferedOnlyForATaskThatCanRun(t *testing.T) {
	s := start(t, setup{})
	ann := s.signedIn("ann")
	asked := s.ask(s.as(s.key("ann")), "money_approved", "{}")
	const approve = `value="approve"`
	s.setWrites(false)
	wantText(t, ann.open(asked.url), "switched off writes", `value="reject"`)
	wantNoText(t, ann.page, approve)
	s.setWrites(true)
	wantText(t, ann.open(asked.url), approve)

	_, err := s.App.Identity.ChangeUser(t.Context(), s.name, "ann", identity.UserChange{Can: new(identity.SplitRights("read write"))})
	harness.Must(t, err)
	wantText(t, ann.open(asked.url), "lacks the money capability")
	wantNoText(t, ann.page, approve)
}

func TestTheApprovalPageSaysWhoDecidedAndWhatWasFound(t *testing.T) {
	s := start(t, setup{upstream: func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) }})
	s.user("root", "admin")
	ann, agent := s.signedIn("ann"), s.as(s.key("ann"))
	rejected, lost := s.ask(agent, "write_approved", "{}"), s.ask(agent, "money_approved", "{}")
	s.signedIn("root").decide(rejected, "reject")
	wantText(t, ann.open(rejected.url), "Rejected by <bdi>root")

	ann.open(lost.url)
	action, fields := ann.form()
	changed(fields, "decision", "approve")
	ann.send(http.MethodPost, action, fields)
	wantNoText(t, ann.send(http.MethodPost, action, fields), `role="alert"`)
	wantText(t, ann.send(http.MethodPost, action, changed(fields, "decision", "reject")), `role="alert"`)

	s.Drain()
	wantText(t, ann.open(lost.url), "Approved by <bdi>ann", "whether it took effect is uncertain")
	record, err := s.App.Operations.Get(t.Context(), lost.id)
	harness.Must(t, err)
	_, err = s.App.Operations.Settle(t.Context(), record, false, "root", "")
	harness.Must(t, err)
	wantText(t, ann.open(lost.url), "recorded it as not applied")
	wantNoText(t, ann.page, "is uncertain")
}
