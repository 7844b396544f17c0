// Package logline makes the logger of an instance, which writes one JSON object a line. CloudWatch
// bills each byte, so a line leaves out what goes without saying: the level INFO, the main site, and
// any empty text.
package logline

import (
	"io"
	"log/slog"

	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/telemetry/metrics"
)

// Options describe where the lines go.
type Options struct {
	Stack string // the dimension of the metrics
	// Undated leaves out the time, for a reader that notes it itself, as CloudWatch does.
	Undated bool
	// Least is the lowest level that is written.
	Least slog.Level
}

// New returns the logger.
func New(out io.Writer, o Options) *slog.Logger {
	return slog.New(slog.NewJSONHandler(out, &slog.HandlerOptions{Level: o.Least, ReplaceAttr: o.shorten}))
}

func (o Options) shorten(_ []string, attr slog.Attr) slog.Attr {
	var needless bool
	switch attr.Key {
	case metrics.Dimension:
		return slog.String(metrics.Dimension, o.Stack)
	case slog.TimeKey:
		needless = o.Undated
	case slog.LevelKey:
		needless = attr.Value.Any() == slog.LevelInfo
	case "site":
		needless = attr.Value.String() == policy.MainSite
	default:
		needless = attr.Value.Kind() == slog.KindString && attr.Value.String() == ""
	}
	if needless {
		return slog.Attr{}
	}
	return attr
}
