// Package web is what Weir's HTML pages share: one layout and stylesheet, the headers that keep
// them from being framed, cached or scripted, and the signed-in person with their forms' protection.
//
// Pages carry no script and load nothing. They share an origin with other sites and with proxied
// content, so cookies are per site, and a form counts only if it comes from this origin with its
// session's token.
package web

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"sync"
	"time"

	"github.com/weir/weir/pkg/admin"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/surface/request"
)

var (
	//go:embed layout.html message.html
	own embed.FS
	//go:embed style.css
	commonStyle string
	//go:embed console.css
	consoleStyle string

	stylesheet = commonStyle + consoleStyle
)

// The stylesheet is inline, so that a page is one request.
var contentPolicy = sync.OnceValue(func() string {
	sum := sha256.Sum256([]byte(stylesheet))
	return "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) +
		"'; img-src data:; base-uri 'none'; frame-ancestors 'none'"
})

// Set is the templates of a surface, each parsed when it is first shown. A file defines "content",
// whose dot is a View. It may call {{template "token" $}} in a form, and `visible` on foreign text.
// A form that must not count twice when it is double-clicked also calls {{template "attempt"}}, and
// {{template "secret" .Secret}} shows what it made.
type Set struct {
	Files  fs.FS
	Shared []string // patterns of files that are parsed with each page
	Funcs  template.FuncMap

	parsed sync.Map
}

// View is one page.
type View struct {
	Title  string
	Wide   bool // for tables; otherwise the page is one narrow card
	Nav    []Link
	Person *Person // nil where nobody is signed in
	// Leaves says that the page's form may be answered with a redirect to another origin.
	Leaves bool
	Notice Notice // if empty, the one that a redirect left for this page
	Data   any

	// Render fills in the rest.
	Site string // empty for the main site
	Root string // the path of the site's root, without a trailing slash
	Here string // the path and query of this page
}

// Link is an entry of the navigation bar.
type Link struct {
	Text, URL string
	Current   bool
}

func (s *Set) template(name string) (*template.Template, error) {
	if parsed, ok := s.parsed.Load(name); ok {
		return parsed.(*template.Template), nil
	}
	parsed, err := template.New("layout.html").Funcs(template.FuncMap{
		"visible":    Visible,
		"rights":     admin.Rights,
		"when":       func(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 MST") },
		"random":     rand.Text,
		"stylesheet": func() template.CSS { return template.CSS(stylesheet) }, //nolint:gosec // our own embedded file
	}).Funcs(s.Funcs).ParseFS(own, "layout.html")
	if err == nil {
		parsed, err = parsed.ParseFS(s.Files, append([]string{name}, s.Shared...)...)
	}
	if err != nil {
		return nil, err
	}
	s.parsed.Store(name, parsed)
	return parsed, nil
}

// Render answers with the page that the file defines.
func (s *Set) Render(w *request.Reply, r *http.Request, status int, file string, view View) {
	info := request.From(r.Context())
	view.Root = info.SitePath()
	view.Here = Here(r)
	if view.Notice.Text == "" {
		view.Notice = TakeNotice(w, r)
	}
	if info.Site.Name != policy.MainSite {
		view.Site = info.Site.Name
	}
	var body bytes.Buffer
	parsed, err := s.template(file)
	if err == nil {
		err = parsed.Execute(&body, view)
	}
	if err != nil {
		w.Fail(fmt.Errorf("render %s: %w", file, err))
		return
	}
	Protect(w)
	if view.Leaves { // browsers apply form-action to redirects too
		w.Header().Set("Content-Security-Policy", contentPolicy())
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = body.WriteTo(w)
}

// Protect sets the headers that every answer to a browser carries.
func Protect(w *request.Reply) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentPolicy()+"; form-action 'self'")
	header.Set("X-Frame-Options", "DENY")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
	// With no-referrer, browsers would send our own forms with Origin: null.
	header.Set("Referrer-Policy", "same-origin")
}

// Redirect sends the browser on, with a GET.
func Redirect(w *request.Reply, location string) {
	Protect(w)
	w.Header().Set("Location", location)
	w.WriteHeader(http.StatusSeeOther)
}
