//go:build browser

package operate_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/tests/harness/chromium"
)

const doubleClick = 200 * time.Millisecond

// shielded shows the notice anew, since a slow machine may have let the second click meet the old page.
const shielded = `(() => {
	const notice = document.querySelector("#notice"), button = document.querySelector("#queued td button")
	notice.remove()
	button.scrollIntoView({block: "center"})
	const box = button.getBoundingClientRect()
	const reachable = () => document.elementFromPoint(box.x + 5, box.y + 5) === button
	const before = reachable()
	document.querySelector("main").append(notice)
	return before && !reachable()
})()`

// The second click meets the next page if the answer is quick, and sends the form again if it is slow.
func TestBrowserDoubleClicksDoWhatOneDoes(t *testing.T) {
	f := start(t, 1)
	f.weir("user add root --can admin")
	alice := f.Client(f.Key("alice"))
	for n := range 8 {
		alice.Tool("import", fmt.Sprintf(`{"n":%d}`, n))
	}
	b := openConsole(f, decode[struct{ URL string }](f, "login root").URL)
	for i, latency := range []time.Duration{0, 250 * time.Millisecond} {
		f.SetLatency(latency)
		b.Do(chromedp.Navigate(f.URL + "/console/queue"))
		third := chromium.Ask(b, chromedp.Evaluate[string](`document.querySelector("#queued tr:nth-child(3) [name=id]").value`))
		b.DoubleClick(`#queued tr:nth-child(3) button`, doubleClick)
		contains(t, b.Text("#notice"), "The task is cancelled", third)
		equal(t, "cancelled", len(f.logs("--outcome cancelled")), i+1)
		equal(t, "the next row is out of reach at first", chromium.Ask(b, chromedp.Evaluate[bool](shielded)), true)

		name := fmt.Sprint("ann", i)
		b.Do(chromedp.Navigate(f.URL + "/console/users"))
		b.Fill(`#add-user [name=name]`, name)
		b.DoubleClick(`#add-user button`, doubleClick)
		contains(t, b.Text("#notice"), "Added "+name)
		b.DoubleClick(`#create-key button`, doubleClick)
		equal(t, "keys", len(decode[listed[identity.Key]](f, "key list --user "+name).Items), 1)
		equal(t, "a call with the key shown", read(f.Client(strings.TrimSpace(b.Text("#secret")))).Status, http.StatusOK)
		b.Inspect("new-key")
		b.DoubleClick(`#sign-in button`, doubleClick)
		contains(t, b.Text("#secret"), "/oauth/sign-in?code=")
		equal(t, "codes made", strings.Count(f.weir("logs"), "Made a sign-in code for "+name), 1)
		b.DoubleClick(`button[value=block]`, doubleClick)
		contains(t, b.Text("#notice"), name+" is blocked")
		contains(t, words(f.weir("user list")), name+" read blocked")
	}
}

func TestBrowserKeepsItsPlaceAndShowsWhatCameOfAForm(t *testing.T) {
	f := start(t, 1)
	f.weir("user add root --can admin")
	b := openConsole(f, decode[struct{ URL string }](f, "login root").URL)
	f.SetLatency(250 * time.Millisecond)
	inSight := func(selector string) string {
		return fmt.Sprintf(`(box => box.top >= 0 && box.bottom <= innerHeight)(document.querySelector(%q).getBoundingClientRect())`, selector)
	}
	const row = "#budget-money_daily"
	b.Do(chromedp.EmulateViewport(375, 600), chromedp.Navigate(f.URL+"/console/limits#overrides"))
	b.Fill(row+" [name=limit]", "2x")
	b.Do(chromedp.Click(chromedp.CSS(row + " [name=shadow]")))
	equal(t, "a mistyped limit", b.Click(row+" button"), http.StatusUnprocessableEntity)
	b.Await(inSight("#notice.bad") + " && " + inSight(row))
	b.Save("refused-375", chromedp.CaptureScreenshot())

	b.Fill(row+" [name=limit]", "2")
	b.Click(row + " button")
	b.Await(inSight("#notice.ok") + " && " + inSight(row))
	contains(t, b.Text("#notice"), "money_daily = 2 (shadow) for everyone")
	b.Do(chromedp.KeyEvent("\t"))
	b.Await(`document.activeElement.ariaLabel === "Limit of money_daily"`)

	b.Do(chromedp.Reload())
	b.Await(`!document.querySelector("#notice")`)
}
