//go:build browser

package operate_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/weir/weir/pkg/admin"
	"github.com/weir/weir/pkg/core/budget"
	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/tests/harness"
	"github.com/weir/weir/tests/harness/chromium"
)

// What holds for each of the console's pages.
const (
	formsComeBack = `[...document.querySelectorAll("main form[method=post]")].every(
		form => document.getElementById(new URL(form.action).hash.slice(1)))`
	buttonsDiffer = `(names => new Set(names).size === names.length)(
		[...document.querySelectorAll("main :is(button, .button)")].map(e => e.ariaLabel || e.textContent))`
)

// openConsole starts Chromium, and signs in by that link.
func openConsole(f fixture, link string) chromium.Tab {
	f.t.Helper()
	b := chromium.Open(f.t, 1200, 800)
	b.Do(chromedp.Navigate(link))
	b.Click("main button")
	b.Do(chromedp.Navigate(f.URL + "/console"))
	return b
}

func TestBrowserPagesFitWideAndNarrow(t *testing.T) {
	f := scene(t)
	code, _, err := f.App.Identity.CreateLoginCode(t.Context(), policy.MainSite, "oncall", "") // the command would put this machine's name in the pictures
	harness.Must(t, err)
	b := openConsole(f, f.URL+"/oauth/sign-in?code="+code)
	_, _, err = f.App.Identity.CreateKey(t.Context(), policy.MainSite, "support", identity.Scopes,
		identity.WithLabel(strings.Repeat("w", 100)), identity.WithExpiry(f.Clock.Now().AddDate(0, 0, 90)))
	harness.Must(t, err)
	pages := map[string]string{
		"overview": "", "activity": "/activity", "caller": "/caller?name=crm-sync", "limits": "/limits", "queue": "/queue",
		"task": "/task?id=" + f.logs("--outcome uncertain")[0].ID, "users": "/users", "keys": "/keys", "clients": "/clients", "user": "/user?name=support",
	}
	pages["tenants"] = "/tenants"
	pages["tenant"] = "/caller?tenant=acme"
	pages["missing"] = "/user?name=nobody"
	for _, width := range []int64{1200, 768, 375} {
		b.Do(chromedp.EmulateViewport(width, 600))
		for name, path := range pages {
			what := fmt.Sprintf("%s-%d", name, width)
			status := chromium.Ask(b, chromedp.NavigateResponse(f.URL+"/console"+path)).Status
			equal(t, what+": loads", status == http.StatusOK, name != "missing")
			b.Inspect(what, formsComeBack, buttonsDiffer)
		}
	}
	b.Do(chromedp.EmulateViewport(1200, 888), chromedp.Navigate(f.URL+"/console"))
	b.Save("console", chromedp.CaptureScreenshot())

	billing := f.Client(f.KeyOf("main", "billing", "", "read,write,money"))
	for range 3 {
		billing.Post("/v0/outage", "{}")
	}
	f.weir("queue pause")
	f.weir("writes off")
	for _, width := range []int64{1200, 375} {
		b.Do(chromedp.EmulateViewport(width, 600), chromedp.Navigate(f.URL+"/console"))
		contains(t, words(b.Text("main")), "to the upstream api are paused")
		b.Inspect(fmt.Sprint("trouble-", width), formsComeBack)
		b.Do(chromedp.Navigate(f.URL + "/console/queue"))
		b.Inspect(fmt.Sprint("several-", width), `[...document.querySelectorAll("details")].every(e => e.open = true)`)
	}
}

func TestBrowserExplainsARefusalAndActsOnIt(t *testing.T) {
	f := scene(t)
	b := openConsole(f, decode[struct{ URL string }](f, "login oncall").URL)
	refusal := f.logs("--caller crm-sync --outcome refused")[0]

	b.Click(`nav a[href$="/activity"]`)
	b.Fill(`input[name=id]`, refusal.CorrelationID)
	b.Click(`.filters button`)
	contains(t, words(b.Text("main")), "Over the money limit of 10")
	b.Click(`.entries a[href*="name=crm-sync"]`)
	contains(t, words(b.Text("main")), "money at the limit for", "Peak 10 of 10")
	b.Click(`a[href*="budget=money"]`)
	b.Fill(`#add-override input[name=limit]`, "many")
	b.Fill(`#add-override input[name=reason]`, "spring campaign")
	equal(t, "a mistyped limit", b.Click(`#add-override button`), http.StatusUnprocessableEntity)
	b.Fill(`#add-override input[name=limit]`, "15")
	b.Click(`#add-override button`)
	contains(t, words(b.Text("main")), "The limit is saved", "money 15 user crm-sync in 2 h spring campaign oncall")

	b.Fill(`#read-rate`, "100")
	b.Click(`form:has(#read-rate) button`)
	contains(t, words(b.Text("main")), "submit (now 200)", "status (now 1000)")
	b.Settle()
	b.Do(chromedp.Click(chromedp.CSS(`#budget-read input[name=shadow]`)))
	b.Click(`#budget-read button[value=amend-limit]`)
	b.Click(`#budget-money_daily button[value=unset-limit]`)
	b.Click(`button[value=close-writes]`)
	limits := decode[admin.Limits](f, "limits list")
	equal(t, "settings", fmt.Sprint(limits.Budget(budget.Read).Limit, limits.Budget(budget.MoneyDaily).Limit, limits.Gate.Closed), "120 (shadow) off true")
	b.Click(`nav a[href$="/console"]`)
	b.Click(`button[value=open-writes]`)

	b.Click(`a[href$="#uncertain"]`)
	b.Click(`#uncertain a.button`)
	contains(t, words(b.Text("main")), "refund-8841", `"amount":"49.00"`)
	b.Do(chromedp.Click(chromedp.CSS(`input[value=not-applied]`)))
	b.Click(`button[value=settle]`)
	contains(t, words(b.Text("main")), "not applied, by oncall")
	b.Click(`nav a[href$="/queue"]`)
	b.Click(`#queued td button`)
	contains(t, words(b.Text("main")), "The task is cancelled", "Tasks in the queue 1 of 300")
	b.Click(`#approvals a.button`)
	contains(t, words(b.Text("main")), "send_bulk_messages", "customers")

	b.Do(chromedp.Navigate(f.URL + "/console/users"))
	b.Click(`button[value=block]`)
	contains(t, words(f.weir("user list")), "billing read,write,money blocked")
	b.Click(`.tabs a[href$="/clients"]`)
	b.Do(chromedp.Click(chromedp.CSS(`summary`)))
	b.Click(`button[value=revoke-client]`)
	contains(t, words(b.Text("main")), "No client is connected")
}
