package web

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/surface/request"
	"github.com/weir/weir/pkg/wire/apierror"
)

var messages = Set{Files: own}

// Message is a page with a few words and no form.
type Message struct {
	Title, Text string
	Link        Link // optional
	Person      *Person
	Reference   string
}

// Show answers with the message.
func (m Message) Show(w *request.Reply, r *http.Request, status int) {
	messages.Render(w, r, status, "message.html", View{Title: m.Title, Person: m.Person, Data: m})
}

// Wanted reports whether the request comes from a browser that will show a page.
func Wanted(r *http.Request) bool { return strings.Contains(r.Header.Get("Accept"), "text/html") }

// Fail answers with the error: as a page to a browser, and in Weir's JSON shape to anything else.
func Fail(w *request.Reply, r *http.Request, err error) { FailAs(w, r, nil, err) }

// FailAs is Fail for someone who is signed in, and may want to sign in as another.
func FailAs(w *request.Reply, r *http.Request, person *Person, err error) {
	info := request.From(r.Context())
	if !Wanted(r) {
		w.Fail(err)
		return
	}
	failure := w.Note(err)
	status := failure.Kind.Status()
	message := Message{
		Title:     title(status),
		Text:      Sentence(failure.Message),
		Link:      wayOn(r, status),
		Person:    person,
		Reference: info.CorrelationID,
	}
	switch {
	case failure.Budget != "" && failure.Limit == 0:
		message.Title = "Switched off"
		message.Text = fmt.Sprintf("The budget %s is set to 0, so waiting will not help. "+
			"An operator can raise it with: %s", failure.Budget, Command(r, "limits set "+failure.Budget+" N"))
	case failure.RetryAfter == 1:
		message.Text += " Try again in a moment."
	case failure.RetryAfter > 1:
		message.Text += " Try again in " + apierror.Seconds(failure.RetryAfter) + "."
	}
	message.Show(w, r, status)
}

// wayOn is where a person can go from a failure.
func wayOn(r *http.Request, status int) Link {
	switch {
	case status == http.StatusMethodNotAllowed:
	case r.Method == http.MethodPost && status != http.StatusNotFound:
		return Link{Text: "Open the page again", URL: Here(r)}
	case status == http.StatusTooManyRequests || status >= http.StatusInternalServerError:
		return Link{Text: "Try again", URL: Here(r)}
	}
	return AccountLink(r)
}

// IsOurFault tells a failure of Weir or its storage from one that the person can put right.
func IsOurFault(err error) bool {
	return apierror.From(err).Kind.Status() >= http.StatusInternalServerError
}

// Sentence ends a message with one full stop.
func Sentence(message string) string { return strings.TrimSuffix(message, ".") + "." }

// Command writes a weir command as it must be typed for the request's site.
func Command(r *http.Request, arguments string) string {
	if site := request.From(r.Context()).Site.Name; site != policy.MainSite {
		arguments += " --site " + site
	}
	return "weir " + arguments
}

func title(status int) string {
	switch status {
	case http.StatusForbidden, http.StatusUnauthorized:
		return "Not allowed"
	case http.StatusNotFound:
		return "Not found"
	case http.StatusTooManyRequests:
		return "Please wait"
	}
	if status >= http.StatusInternalServerError {
		return "Something is wrong on our side"
	}
	return "That did not work"
}
