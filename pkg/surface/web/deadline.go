package web

import (
	"context"
	"net/http"
	"time"

	"github.com/weir/weir/pkg/core/gate"
)

// beyondGate is the time that storage gets on top of the gate's, which still leaves a 503 within 3 s.
const beyondGate = 400 * time.Millisecond

// WithStorageDeadline starts the time that storage has to answer: on entry, and afresh after a wait
// for somebody else's server.
func WithStorageDeadline(r *http.Request, g *gate.Gate) (*http.Request, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(WithoutStorageDeadline(r), g.StorageTime+beyondGate)
	return r.WithContext(ctx), cancel
}

// WithoutStorageDeadline is the context for a call to another server, which sets a deadline of its own.
func WithoutStorageDeadline(r *http.Request) context.Context {
	return context.WithoutCancel(r.Context())
}
