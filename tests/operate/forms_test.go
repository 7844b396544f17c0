package operate_test

import (
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/tests/harness"
)

var (
	formTag   = regexp.MustCompile(`(?s)<form .*?</form>`)
	inputTag  = regexp.MustCompile(`<input ([^>]*)>`)
	attribute = regexp.MustCompile(`(\w+)="([^"]*)"`)
	secretTag = regexp.MustCompile(`<pre id="secret">([^<]*)`)
)

// form returns what a browser would send for the button of that name on a page.
func (s session) form(path, button string) url.Values {
	s.T.Helper()
	return formOf(s.T, s.html(path), button)
}

func formOf(t testing.TB, page, button string) url.Values {
	t.Helper()
	name := regexp.QuoteMeta(button)
	pressed := regexp.MustCompile(`name="do" value="([^"]+)"(?: aria-label="` + name + `"|[^>]*>` + name + `<)`)
	for _, form := range formTag.FindAllString(page, -1) {
		do := pressed.FindStringSubmatch(form)
		if do == nil {
			continue
		}
		fields := url.Values{"do": {do[1]}}
		for _, input := range inputTag.FindAllStringSubmatch(form, -1) {
			attrs := map[string]string{}
			for _, pair := range attribute.FindAllStringSubmatch(input[1], -1) {
				attrs[pair[1]] = html.UnescapeString(pair[2])
			}
			if attrs["type"] == "checkbox" && attrs["value"] == "" {
				attrs["value"] = "on"
			}
			if attrs["type"] != "checkbox" || strings.HasSuffix(input[1], " checked") {
				fields.Add(attrs["name"], attrs["value"])
			}
		}
		return fields
	}
	t.Fatalf("no button %q in: %s", button, text(page))
	return nil
}

// told sends a form that must be accepted, and returns the page that it leads to.
func (s session) told(path string, form url.Values) string {
	s.T.Helper()
	reply := s.post(path, form.Encode())
	notice, err := http.ParseSetCookie(reply.Header.Get("Set-Cookie"))
	if reply.Status != http.StatusSeeOther || err != nil {
		s.T.Fatalf("POST %s %v: %d %s", path, form, reply.Status, text(reply.Body))
	}
	browser := session{s.With("Cookie", s.Header.Get("Cookie")+"; "+notice.Name+"="+notice.Value), s.token}
	return browser.page(strings.TrimPrefix(reply.Header.Get("Location"), "/console"))
}

func TestRemovingATemporaryLimitNeverTakesTheOneBeneath(t *testing.T) {
	f := start(t, 1)
	root := f.signIn("main", "root", "admin")
	f.weir("limits set anon_read 25")
	for _, button := range []string{"Remove anon_read for everyone", "Reset anon_read"} {
		for _, wait := range []time.Duration{0, 5 * time.Second} {
			f.weir("limits set anon_read off --for 4s")
			remove := root.form("/limits", button)
			f.Clock.Advance(wait)
			for range 2 {
				contains(t, root.told("/limits", remove), "The limit anon_read = off for everyone until", "no longer in force")
			}
			contains(t, words(f.weir("limits list")), "anon_read 25")
		}
	}
	reset := root.form("/limits", "Reset anon_read")
	f.weir("limits set anon_read 30")
	contains(t, text(root.post("/limits", reset.Encode()).Body), "Nothing was changed", "has become anon_read = 30")
}

func TestSavingATemporaryLimitKeepsItsExpiry(t *testing.T) {
	f := start(t, 1)
	root := f.signIn("main", "root", "admin")
	f.weir("limits set read 25")
	unaware := root.form("/limits", "Save read")
	f.weir("limits set read 90 --for 10m")
	equal(t, "from a page without the temporary limit", root.post("/limits", unaware.Encode()).Status, http.StatusConflict)

	save := root.form("/limits", "Save read")
	save.Set("limit", "70")
	for range 2 {
		contains(t, root.told("/limits", save), "read = 70 for everyone until", "read 70 everyone in 10 min")
	}
	f.Clock.Advance(10 * time.Minute)
	equal(t, "after it has ended", root.post("/limits", save.Encode()).Status, http.StatusConflict)
	contains(t, words(f.weir("limits list")), "read 25 user live")
}

func TestACorrectedFormKeepsItsOtherFields(t *testing.T) {
	f := start(t, 1)
	root := f.signIn("main", "root", "admin")
	save := root.form("/limits", "Save read")
	save.Set("limit", "2x")
	save.Set("shadow", "on")
	again := formOf(t, root.post("/limits", save.Encode()).Body, "Save read")
	equal(t, "what was typed", again.Get("limit"), "2x")
	again.Set("limit", "2")
	contains(t, root.told("/limits", again), "read = 2 (shadow) for everyone")
	contains(t, root.page(""), "counted but not enforced: read")
}

func TestAnOutdatedPageDoesNotUndoAChangeOfAUser(t *testing.T) {
	f := start(t, 1)
	root := f.signIn("main", "root", "admin")
	f.weir("user add ann --can read,money,admin")
	const page = "/user?name=ann"
	save, member := root.form(page, "Save the capabilities"), root.form(page, "Set plan and tenant")
	f.weir("user set ann --can read --tenant acme")
	save.Add("can", "write")
	conflict := root.post(page, save.Encode())
	equal(t, "capabilities", conflict.Status, http.StatusConflict)
	equal(t, "the tenant", root.post(page, member.Encode()).Status, http.StatusConflict)

	save = formOf(t, conflict.Body, "Save the capabilities")
	save.Add("can", "write")
	for range 2 {
		contains(t, root.told(page, save), "ann now can: read write.")
	}
}

func TestNoticesComeOnceAndCarryTheCommandsWarnings(t *testing.T) {
	f := start(t, 1)
	root := f.signIn("main", "root", "admin")
	contains(t, root.told("/limits", root.form("/limits", "Close the gate")), "The write gate is closed.")
	lacks(t, root.page("/limits?done=close-writes"), "The write gate is closed.")
	override := url.Values{"do": {"set-limit"}, "budget": {"read"}, "limit": {"5"}, "kind": {"client"}, "who": {"editor"}}
	contains(t, root.told("/limits", override), "read = 5 for client editor", "No OAuth client has such an id")
}

func TestAUserIsAddedAndGivenAKeyAndALinkInTheConsole(t *testing.T) {
	f := startWith(t, plansPolicy, 1)
	root := f.signIn("main", "root", "admin")
	add := root.form("/users", "Add user")
	add.Set("name", "ann ")
	add.Set("plan", "pro")
	add.Set("tenant", "acme")
	for range 2 {
		contains(t, root.told("/users", add), "Added ann, who can: read, in the tenant acme, on the plan pro.", "Create key")
	}
	add.Add("can", "money")
	taken := root.post("/users", add.Encode())
	equal(t, "another of that name", taken.Status, http.StatusConflict)
	equal(t, "what was ticked", len(formOf(t, taken.Body, "Add user")["can"]), 2)

	const page = "/user?name=ann"
	secretOf := func(form url.Values) string {
		return html.UnescapeString(secretTag.FindStringSubmatch(root.post(page, form.Encode()).Body)[1])
	}
	create := root.form(page, "Create key")
	create.Set("expires", "90d")
	key := secretOf(create)
	equal(t, "the key of a double click", secretOf(create), key)
	equal(t, "keys", len(decode[listed[identity.Key]](f, "key list").Items), 1)
	equal(t, "calls with it", f.admitted(1, f.Client(key), metered), 1)
	equal(t, "sent as", f.sentAs(), "acme|pro")
	f.Clock.Advance(identity.RepeatWindow)
	lacks(t, root.post(page, create.Encode()).Body+root.html(page)+root.html("/activity"), key)

	invite := root.form(page, "Make a sign-in link")
	link, err := url.Parse(secretOf(invite))
	harness.Must(t, err)
	equal(t, "the link of a double click", secretOf(invite), link.String())
	equal(t, "codes made", strings.Count(root.page("/activity"), "Made a sign-in code for ann"), 1)
	guest := f.Client("").With("Content-Type", "application/x-www-form-urlencoded")
	cookie, _, _ := strings.Cut(guest.Post(link.Path, link.RawQuery).Header.Get("Set-Cookie"), ";")
	contains(t, text(guest.With("Cookie", cookie).Get("/oauth/account").Body), "ann Sign out")
	equal(t, "the form of a used link", root.post(page, invite.Encode()).Status, http.StatusConflict)
}
