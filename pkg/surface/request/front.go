package request

import (
	"context"
	"fmt"
	"net/http"
	"runtime/debug"
	"strings"
	"time"

	"github.com/weir/weir/pkg/core/gate"
	"github.com/weir/weir/pkg/core/timing"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/telemetry/activity"
	"github.com/weir/weir/pkg/telemetry/requestlog"
	"github.com/weir/weir/pkg/wire/apierror"
)

// Front stands before every surface.
type Front struct {
	Policy *policy.Policy
	// Origin is where clients reach Weir, if not at the host that a request names.
	Origin string
	Gate   *gate.Gate
	Log    *requestlog.Log
	Now    func() time.Time
}

// Wrap makes an http.Handler of a surface.
func (f Front) Wrap(surface string, serve Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began := time.Now()
		info, siteExists := f.read(surface, r)
		ctx, cancel := withTimeToAnswer(r.Context())
		defer cancel()
		r = r.WithContext(context.WithValue(ctx, contextKey{}, info))
		reply := &Reply{ResponseWriter: w, info: info}
		if siteExists {
			serveSafely(serve, reply, r)
		} else {
			serveSafely(f.noSuchSite, reply, r)
		}
		reply.WriteHeader(http.StatusOK)
		f.Log.Write(r.Context(), requestlog.Request{
			Receipt: reply.receipt, Err: reply.failure, Status: reply.status, Duration: time.Since(began),
			CorrelationID: info.CorrelationID, Site: info.Site.Name,
			Console: surface == Console, MCP: surface == MCP,
			Method: info.Method, FullPath: info.FullPath, Path: info.Path, IP: info.IP,
		})
	})
}

// withTimeToAnswer ends a request's work so early that its outcome is stored, and its caller told, before
// the gateway answers with a 503 of its own, which would not say whether a write was sent.
func withTimeToAnswer(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, ok := ctx.Deadline()
	if !ok {
		return ctx, func() {}
	}
	return context.WithDeadline(ctx, deadline.Add(-timing.WindUp))
}

func serveSafely(serve Handler, w *Reply, r *http.Request) {
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		err := fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		if w.status == 0 {
			w.Fail(err)
		} else {
			_ = w.Note(err)
		}
	}()
	serve(w, r)
}

func (f Front) noSuchSite(w *Reply, r *http.Request) {
	receipt, err := f.Gate.Enter(r.Context(), w.info.At(gate.Page))
	w.Charged(receipt)
	if err == nil {
		err = apierror.New(apierror.NotFound, "There is no such site")
	}
	w.Fail(err)
}

func (f Front) read(surface string, r *http.Request) (info Info, siteExists bool) {
	origin := f.Origin
	if origin == "" {
		origin = r.URL.Scheme + "://" + r.Host
	}
	path := r.URL.EscapedPath()
	info = Info{
		CorrelationID: activity.NewCorrelationID(f.Now()), Surface: surface, Method: r.Method, FullPath: path, Path: path,
		Site: f.Policy.Sites[policy.MainSite], Origin: origin, SiteURL: origin,
		IP: ClientIP(r, f.Policy.TrustedProxies), credential: Credential(r.Header),
	}
	name, below, named := splitSite(path)
	site := f.Policy.Sites[name]
	if !named || site == nil || name == policy.MainSite {
		return info, !named || surface == REST // on REST, /sites/… may be a route of the main site
	}
	info.Site = site
	info.Path = below
	info.SiteURL = origin + "/sites/" + name
	return info, true
}

// splitSite takes /sites/NAME from the start of a path, or from behind /.well-known/DOCUMENT.
func splitSite(path string) (site, rest string, named bool) {
	var document string
	if tail, ok := strings.CutPrefix(path, "/.well-known/"); ok {
		name, _, _ := strings.Cut(tail, "/")
		document = "/.well-known/" + name
	}
	tail, named := strings.CutPrefix(path[len(document):], "/sites/")
	if !named {
		return "", path, false
	}
	site, _, _ = strings.Cut(tail, "/")
	rest = document + tail[len(site):]
	if rest == "" {
		rest = "/"
	}
	return site, rest, true
}
