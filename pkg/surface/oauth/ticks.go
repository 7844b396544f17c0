package oauth

import (
	"net/http"
	"slices"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/surface/request"
	"github.com/weir/weir/pkg/surface/web"
	"github.com/weir/weir/pkg/wire/apierror"
)

// Chromium forgets a checkbox on a reload, and the pages have no script. So each permission on the
// consent page is a button that looks and sounds like one, and its flow keeps the state.

type choice struct {
	Scope        policy.Right
	Held, Ticked bool
	Focused      bool // it was just pressed. On a refusal none is, or the page would scroll away from the reason
}

// Each scope has its own attribute, so that two presses at once both hold.
func untickedAttr(scope policy.Right) string { return "unticked_" + string(scope) }

func pressedPermission(r *http.Request) bool {
	return r.PostForm.Has("tick") || r.PostForm.Has("untick")
}

// keepTick stores the state that the button asks for, so a double click does what one does.
func (s *server) keepTick(w *request.Reply, r *http.Request, f *flow) error {
	scope := policy.Right(r.PostForm.Get("tick") + r.PostForm.Get("untick"))
	if !slices.Contains(f.Scopes, scope) {
		return apierror.New(apierror.BadRequest, "The client did not ask for that permission")
	}
	change := dynamo.Change{Set: dynamo.Attrs{untickedAttr(scope): r.PostForm.Has("untick")}}
	if _, err := s.Table.Update(r.Context(), flowKey(r.Context(), f.id), change); err != nil {
		return err
	}
	web.Redirect(w, f.page(r)+"&pressed="+string(scope))
	return nil
}

// ticked returns the scopes that Allow gives. A form can lack a tick that the flow has, or have one
// whose removal its page had yet to show, so it takes both.
func (f *flow) ticked(r *http.Request, person *web.Person) []policy.Right {
	scopes := identity.Intersect(f.Scopes, person.Caller.Can)
	if r.Method == http.MethodPost {
		scopes = identity.Intersect(scopes, web.Scopes(r))
	}
	return slices.DeleteFunc(scopes, func(scope policy.Right) bool { return slices.Contains(f.unticked, scope) })
}

func (f *flow) choices(r *http.Request, person *web.Person) (choices []choice) {
	ticked := f.ticked(r, person)
	for _, scope := range f.Scopes {
		choices = append(choices, choice{
			Scope:   scope,
			Held:    slices.Contains(person.Caller.Can, scope),
			Ticked:  slices.Contains(ticked, scope),
			Focused: r.Method != http.MethodPost && r.URL.Query().Get("pressed") == string(scope),
		})
	}
	return choices
}
