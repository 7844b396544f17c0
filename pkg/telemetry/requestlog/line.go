package requestlog

import (
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/weir/weir/pkg/platform/clip"
	"github.com/weir/weir/pkg/telemetry/metrics"
	"github.com/weir/weir/pkg/wire/apierror"
)

const (
	maxFieldBytes = 512
	maxCauseBytes = 4096 // room for a panic's stack
)

func fields(r *Request) []slog.Attr {
	attrs := make([]slog.Attr, 0, 24)
	text := func(key, value string) {
		if value != "" {
			attrs = append(attrs, slog.String(key, clip.Text(value, maxFieldBytes)))
		}
	}
	text("correlation_id", r.CorrelationID)
	text("site", r.Site)
	if !r.MCP || r.Action == "" { // an MCP message is always a POST to its site's endpoint
		text("method", r.Method)
		text("path", scrub(r.FullPath))
	}
	attrs = append(attrs, slog.Int("status", r.Status))
	attrs = append(attrs, slog.Int64("ms", r.Duration.Round(time.Millisecond).Milliseconds()))
	text("ip", address(r))
	if r.Caller != nil {
		text("user", r.Caller.User)
		text("client", r.Caller.Client)
	}
	text("action", scrub(r.Action))
	if !r.Succeeded { // nobody has to follow that up, and the correlation id finds its record
		text("task_id", r.TaskID)
	}
	if r.Replayed {
		attrs = append(attrs, slog.Bool("replayed", true))
	}
	text("shadow_refused", strings.Join(shadowed(r), ","))
	if r.Err != nil {
		text("error", string(r.Err.Kind))
		text("budget", r.Err.Budget)
		text("reason", reason(r.Err))
		if r.Err.Cause != nil && r.Err.Kind.Status() >= http.StatusInternalServerError {
			attrs = append(attrs, slog.String("cause", clip.Text(cause(r.Err.Cause), maxCauseBytes)))
		}
	}
	return attrs
}

func level(r *Request) slog.Level {
	if is(r, apierror.Internal) || is(r, apierror.Unavailable) {
		return slog.LevelError
	}
	return slog.LevelInfo
}

func measure(r *Request) (admitted, trouble metrics.Value) {
	switch {
	case is(r, apierror.Unavailable):
		return nil, metrics.LimiterUnavailable()
	case is(r, apierror.TooManyRequests) && r.Err.Budget != "":
		return nil, metrics.Refused(r.Err.Budget)
	}
	spent := make([]string, len(r.Spent))
	for i, usage := range r.Spent {
		spent[i] = usage.Name
	}
	return metrics.Admitted(spent...), metrics.ShadowRefused(shadowed(r)...)
}

func shadowed(r *Request) (budgets []string) {
	for _, usage := range r.Spent {
		if usage.Shadow && usage.Over() {
			budgets = append(budgets, usage.Name)
		}
	}
	return budgets
}

func address(r *Request) string {
	if !r.IP.IsValid() {
		return ""
	}
	return r.IP.String()
}

// reason is the error's message, unless it is of a kind that quotes the request.
func reason(err *apierror.Error) string {
	if err.Kind == apierror.BadRequest || err.Kind == apierror.Unprocessable {
		return ""
	}
	return scrub(err.Message)
}

// cause describes an error with only the host of the URL in it: the rest may hold a secret.
func cause(err error) string {
	text := err.Error()
	if failed, ok := errors.AsType[*url.Error](err); ok {
		var host string
		if parsed, err := url.Parse(failed.URL); err == nil {
			host = parsed.Host
		}
		text = strings.ReplaceAll(text, failed.Error(), (&url.Error{Op: failed.Op, URL: host, Err: failed.Err}).Error())
	}
	return scrub(text)
}

var ownSecret = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`weir_[\w-]{24,}`) })

// scrub hides a key or token of Weir's that a caller put where it does not belong.
func scrub(text string) string {
	if !strings.Contains(text, "weir_") {
		return text
	}
	return ownSecret().ReplaceAllLiteralString(text, "weir_[hidden]")
}
