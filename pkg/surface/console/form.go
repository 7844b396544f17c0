package console

import (
	"cmp"
	"net/http"

	"github.com/weir/weir/pkg/surface/request"
	"github.com/weir/weir/pkg/surface/web"
	"github.com/weir/weir/pkg/wire/apierror"
)

// form is what a template knows of one of its forms. All but the one that was just sent are empty.
type form struct {
	ID     string // of the element that the browser comes back to
	Secret string // what it has made, to be shown this once
	web.Typed
}

// Form returns the form with that id.
func (v view) Form(id string) form {
	if v.sent.ID == id {
		return v.sent
	}
	return form{ID: id}
}

// submit does what a form says. The browser is then sent to a page that says what was done, unless
// there is a problem or a secret to show.
func (c *console) submit(w *request.Reply, r *adminRequest) error {
	name := r.field("do")
	w.Doing("console " + name)
	sent := form{ID: r.field("form")}
	result, err := actionNamed(name)(r)
	switch {
	case err == nil && result.secret == "":
		result.notice.Redirect(w, r.Request, cmp.Or(result.next, web.Here(r.Request)))
		return nil
	case err == nil:
		sent.Secret = result.secret
		return c.show(w, r, http.StatusOK, result.notice, sent)
	case web.IsOurFault(err):
		failure := apierror.StorageDown(err)
		failure.Message = "Storage did not confirm the change. Open the page again to see whether it was made"
		return failure
	}
	problem := w.Note(err)
	// A form that was filled in from an outdated page starts anew, or sending it again would undo the other change.
	if outdated := problem.Kind == apierror.Conflict && r.PostForm.Has("seen"); !outdated {
		sent.Typed = web.Typed(r.PostForm)
	}
	text := cmp.Or(result.notice.Text, "Nothing was changed.") + " " + web.Sentence(problem.Message)
	return c.show(w, r, problem.Kind.Status(), web.Notice{Text: text, Bad: true}, sent)
}
