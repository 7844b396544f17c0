package console

import (
	"net/url"
	"strings"
	"time"

	"github.com/weir/weir/pkg/surface/request"
	"github.com/weir/weir/pkg/surface/web"
	"github.com/weir/weir/pkg/wire/apierror"
)

// screen is one page. Its forms post back to it, and name their action in the field "do".
type screen struct {
	file, title string
	section     string // its entry in the navigation bar
	load        func(*adminRequest) (any, error)
}

func screenAt(path string) screen {
	s, found := map[string]screen{
		"":          {"overview.html", "Overview", "", overview},
		"/activity": {"activity.html", "Recent activity", "/activity", recentActivity},
		"/caller":   {"caller.html", "Use of budgets", "/activity", callerUse},
		"/limits":   {"limits.html", "Limits", "/limits", limits},
		"/queue":    {"queue.html", "Queue", "/queue", queue},
		"/task":     {"task.html", "Task", "/queue", task},
		"/users":    {"users.html", "Users", "/users", users},
		"/tenants":  {"tenants.html", "Tenants", "/users", tenants},
		"/keys":     {"keys.html", "API keys", "/users", keys},
		"/clients":  {"clients.html", "Connected clients", "/users", clients},
		"/user":     {"user.html", "User", "/users", user},
	}[strings.TrimSuffix(strings.TrimPrefix(path, web.ConsolePath), "/")]
	if !found {
		s.load = func(*adminRequest) (any, error) {
			return nil, apierror.New(apierror.NotFound, "The console has no such page")
		}
	}
	return s
}

func navigation(console, section string) []web.Link {
	sections := []struct{ title, path string }{
		{"Overview", ""}, {"Activity", "/activity"}, {"Limits", "/limits"}, {"Queue", "/queue"}, {"Users", "/users"},
	}
	var links []web.Link
	for _, s := range sections {
		links = append(links, web.Link{Text: s.title, URL: console + s.path, Current: s.path == section})
	}
	return links
}

// view is what a page's template sees as .Data.
type view struct {
	Page    any
	Console string // the path of the site's console
	Now     time.Time
	Query   url.Values
	sent    form // the one that this page answers
}

// show answers with the screen. Where the address names nothing, it keeps the navigation and offers a search.
func (c *console) show(w *request.Reply, r *adminRequest, status int, notice web.Notice, sent form) error {
	s := screenAt(r.info.Path)
	page, err := s.load(r)
	if err != nil {
		if web.IsOurFault(err) {
			return err
		}
		problem := w.Note(err)
		page = web.Sentence(problem.Message)
		s.file = "missing.html"
		s.title = "Not found"
		status = max(status, problem.Kind.Status())
	}
	c.templates.Render(w, r.Request, status, s.file, web.View{
		Title: s.title, Wide: true, Nav: navigation(r.console(), s.section), Person: r.person, Notice: notice,
		Data: view{Page: page, Console: r.console(), Now: c.services.Now(), Query: r.query, sent: sent},
	})
	return nil
}
