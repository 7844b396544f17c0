package web

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/surface/request"
	"github.com/weir/weir/pkg/wire/apierror"
)

const maxFormBytes = 64 << 10

// Typed is the fields of a form that was refused, so that its page loses none. It is nil for any other form.
type Typed url.Values

// Value is what was typed into a field, or else the stored value.
func (t Typed) Value(field string, stored any) string {
	if t == nil {
		return fmt.Sprint(stored)
	}
	return url.Values(t).Get(field)
}

// Ticked is Value for a checkbox or a radio button.
func (t Typed) Ticked(field string, value any, stored bool) bool {
	if t == nil {
		return stored
	}
	return slices.Contains(t[field], fmt.Sprint(value))
}

// Attempt is the same for a form that is sent again unchanged in the same session. It is empty for
// one without {{template "attempt"}}.
func Attempt(r *http.Request) identity.Attempt {
	if r.PostForm.Get("attempt") == "" {
		return ""
	}
	return identity.Attempt(dynamo.Hash(SessionCookie.Get(r), r.PostForm.Encode()))
}

// Scopes returns those that are ticked in the form.
func Scopes(r *http.Request) []policy.Right {
	return identity.SplitRights(strings.Join(r.PostForm["scope"], " "))
}

// ReadFormOf is ReadForm, and also demands a token that passes the check.
func ReadFormOf(w *request.Reply, r *http.Request, passes func(token string) bool) error {
	if err := ReadForm(w, r); err != nil {
		return err
	}
	if !passes(r.PostForm.Get("form_token")) {
		return apierror.New(apierror.Forbidden,
			"This form is not from your present session, so nothing was changed. Open the page again")
	}
	return nil
}

// ReadForm fills r.PostForm, unless the browser says that the form is from another origin. A
// sandboxed page of an upstream counts as one.
func ReadForm(w *request.Reply, r *http.Request) error {
	ownOrigin := r.Header.Get("Origin") == request.From(r.Context()).Origin // behind a proxy, Host may differ
	if err := http.NewCrossOriginProtection().Check(r); err != nil && !ownOrigin {
		return &apierror.Error{
			Kind:    apierror.Forbidden,
			Message: "This form was sent from another site, so nothing was changed",
			Cause:   err,
		}
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	if err := r.ParseForm(); err != nil {
		return &apierror.Error{Kind: apierror.BadRequest, Message: "The form is broken, or larger than 64 KiB", Cause: err}
	}
	return nil
}
