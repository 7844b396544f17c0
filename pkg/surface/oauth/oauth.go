// Package oauth is the authorization server of every site. It follows OAuth 2.1 as the MCP
// authorization specification profiles it, and has the page on which people consent. It also routes
// to the other pages under /oauth, which are the packages signin, account and approval.
//
// Every request is charged to its address before its endpoint acts. If storage fails, the answer
// is the gate's 503, never an OAuth error, which would make a client throw its tokens away.
package oauth

import (
	"net/http"
	"slices"
	"strings"

	"github.com/weir/weir/pkg/core"
	"github.com/weir/weir/pkg/core/budget"
	"github.com/weir/weir/pkg/core/gate"
	"github.com/weir/weir/pkg/surface/oauth/account"
	"github.com/weir/weir/pkg/surface/oauth/approval"
	"github.com/weir/weir/pkg/surface/oauth/clientdoc"
	"github.com/weir/weir/pkg/surface/oauth/signin"
	"github.com/weir/weir/pkg/surface/request"
	"github.com/weir/weir/pkg/surface/web"
	"github.com/weir/weir/pkg/wire/apierror"
)

type server struct {
	*core.Services
	documents *clientdoc.Fetcher
	endpoints map[string]endpoint
}

type handler func(*request.Reply, *http.Request) error

type endpoint struct {
	// A handler's error is answered for it. Any but a refusal or a *apierror.Error is taken for storage's.
	get, post handler
	counts    budget.Kind              // what budgets count it as, in addition to a request
	spends    func(*http.Request) bool // which requests count so, if not all
	forPeople bool                     // a page, as against JSON that scripts of any origin may read
}

// New returns the handler of /oauth/* and of both metadata documents.
func New(services *core.Services) request.Handler { return NewOn(services, clientdoc.Internet()) }

// NewOn is New with the network on which client ID metadata documents are fetched.
func NewOn(services *core.Services, network clientdoc.Network) request.Handler {
	s := &server{Services: services, documents: clientdoc.New(network, services.Now)}
	signIn := &signin.Pages{Services: services, Flows: s}
	accountPage := &account.Page{Services: services}
	approvalPage := &approval.Page{Services: services, ClientName: s.clientName}
	s.endpoints = map[string]endpoint{
		serverMetadataPath:            {get: serverMetadata},
		serverMetadataPath + "/mcp":   {get: serverMetadata},
		resourceMetadataPath:          {get: resourceMetadata("")},
		resourceMetadataPath + "/mcp": {get: resourceMetadata("/mcp")},

		"/oauth/register": {post: s.register, counts: budget.Registration},
		"/oauth/token":    {post: s.token, counts: budget.TokenRequest},
		"/oauth/revoke":   {post: s.revoke, counts: budget.Revocation},

		"/oauth/authorize": {forPeople: true, get: s.authorize, counts: budget.Authorization},
		web.ConsentPath:    {forPeople: true, get: s.consent, post: s.consent},
		web.SignInPath: {
			forPeople: true,
			get:       signIn.Offer,
			post:      signIn.RedeemCode,
			counts:    budget.SignInAttempt,
			spends:    signin.RedeemsCode,
		},
		"/oauth/provider": {forPeople: true, get: signIn.LeaveForProvider},
		"/oauth/callback": {forPeople: true, get: signIn.ReturnFromProvider},
		"/oauth/sign-out": {forPeople: true, get: signin.ToAccount, post: signIn.SignOut},
		web.AccountPath:   {forPeople: true, get: accountPage.Serve, post: accountPage.Serve},
		web.ApprovalPath:  {forPeople: true, get: approvalPage.Serve, post: approvalPage.Serve},
	}
	return s.serve
}

func (s *server) serve(w *request.Reply, r *http.Request) {
	r, cancel := web.WithStorageDeadline(r, s.Gate)
	defer cancel()
	info := request.From(r.Context())
	path := strings.TrimSuffix(info.Path, "/")
	if strings.HasPrefix(path, web.ApprovalPath) {
		path = web.ApprovalPath
	}
	e, exists := s.endpoints[path]
	if exists {
		w.Doing(r.Method + " " + path)
	}
	if !e.forPeople {
		allowAnyOrigin(w.Header())
	}
	var kinds []budget.Kind
	if e.counts != "" && r.Method != http.MethodOptions && (e.spends == nil || e.spends(r)) {
		kinds = append(kinds, e.counts)
	}
	r, err := s.enter(w, r, e, kinds)
	switch {
	case err != nil:
	case !exists:
		err = apierror.New(apierror.NotFound, "There is no such endpoint")
	default:
		err = e.serve(w, r)
	}
	if err != nil {
		e.fail(w, r, err)
	}
}

// enter charges the request's address. Only a page also learns who is signed in.
func (s *server) enter(w *request.Reply, r *http.Request, e endpoint, also []budget.Kind) (*http.Request, error) {
	if e.forPeople {
		return web.Enter(w, r, s.Gate, also...)
	}
	receipt, err := s.Gate.Enter(r.Context(), request.From(r.Context()).At(gate.Page), also...)
	w.Charged(receipt)
	return r, err
}

func (e endpoint) serve(w *request.Reply, r *http.Request) error {
	var methods []string
	if e.get != nil {
		methods = append(methods, http.MethodGet, http.MethodHead)
	}
	if e.post != nil {
		methods = append(methods, http.MethodPost)
	}
	allowed := strings.Join(methods, ", ")
	switch {
	case r.Method == http.MethodOptions && !e.forPeople:
		w.Header().Set("Access-Control-Allow-Methods", allowed)
		w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type, MCP-Protocol-Version, *")
		w.Header().Set("Access-Control-Max-Age", "7200")
		w.WriteHeader(http.StatusNoContent)
		return nil
	case !slices.Contains(methods, r.Method):
		w.Header().Set("Allow", allowed)
		return apierror.New(apierror.MethodNotAllowed, "This endpoint takes only %s", allowed)
	case r.Method == http.MethodPost:
		return e.post(w, r)
	default:
		return e.get(w, r)
	}
}

// These endpoints read no cookie, so any origin may call them.
func allowAnyOrigin(header http.Header) {
	header.Set("Access-Control-Allow-Origin", "*")
	header.Set("Access-Control-Expose-Headers",
		"Retry-After, RateLimit, RateLimit-Policy, WWW-Authenticate, X-Correlation-Id")
}
