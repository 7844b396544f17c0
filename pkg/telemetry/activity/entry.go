// Package activity is the console's recent activity: tasks, MCP writes, failures, refusals and
// operator changes of the last seven days. It is a sample, not an audit trail: an empty log does
// not prove that a request never arrived.
package activity

import (
	"time"
)

// Retention is how long an entry is kept.
const Retention = 7 * 24 * time.Hour

// Entry is one line of activity. An operation's record carries its own, so it costs no write.
type Entry struct {
	ID            string    `json:"id"` // for an operation, its id
	Time          time.Time `json:"time"`
	Site          string    `json:"site"`
	Outcome       string    `json:"outcome"` // for an operation, its state
	Operation     bool      `json:"operation,omitempty"`
	User          string    `json:"user,omitempty"`
	Client        string    `json:"client,omitempty"`
	IP            string    `json:"ip,omitempty"`
	Action        string    `json:"action,omitempty"`
	Detail        string    `json:"detail,omitempty"`
	CorrelationID string    `json:"correlation_id,omitempty"`
	Budget        string    `json:"budget,omitempty"`
	// Expires is zero for an entry that stays until someone acts on it.
	Expires time.Time `json:"expires,omitzero"`
}

// Caller is what the entry is filed under: its user, or without one its address.
func (e Entry) Caller() string {
	if e.User != "" {
		return e.User
	}
	return e.IP
}

func (e Entry) expired(now time.Time) bool { return !e.Expires.IsZero() && !now.Before(e.Expires) }
