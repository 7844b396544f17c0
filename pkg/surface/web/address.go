package web

import (
	"net/http"
	"net/url"

	"github.com/weir/weir/pkg/surface/request"
)

// The paths, within a site, of the pages that link to each other.
const (
	SignInPath   = "/oauth/sign-in"
	ConsentPath  = "/oauth/consent"
	ApprovalPath = "/oauth/approve/" // and a task's id
	AccountPath  = "/oauth/account"
	ConsolePath  = "/console"
)

// URL is the address of that path on the request's site.
func URL(r *http.Request, path string) string { return request.From(r.Context()).SitePath() + path }

// Here is the path and query of the request's own page.
func Here(r *http.Request) string {
	path := request.From(r.Context()).FullPath
	if r.URL.RawQuery == "" {
		return path
	}
	return path + "?" + r.URL.RawQuery
}

// SignInURL is where to sign in before going on to a page of the same site.
func SignInURL(r *http.Request, next string) string {
	return URL(r, SignInPath) + "?next=" + url.QueryEscape(next)
}

// AccountURL is the signed-in person's own page.
func AccountURL(r *http.Request) string { return URL(r, AccountPath) }

// AccountLink leads there, through signing in if need be.
func AccountLink(r *http.Request) Link { return Link{Text: "Go to your account", URL: AccountURL(r)} }
