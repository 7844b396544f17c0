//go:build bench

package bench

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/policy"
)

// busyStack has more users, keys, tasks and entries than a page shows.
func busyStack(t *testing.T, tools int) (s *stack, task string) {
	s = newStack(t, tools)
	for range sized(100, 2) {
		must(s.Identity.AddUser(t.Context(), policy.MainSite, unique(), identity.Scopes))(t)
		s.newKey()
		task = s.submit("load")
	}
	return s, task
}

func TestConsole(t *testing.T) {
	s, task := busyStack(t, 0)
	f, session, add := s.function("Console"), s.newSession(), timings("Console pages")
	for _, path := range []string{"", "/activity", "/caller?name=" + user, "/limits", "/queue", "/task?id=" + task, "/users", "/keys", "/clients", "/user?name=" + user} {
		name, _, _ := strings.Cut(path, "?")
		add(s, "/console"+name, usual/4, f.repeat(page(session, "/console"+path), "200 OK"))
	}
	peak("Console", f)
}

// runCommand times weir with those arguments. Its output must contain want.
func runCommand(t *testing.T, env []string, arguments, want string) sample {
	command := exec.CommandContext(t.Context(), programs+"weir", strings.Fields(arguments)...)
	command.Env = env
	began := time.Now()
	output, err := command.CombinedOutput()
	if err != nil || !strings.Contains(string(output), want) {
		t.Fatalf("%v: %v: %.600s", command.Args, err, output)
	}
	return sample{time.Since(began), command.ProcessState.UserTime() + command.ProcessState.SystemTime()}
}

// offline is a probe of a command that needs no stack. NEW in it stands for a new name each time.
func (s *stack) offline(arguments, want string) probe {
	return func() sample {
		return runCommand(s.t, []string{"HOME=" + s.root}, strings.Replace(arguments, "NEW", unique(), 1), want)
	}
}

// command is a probe of one that acts on the stack.
func (s *stack) command(arguments, want string) probe {
	return s.offline(arguments+" --endpoint "+s.endpoint+" --stack "+s.Stack, want)
}

func TestCommands(t *testing.T) {
	s, task := busyStack(t, 2000-5)
	add := timings("Commands")
	for _, c := range []struct{ name, rest string }{
		{"user add", "NEW --can read"}, {"user list", ""}, {"key create", "--user ann --scopes read"}, {"key list", ""}, {"login", user},
		{"limits set", "read 500"}, {"limits list", ""}, {"writes", "on"}, {"task list", ""}, {"task show", task}, {"logs", ""},
		{"limits usage", user}, {"usage", "money_daily"},
	} {
		add(s, "weir "+c.name, usual/10, s.command(c.name+" "+c.rest, ""))
	}
	for _, c := range []struct {
		name string
		of   *stack
	}{{"5", newStack(t, 0)}, {"2,000", s}} {
		add(s, "weir check, "+c.name+" tools", usual/10, s.offline("check --config "+c.of.root+"/weir.yaml", ""))
	}
}
