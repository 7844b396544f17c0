package health

import (
	"context"
	"time"

	"github.com/weir/weir/pkg/core/settings"
	"github.com/weir/weir/pkg/upstream"
)

// ObserveCall takes note of what came of a read or a write, in its caller's name.
func (m *Monitor) ObserveCall(ctx context.Context, request *upstream.Request, result upstream.Result) {
	m.For(request).observe(ctx, request.Site, request.Upstream, symptomOf(result), request.Write)
}

func (m *Monitor) observe(ctx context.Context, site, name string, seen symptom, write bool) {
	server := m.server(site, name)
	if server == nil || seen == (symptom{}) {
		return
	}
	lastAnswer := m.lastAnswers[server]
	now := m.config.Now().UTC()
	decide := func(s state) (state, bool) { return s.answered(write) }
	if seen.answered && !m.ownURL { // one caller's server does not speak for another's
		lastAnswer.Store(now.UnixNano())
	}
	if !seen.answered {
		failure := settings.Failure{At: now, What: seen.failure}
		if seen.personal || m.ownURL {
			failure.Caller = m.caller
		}
		decide = func(s state) (state, bool) { return s.failed(failure, time.Unix(0, lastAnswer.Load())) }
	}
	known, fresh := m.remembered(site, name)
	if _, due := decide(known); !due && (fresh || seen.answered) {
		return
	}
	if _, err := m.change(ctx, site, name, decide); err != nil {
		m.config.Log.WarnContext(ctx, "an upstream's health could not be stored",
			"site", site, "upstream", name, "error", err)
	}
}
