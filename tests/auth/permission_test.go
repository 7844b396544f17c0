package auth

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/tests/harness"
)

const unlimited = roomy + ", read: off, write: off, money: off, tool_call: off, submit: off, mcp_write: off"

// A cell has all rights, or all but the one that its class needs.
type cell struct {
	class            string
	open, can, scope bool
	credential       string // key or token
	surface          string // rest, tool, task, or a task that needs approval and is approved, rejected or unanswered
}

func (c cell) permitted() bool {
	return c.can && c.scope && (c.open || c.class == "read") && c.surface != "rejected" && c.surface != "unanswered"
}

func (c cell) rights(held bool) string {
	return strings.Join(slices.DeleteFunc(strings.Fields(everything), func(right string) bool { return !held && right == c.class }), " ")
}

func TestExactlyThePermittedCellsReachTheUpstream(t *testing.T) {
	for _, class := range strings.Fields(everything) {
		t.Run(class, func(t *testing.T) {
			t.Parallel()
			s := start(t, setup{limits: unlimited})
			app := s.client("App")
			for bits := range 4 {
				c := cell{class: class, can: bits&1 != 0, scope: bits&2 != 0}
				user := fmt.Sprint("user", bits)
				person := s.signedIn(user)
				key := s.KeyOf(s.name, user, "read", strings.ReplaceAll(c.rights(c.scope), " ", ","))
				onMCP, onREST := app.connect(person, "scope", c.rights(c.scope)), app.connect(person, "scope", c.rights(c.scope), "resource", s.url)
				// Only now, since nobody can consent to a right that they lack.
				_, err := s.App.Identity.ChangeUser(t.Context(), s.name, user, identity.UserChange{Can: new(identity.SplitRights(c.rights(c.can) + " admin"))})
				harness.Must(t, err)
				for _, c.open = range []bool{true, false} {
					s.setWrites(c.open)
					for _, c.credential = range []string{"key", "token"} {
						for _, c.surface = range []string{"rest", "tool", "task", "approved", "rejected", "unanswered"} {
							credential := key
							if c.credential == "token" {
								credential = map[bool]tokens{true: onREST, false: onMCP}[c.surface == "rest"].access
							}
							before := s.upstream.Count()
							c.try(s, s.as(credential), person)
							want(t, fmt.Sprintf("%+v", c), s.upstream.Count()-before, map[bool]int{true: 1}[c.permitted()])
						}
					}
				}
			}
		})
	}
}

// try asks for the cell's operation, and checks that a denial says so at once.
func (c cell) try(s *site, caller harness.Client, person *visitor) {
	asked := c
	asked.surface = "tool"
	arguments := fmt.Sprintf(`{"cell":"%v"}`, c)
	if c.surface == "rest" {
		reply := caller.Do(map[bool]string{true: http.MethodGet, false: http.MethodPost}[c.class == "read"], "/"+c.class, "")
		want(s.t, fmt.Sprintf("%+v", c), reply.Status, map[bool]int{true: http.StatusOK, false: http.StatusForbidden}[asked.permitted()])
		return
	}
	suffix, plain := map[string]string{"tool": "", "task": "_task"}[c.surface]
	if !plain {
		suffix = "_approved"
	}
	reply := caller.Tool(c.class+suffix, arguments)
	want(s.t, fmt.Sprintf("%+v denied", c), reply.ToolError(), !asked.permitted())
	if decision, answered := map[string]string{"approved": "approve", "rejected": "reject"}[c.surface]; answered && ran(reply) {
		person.open(reply.Task("approval_url"))
		wantStatus(s.t, person.submit("decision", decision), http.StatusOK)
	}
	s.Drain()
}

func TestWhatIsPublicNeedsOnlyTheGate(t *testing.T) {
	s := start(t, setup{})
	reader := s.KeyOf(s.name, "ann", "read", "read")
	for _, open := range []bool{true, false} {
		s.setWrites(open)
		want(t, "anonymous", ran(s.as("").Tool("open", "{}")), open)
		want(t, "a reader", ran(s.as(reader).Tool("open", "{}")), open)
	}
	want(t, "sent", s.upstream.Count(), 2)
}

func TestRevokingAGrantCancelsItsTasksButExpiryDoesNot(t *testing.T) {
	s := start(t, setup{})
	c, ann := s.client("App"), s.signedIn("ann")
	other := s.client("Other")
	kept, revoked := c.connect(ann), other.connect(ann)
	runs, never := s.as(kept.access).Tool("write_task", `{"n":1}`).Task("task_id"), s.as(revoked.access).Tool("write_task", `{"n":2}`).Task("task_id")
	other.revoke(revoked.refresh)
	s.Clock.Advance(identity.AccessLifetime)
	s.Drain()
	agent := s.as(c.issued(c.refresh(kept.refresh)).access)
	want(t, "expired token", agent.Poll(runs).Task("status"), "succeeded")
	want(t, "revoked grant", agent.Poll(never).Task("status"), "cancelled")
	want(t, "sent", s.upstream.Count(), 1)
}
