// Package console is the operator's pages, at /console of each site, for that site's admins. It only
// shows what package admin returns and hands it forms: it holds no rule of its own.
package console

import (
	"context"
	"embed"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/weir/weir/pkg/admin"
	"github.com/weir/weir/pkg/core"
	"github.com/weir/weir/pkg/surface/request"
	"github.com/weir/weir/pkg/surface/web"
	"github.com/weir/weir/pkg/wire/apierror"
)

const pageTimeout = 2500 * time.Millisecond

//go:embed pages
var pages embed.FS

// adminRequest is a signed-in admin's request.
type adminRequest struct {
	*http.Request
	admin  *admin.Admin
	person *web.Person
	info   request.Info
	query  url.Values
}

// asked returns a parameter of the query, and field one of the form, without the spaces of a careless copy.
func (r *adminRequest) asked(name string) string { return strings.TrimSpace(r.query.Get(name)) }
func (r *adminRequest) field(name string) string { return strings.TrimSpace(r.PostForm.Get(name)) }
func (r *adminRequest) ticked(name string) bool  { return r.field(name) != "" }

func (r *adminRequest) console() string { return web.URL(r.Request, web.ConsolePath) }

type console struct {
	services  *core.Services
	templates web.Set
}

// New returns the console.
func New(services *core.Services) request.Handler {
	files, _ := fs.Sub(pages, "pages") // fails only for an invalid name
	c := &console{services: services, templates: web.Set{Files: files, Shared: []string{"parts/*.html"}, Funcs: funcs()}}
	return c.serveHTTP
}

func (c *console) serveHTTP(w *request.Reply, r *http.Request) {
	info := request.From(r.Context())
	r, err := web.Enter(w, r, c.services.Gate)
	if err != nil {
		web.Fail(w, r, err)
		return
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead && r.Method != http.MethodPost {
		w.Header().Set("Allow", "GET, HEAD, POST")
		web.Fail(w, r, apierror.New(apierror.MethodNotAllowed, "The console takes GET and POST"))
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), pageTimeout)
	defer cancel()
	r = r.WithContext(ctx)
	person := web.Require(w, r)
	if person == nil {
		return
	}
	if err := c.serve(w, &adminRequest{Request: r, person: person, info: info, query: r.URL.Query()}); err != nil {
		web.FailAs(w, r, person, apierror.OrStorageDown(err))
	}
}

func (c *console) serve(w *request.Reply, r *adminRequest) (err error) {
	if !r.person.Caller.IsAdmin() {
		return apierror.New(apierror.Forbidden,
			"The console is for admins of this site. An operator can make you one with: %s",
			web.Command(r.Request, "user set NAME --can admin"))
	}
	r.admin, err = web.ActAs(r.Request, r.person, c.services)
	if err != nil {
		return err
	}
	if r.Method == http.MethodPost {
		return c.submit(w, r)
	}
	return c.show(w, r, http.StatusOK, web.Notice{}, form{})
}
