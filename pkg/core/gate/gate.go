package gate

import (
	"net/netip"
	"time"

	"github.com/weir/weir/pkg/core/catalog"
	"github.com/weir/weir/pkg/core/health"
	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/core/installation"
	"github.com/weir/weir/pkg/core/operation"
	"github.com/weir/weir/pkg/core/settings"
	"github.com/weir/weir/pkg/limit"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/upstream"
)

// Gate admits requests. It is safe for concurrent use.
type Gate struct {
	Policy       *policy.Policy
	Catalog      *catalog.Catalog
	Identity     *identity.Store
	Settings     *settings.Store
	Installation *installation.Store
	Health       *health.Monitor
	Limiter      *limit.Limiter
	Operations   *operation.Engine
	Sender       upstream.Sender
	Now          func() time.Time
	// StorageTime is what one request may spend waiting for storage.
	StorageTime time.Duration

	lookups keyLookups
	guesses badGuesses
}

// Door is where a request arrived.
type Door int

// The doors.
const (
	Page Door = iota // a page or an OAuth endpoint, whose credential is not the gate's to check
	REST
	MCP
	PublicMCP
)

// Arrival is what a surface knows of a request before it looks at what is asked.
type Arrival struct {
	Door          Door
	CorrelationID string
	Site          string
	Host          string // the public one
	IP            netip.Addr
	Credential    string // empty for none
	Foreign       bool   // it is neither Weir's nor a trusted issuer's
}

// Receipt is the gate's account of a request, for its headers and its log line.
type Receipt struct {
	Caller *identity.Caller // nil unless a credential was verified
	Action string           // the route or tool, once it is known
	// Delegated names the other site whose tool it calls, if it does.
	Delegated string
	TaskID    string
	// Succeeded says that TaskID is of an immediate write that this request has seen through.
	Succeeded bool
	// Recorded says that an operation's record is this request's activity entry.
	Recorded bool
	// Replayed says that the key had been used, and the answer is that first request's outcome.
	Replayed bool
	// Spent holds the budgets that the request spent; a shadow budget may be Over.
	Spent   []limit.Usage
	Refused *limit.Usage
}

// Outcome is what came of a call or a poll.
type Outcome struct {
	Receipt
	Call   *catalog.Call // nil for a poll
	DryRun bool          // Call.Request is what would have been sent
	// Response is the upstream's answer: to an immediate call, or to a task that has ended.
	Response *upstream.Response
	// Withheld says that a replay for an anonymous caller has the status but not the body.
	Withheld bool
	// Operation is the record of a task or of a once-only write. An answer such as a 500 leaves it
	// uncertain, and its Reason then says so.
	Operation *operation.Record
	PollAfter int // seconds, while a task is unfinished
}
