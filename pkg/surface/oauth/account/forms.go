package account

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/core/operation"
	"github.com/weir/weir/pkg/surface/request"
	"github.com/weir/weir/pkg/surface/web"
	"github.com/weir/weir/pkg/wire/apierror"
)

// change does what one of the account page's forms says. Each names its thing, and sending it twice
// does no more than once.
func (a account) change(w *request.Reply, r *http.Request, person *web.Person) (err error) {
	ctx := r.Context()
	id := r.PostForm.Get("id")
	var done string
	switch r.PostForm.Get("do") {
	case "create-key":
		return a.createKey(w, r, person)
	case "revoke-key":
		done, err = a.revokeKey(ctx, id)
	case "disconnect":
		done, err = a.disconnect(ctx, id, r.PostForm.Get("name"))
	case "cancel":
		done, err = a.cancelTask(ctx, id)
	default:
		return apierror.New(apierror.BadRequest, "The form names no action that this page knows.")
	}
	if err == nil {
		web.Notice{Text: done}.Redirect(w, r, web.AccountURL(r))
	}
	return err
}

// disconnect goes by the client, since it may have been given another grant while the page was open.
// The form has its name, for a double click's second half, which finds no grant.
func (a account) disconnect(ctx context.Context, client, name string) (string, error) {
	grants, err := a.clients(ctx)
	if err != nil {
		return "", err
	}
	for _, grant := range grants {
		if grant.Client != client {
			continue
		}
		if _, err := a.admin.RevokeClient(ctx, grant.ID); err != nil && !apierror.Is(err, apierror.NotFound) {
			return "", err
		}
	}
	return cmp.Or(name, "That client") + " is disconnected. Its tokens stop working within 5 seconds.", nil
}

func (a account) revokeKey(ctx context.Context, id string) (string, error) {
	key, err := a.Identity.Key(ctx, a.site.Name, id)
	if err == nil && key.User == a.person.User {
		_, err = a.admin.RevokeKey(ctx, key.ID)
		if err == nil {
			return fmt.Sprintf("The key %s is revoked. It stops working within 5 seconds.", cmp.Or(key.Label, key.ID)), nil
		}
	}
	if err != nil && !apierror.Is(err, apierror.NotFound) {
		return "", err
	}
	return fmt.Sprintf("The key %s is no longer among yours.", identity.KeyID(a.site.Name, id)), nil
}

func (a account) cancelTask(ctx context.Context, id string) (string, error) {
	task, err := a.Operations.Get(ctx, id)
	if err != nil {
		return "", err
	}
	if task == nil || task.Caller.Site != a.site.Name || task.Caller.UserID != a.person.UserID {
		return "", apierror.New(apierror.NotFound, "You have no such task.")
	}
	task, err = a.Operations.Cancel(ctx, task, "Its user cancelled it, and it never ran.")
	if task == nil || task.State != operation.Cancelled {
		return "", err
	}
	return fmt.Sprintf("The task %s is cancelled, and will never run.", task.Action), nil
}

func (a account) createKey(w *request.Reply, r *http.Request, person *web.Person) error {
	rule := a.site.UserKeys
	if rule == nil {
		return apierror.New(apierror.Forbidden, "On this site, only an operator makes keys.")
	}
	scopes := web.Scopes(r)
	if len(scopes) == 0 || !slices.Equal(identity.Intersect(scopes, a.keyScopes()), scopes) {
		return apierror.Invalid("No key was made. Tick one or more of: %s.", identity.JoinRights(a.keyScopes()))
	}
	options := []identity.KeyOption{
		identity.WithLabel(strings.TrimSpace(r.PostForm.Get("label"))),
		identity.WithAttempt(web.Attempt(r)),
		identity.WithAtMost(rule.Max),
	}
	if rule.Days > 0 {
		options = append(options, identity.WithExpiry(a.Now().AddDate(0, 0, rule.Days)))
	}
	secret, key, err := a.admin.CreateKey(r.Context(), a.person.User, scopes, options...)
	if err != nil {
		return err
	}
	made := struct {
		*identity.Key
		Secret string
	}{key, secret}
	templates.Render(w, r, http.StatusOK, "new-key.html", web.View{Title: "Your new key", Person: person, Data: made})
	return nil
}
