// Package approval is the page on which a person approves or rejects a task.
package approval

import (
	"context"
	"embed"
	"html/template"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/weir/weir/pkg/core"
	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/core/operation"
	"github.com/weir/weir/pkg/surface/request"
	"github.com/weir/weir/pkg/surface/web"
	"github.com/weir/weir/pkg/upstream"
	"github.com/weir/weir/pkg/wire/apierror"
)

const listWait = time.Second

//go:embed approval.html
var files embed.FS

var templates = web.Set{Files: files}

// Page has the handler.
type Page struct {
	*core.Services
	// ClientName returns what an OAuth client calls itself, or "".
	ClientName func(ctx context.Context, site, id string) string
}

type approvalView struct {
	*operation.Record
	Waiting    bool
	MayApprove bool
	ClientName string
	Minutes    int // until it is cancelled unanswered
	Request    *upstream.Request
	Arguments  template.HTML // empty when they are too large for a page
	Obstacle   string        // why it could not run if it were approved now
}

// Serve shows the task, or records the decision.
func (p *Page) Serve(w *request.Reply, r *http.Request) error {
	person := web.Require(w, r)
	if person == nil {
		return nil
	}
	info := request.From(r.Context())
	task, err := p.Operations.Get(r.Context(), strings.Trim(info.Path[len(web.ApprovalPath):], "/"))
	if err != nil {
		return err
	}
	if task == nil || !task.Approval || task.Caller.Site != info.Site.Name ||
		task.Caller.UserID != person.Caller.UserID && !person.Caller.IsAdmin() {
		web.FailAs(w, r, person, apierror.New(apierror.NotFound,
			"There is no such task, or it is another user's. Only its own user or an admin can answer it"))
		return nil
	}
	w.About(task.ID)
	if task.State == operation.AwaitingApproval {
		task, err = p.Gate.CancelIfRevoked(r.Context(), task)
		if err != nil {
			return err
		}
	}
	if r.Method != http.MethodPost {
		return p.showApproval(w, r, person, task, nil)
	}
	return p.recordDecision(w, r, person, task)
}

// recordDecision approves or rejects the task, as the posted form says.
func (p *Page) recordDecision(w *request.Reply, r *http.Request, person *web.Person, task *operation.Record) error {
	decide := p.Operations.Approve
	switch r.PostForm.Get("decision") {
	case "approve":
		if !task.MayApprove(person.Caller) {
			return p.showApproval(w, r, person, task, w.Note(apierror.New(apierror.Forbidden,
				"This task needs a second person: an admin other than its own user must approve it.")))
		}
	case "reject":
		decide = p.Operations.Reject
	default:
		return apierror.New(apierror.BadRequest, "The decision must be approve or reject")
	}
	task, err := decide(r.Context(), task, person.Caller.User)
	if apierror.Is(err, apierror.Conflict) || apierror.Is(err, apierror.QueueFull) {
		return p.showApproval(w, r, person, task, w.Note(err))
	}
	if err != nil {
		return err
	}
	web.Redirect(w, request.From(r.Context()).FullPath)
	return nil
}

// showApproval shows what is stored with the task, which is what the worker will send. The form
// carries only the decision.
func (p *Page) showApproval(
	w *request.Reply, r *http.Request, person *web.Person, task *operation.Record, problem *apierror.Error,
) error {
	contents, err := p.Operations.Contents(r.Context(), task)
	if err != nil {
		return err
	}
	if r.URL.Query().Has("download") {
		web.Protect(w)
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Disposition", `attachment; filename="arguments.json"`)
		_, _ = w.Write(contents.Arguments)
		return nil
	}
	view := approvalView{
		Record:     task,
		MayApprove: task.MayApprove(person.Caller),
		Waiting:    task.State == operation.AwaitingApproval,
		Minutes:    int(math.Ceil(task.Deadline.Sub(p.Now()).Minutes())),
		ClientName: p.clientName(r.Context(), task.Caller),
		Request:    contents.Request,
		Arguments:  showArguments(contents.Arguments),
	}
	if view.Waiting {
		view.Obstacle, err = p.obstacle(r.Context(), task, contents.Request)
		if err != nil {
			return err
		}
	}
	page := web.View{Title: "Approve a task", Person: person, Data: view}
	status := http.StatusOK
	if problem != nil {
		status = problem.Kind.Status()
		if !isDecidedAsAsked(r, person, task) {
			page.Notice = web.Notice{Text: problem.Message, Bad: true}
		}
	}
	templates.Render(w, r, status, "approval.html", page)
	return nil
}

// isDecidedAsAsked tells the second click of a double click, which is no problem to the person.
func isDecidedAsAsked(r *http.Request, person *web.Person, task *operation.Record) bool {
	rejects := r.PostForm.Get("decision") == "reject"
	return task.DecidedBy == person.Caller.User && rejects == (task.Cause == operation.Rejected)
}

// obstacle judges a task as the worker would at its turn. Where that takes an upstream's list of tools,
// and none comes in time, it finds nothing, and the worker decides.
func (p *Page) obstacle(ctx context.Context, task *operation.Record, sent *upstream.Request) (string, error) {
	if task.Caller.Authority == nil {
		return "", nil
	}
	rights, err := p.Gate.ReadRights(ctx, task.Caller.Authority)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, listWait)
	defer cancel()
	denial, _ := p.Gate.Recheck(ctx, rights, task, sent)
	return denial, nil
}

// clientName is shown beside the id of whatever submitted a task. The id alone will do where no name can be had.
func (p *Page) clientName(ctx context.Context, caller operation.Caller) string {
	if caller.Authority != nil && caller.Authority.Caller.Kind == identity.KindKey {
		return "An API key"
	}
	return p.ClientName(ctx, caller.Site, caller.Client)
}
