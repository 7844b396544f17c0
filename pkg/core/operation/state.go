package operation

import (
	"fmt"
	"slices"
)

// State is where an operation stands.
type State string

// The states. Callers are told of neither NotStored nor Reserved.
const (
	NotStored        State = ""
	Reserved         State = "reserved" // its caller is being charged, or its mark says that it is running
	AwaitingApproval State = "awaiting_approval"
	Queued           State = "queued"
	Running          State = "running"
	Succeeded        State = "succeeded"
	Failed           State = "failed"
	Uncertain        State = "uncertain"
	Cancelled        State = "cancelled"
)

// Transitions lists, for each state, every state that may be stored after it. The package's
// documentation draws it.
var Transitions = map[State][]State{
	NotStored:        {Reserved, AwaitingApproval, Queued, Running, Uncertain, Cancelled},
	Reserved:         {NotStored, AwaitingApproval, Queued, Running, Cancelled},
	AwaitingApproval: {AwaitingApproval, Queued, Uncertain, Cancelled},
	Queued:           {AwaitingApproval, Queued, Running, Failed, Uncertain, Cancelled},
	Running:          {Queued, Succeeded, Failed, Uncertain, Cancelled},
	Uncertain:        {Uncertain},
}

// Terminal reports whether the state is final.
func (s State) Terminal() bool {
	return s == Succeeded || s == Failed || s == Uncertain || s == Cancelled
}

// Unstarted reports whether it is the state of a task that waits, for a person or for the worker.
func (s State) Unstarted() bool { return s == AwaitingApproval || s == Queued }

// InWords returns the state as a sentence has it.
func (s State) InWords() string {
	if s == AwaitingApproval {
		return "awaiting approval"
	}
	return string(s)
}

func checkTransition(from, to State) error {
	if !slices.Contains(Transitions[from], to) {
		return fmt.Errorf("an operation cannot go from %q to %q", from, to)
	}
	return nil
}
