// Package account is a signed-in person's own page: their budgets, clients, keys and tasks.
package account

import (
	"context"
	"embed"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/admin"
	"github.com/weir/weir/pkg/core"
	"github.com/weir/weir/pkg/core/gate"
	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/core/operation"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/surface/request"
	"github.com/weir/weir/pkg/surface/web"
	"github.com/weir/weir/pkg/telemetry/activity"
	"github.com/weir/weir/pkg/wire/apierror"
)

const tasksPerPage = 20

//go:embed *.html
var files embed.FS

var templates = web.Set{Files: files}

// Page has the handler.
type Page struct{ *core.Services }

// account is a signed-in person's own things. Whatever it does, it does to those alone.
type account struct {
	*core.Services
	person *identity.Caller
	site   *policy.Site
	admin  *admin.Admin // so that their changes are made, and recorded, as an operator's are
}

type accountView struct {
	SiteURL   string
	Approvals []*operation.Record
	Budgets   []budgetLeft
	Clients   []*identity.Grant
	Keys      []*identity.Key
	KeyRule   *policy.UserKeys
	KeyScopes []policy.Right // that they may give a new key
	Typed     web.Typed
	Tasks     activity.Page
}

type budgetLeft struct {
	gate.Remaining
	Resets time.Time
}

// Serve shows the page, or does what one of its forms says.
func (p *Page) Serve(w *request.Reply, r *http.Request) error {
	person := web.Require(w, r)
	if person == nil {
		return nil
	}
	asAdmin, err := web.ActAs(r, person, p.Services)
	if err != nil {
		return err
	}
	a := account{Services: p.Services, person: person.Caller, site: request.From(r.Context()).Site, admin: asAdmin}
	if r.Method != http.MethodPost {
		return a.show(w, r, person, nil)
	}
	err = a.change(w, r, person)
	if err != nil && !web.IsOurFault(err) {
		return a.show(w, r, person, w.Note(err))
	}
	return err
}

// show answers with the page, and with the refusal of one of its forms if there is one.
func (a account) show(w *request.Reply, r *http.Request, person *web.Person, refusal *apierror.Error) error {
	view, err := a.read(r)
	if err != nil {
		return err
	}
	page := web.View{Title: "Your account", Wide: true, Person: person, Data: view}
	page.Nav = []web.Link{{Text: "Your account", URL: web.AccountURL(r), Current: true}}
	if a.person.IsAdmin() {
		page.Nav = append(page.Nav, web.Link{Text: "Console", URL: web.URL(r, web.ConsolePath)})
	}
	status := http.StatusOK
	if refusal != nil {
		status = refusal.Kind.Status()
		page.Notice = web.Notice{Text: web.Sentence(refusal.Message), Bad: true}
		if r.PostForm.Get("do") == "create-key" {
			view.Typed = web.Typed(r.PostForm)
		}
	}
	templates.Render(w, r, status, "account.html", page)
	return nil
}

func (a account) read(r *http.Request) (*accountView, error) {
	ctx := r.Context()
	view := &accountView{SiteURL: request.From(ctx).SiteURL, KeyRule: a.site.UserKeys, KeyScopes: a.keyScopes()}
	var reads errgroup.Group
	reads.Go(func() (err error) {
		view.Approvals, err = a.Operations.AwaitingApproval(ctx, a.site.Name, a.person.Account())
		return err
	})
	reads.Go(func() (err error) {
		view.Budgets, err = a.budgets(ctx)
		return err
	})
	reads.Go(func() (err error) {
		view.Clients, err = a.clients(ctx)
		return err
	})
	reads.Go(func() (err error) {
		view.Keys, err = a.keys(ctx)
		return err
	})
	reads.Go(func() (err error) {
		view.Tasks, err = a.admin.Activity(ctx, activity.Filter{
			Caller: a.person.User, UsersOperations: true, Cursor: r.URL.Query().Get("after"), Limit: tasksPerPage,
		})
		return err
	})
	return view, reads.Wait()
}

func (a account) budgets(ctx context.Context) (budgets []budgetLeft, err error) {
	remaining, err := a.Gate.BudgetsOf(ctx, a.person)
	for _, left := range remaining {
		resets := a.Now().Add(time.Duration(left.ResetSeconds) * time.Second)
		budgets = append(budgets, budgetLeft{Remaining: left, Resets: resets})
	}
	return budgets, err
}

func (a account) clients(ctx context.Context) ([]*identity.Grant, error) {
	grants, err := identity.All(func(page identity.Page) ([]*identity.Grant, string, error) {
		return a.admin.Clients(ctx, a.person.User, page)
	})
	slices.SortStableFunc(grants, func(x, y *identity.Grant) int { return x.Created.Compare(y.Created) })
	return grants, err
}

func (a account) keys(ctx context.Context) ([]*identity.Key, error) {
	keys, err := identity.All(func(page identity.Page) ([]*identity.Key, string, error) {
		return a.admin.Keys(ctx, a.person.User, page)
	})
	slices.SortStableFunc(keys, func(x, y *identity.Key) int { return x.Created.Compare(y.Created) })
	return keys, err
}

func (a account) keyScopes() []policy.Right {
	if a.site.UserKeys == nil {
		return nil
	}
	return identity.Intersect(a.site.UserKeys.Scopes, a.person.Can)
}
