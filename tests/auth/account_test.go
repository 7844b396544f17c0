package auth

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/tests/harness"
)

const userKeys = "user_keys: {scopes: [read, write], max: 2, days: 30}"

var (
	tokenPattern  = regexp.MustCompile(`name="form_token" value="([^"]+)"`)
	secretPattern = regexp.MustCompile(`weir_key_\w+`)
)

func (v *visitor) account() harness.Reply {
	v.t.Helper()
	return wantStatus(v.t, v.open(v.url+"/oauth/account"), http.StatusOK)
}

// do sends a form of the account page, with those fields as name and value.
func (v *visitor) do(action string, fields ...string) harness.Reply {
	v.t.Helper()
	token := tokenPattern.FindStringSubmatch(v.account().Body)[1]
	v.send(http.MethodPost, v.url+"/oauth/account", changed(url.Values{"form_token": {token}, "do": {action}}, fields...))
	return v.follow()
}

func wantNoText(t *testing.T, reply harness.Reply, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(content(reply), text) {
			t.Errorf("%q is in %s", text, content(reply))
		}
	}
}

func TestTheAccountShowsWhatIsThePersonsOwn(t *testing.T) {
	s := start(t, setup{}).shop()
	ann, bob, key := s.signedIn("ann"), s.signedIn("bob"), s.key("ann")
	agent := s.as(s.client("<b>Assistant").connect(ann).access)
	agent.Tool("money", "{}")
	asked := s.ask(agent, "money_approved", `{"n":1}`)
	queued := agent.Tool("write_task", "{}").Task("task_id")
	own := []string{"&lt;b&gt;Assistant", identity.KeyID(s.name, key), "/sites/shop/oauth/approve/" + asked.id, queued}

	wantText(t, ann.account(), append(own, "<strong>8</strong> of 10")...)
	wantNoText(t, ann.page, key, "Create key")
	wantText(t, bob.account(), "<strong>10</strong> of 10")
	wantNoText(t, bob.page, own...)
	ann.decide(asked, "reject")
	wantNoText(t, ann.account(), "Waiting for approval")
}

func TestAPersonEndsTheirOwnThingsAndNobodyElses(t *testing.T) {
	s := start(t, setup{})
	c, ann, bob, key := s.client("Assistant"), s.signedIn("ann"), s.signedIn("bob"), s.key("ann")
	token, bobs, keyID := c.connect(ann).access, c.connect(bob).access, identity.KeyID(s.name, key)
	byHand, byClient := s.as(key).Tool("read_task", "{}").Task("task_id"), s.as(token).Tool("write_task", "{}").Task("task_id")
	watcher := s.as(s.key("ann"))

	bob.do("revoke-key", "id", keyID)
	wantText(t, bob.do("cancel", "id", byHand), "no such task")
	want(t, "after bob's attempt", watcher.Poll(byHand).Task("status"), "queued")
	want(t, "the key after bob's attempt", s.works(key), true)

	for range 2 {
		wantText(t, ann.do("cancel", "id", byHand), "The task read_task is cancelled")
		wantText(t, ann.do("disconnect", "id", c.id), "is disconnected")
		ann.do("revoke-key", "id", keyID)
	}
	wantNoText(t, ann.account(), `id="notice"`, "Assistant")
	s.Clock.Advance(propagation)
	want(t, "the client's task", watcher.Poll(byClient).Task("status"), "cancelled")
	want(t, "the key", s.works(key), false)
	want(t, "the token", s.works(token), false)
	want(t, "bob's token for that client", s.works(bobs), true)
}

func TestAPersonMakesKeysWithinThePolicy(t *testing.T) {
	s := start(t, setup{main: userKeys})
	s.user("reader", "read")
	ann := s.signedIn("ann")
	wantText(t, s.shop().signedIn("ann").do("create-key", "scope", "read"), "only an operator")
	wantText(t, s.signedIn("reader").do("create-key", "scope", "write"), "No key was made")
	for _, scopes := range []string{"", "money", "read admin"} {
		wantText(t, ann.do("create-key", "scope", scopes), "No key was made")
	}
	wantText(t, ann.do("create-key", "label", "typed before"), "No key was made", `value="typed before"`)
	wantNoText(t, ann.page, " checked")
	create := func(attempt string) string {
		return secretPattern.FindString(ann.do("create-key", "scope", "read write", "label", "cron 👩\u200d💻", "attempt", attempt).Body)
	}
	first := create("one")
	want(t, "it works", s.works(first), true)
	want(t, "the same form again", create("one"), first)
	second := create("two")
	want(t, "another", second != "" && second != first, true)
	want(t, "one too many", create("three"), "")
	wantText(t, ann.page, "you may have 2")

	ann.do("revoke-key", "id", identity.KeyID(s.name, first))
	want(t, "the form, at once", create("one"), "")
	wantText(t, ann.page, "has been revoked")
	s.Clock.Advance(identity.RepeatWindow)
	want(t, "the form, later", create("one"), "")
	want(t, "the revoked key", s.works(first), false)
	s.Clock.Advance(30 * 24 * time.Hour)
	want(t, "the other, after its days", s.works(second), false)
}

func TestConnectingAgainReplacesTheEarlierGrant(t *testing.T) {
	s := start(t, setup{})
	c, ann := s.client("App"), s.signedIn("ann")
	earlier, unused, other := c.connect(ann), c.code(ann), s.client("Other").connect(ann)
	write, money := s.as(earlier.access).Tool("write_task", "{}"), s.as(earlier.access).Tool("money_task", "{}")

	ann.open(c.authorizeURL())
	code := c.answer(ann.submit("decision", "allow", "scope", "read write")).Get("code")
	s.Clock.Advance(propagation)
	wantText(t, s.as(earlier.access).Tool("money", `{"n":1}`), "lacks the money scope")
	want(t, "a code from before", c.exchange(unused).String("scope"), "read write")

	latest := c.issued(c.exchange(code))
	s.Clock.Advance(propagation)
	want(t, "the earlier token", s.works(earlier.access), false)
	c.wantRefusal(c.refresh(earlier.refresh), "invalid_grant")
	want(t, "another client", ran(s.as(other.access).Tool("money", `{"n":2}`)), true)
	want(t, "rows", strings.Count(ann.account().Body, `value="disconnect"`), 2)

	s.Drain()
	want(t, "a task that is still allowed", s.as(latest.access).Poll(write.Task("task_id")).Task("status"), "succeeded")
	want(t, "one that is not", s.as(latest.access).Poll(money.Task("task_id")).Task("status"), "cancelled")
}

func TestAnUntickedScopeIsLostOnTheClientsOtherResourceToo(t *testing.T) {
	s := start(t, setup{})
	c, ann := s.client("App"), s.signedIn("ann")
	onMCP := c.connect(ann)
	ann.open(c.authorizeURL("resource", s.url))
	c.issued(c.exchange(c.answer(ann.submit("decision", "allow", "scope", "read")).Get("code")))
	s.Clock.Advance(propagation)
	want(t, "it still reads", s.works(onMCP.access), true)
	wantText(t, s.as(onMCP.access).Tool("money", "{}"), "lacks the money scope")
}

func TestDisconnectingCancelsTheTasksOfAReplacedGrant(t *testing.T) {
	s := start(t, setup{})
	c, ann := s.client("App"), s.signedIn("ann")
	id := s.as(c.connect(ann).access).Tool("write_task", "{}").Task("task_id")
	c.revoke(c.connect(ann).refresh)
	again := c.connect(ann)
	s.Drain()
	want(t, "status", s.as(again.access).Poll(id).Task("status"), "cancelled")
}

func TestDisconnectingEndsTheClientsUnusedCodes(t *testing.T) {
	s := start(t, setup{})
	c, other, ann, bob := s.client("App"), s.client("Other"), s.signedIn("ann"), s.signedIn("bob")
	c.connect(ann)
	unused, bobs, others := c.code(ann), c.code(bob), other.code(ann)

	ann.do("disconnect", "id", c.id)
	c.wantRefusal(c.exchange(unused), "invalid_grant")
	want(t, "bob's code for that client", s.works(c.issued(c.exchange(bobs)).access), true)
	want(t, "ann's code for another client", s.works(other.issued(other.exchange(others)).access), true)
}
