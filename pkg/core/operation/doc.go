// Package operation is the one state machine behind tasks and once-only writes. An immediate write
// is an operation that its own request runs; a task is one that package worker runs.
//
// # States
//
// [Transitions] is this diagram as data. A record is stored only along one of its edges, and only on
// the revision that the change was decided from.
//
//	(not stored) ◄──── released ──── reserved
//	  │   └──── a key or a counter ────► │
//	  └─────────────────┬────────────────┘
//	          ┌─────────┴─────────┬─────────────────┬──────────────────┐
//	          ▼     approved      ▼     claimed     ▼                  │ withdrawn
//	awaiting_approval ───────► queued ─────────► running ──► succeeded │
//	    │     ▲                 │ │ ▲            │ │ │ │                │
//	    │     └── taken back ───┘ │ └─ not sent, ┘ │ │ └───► failed     │
//	    │                         │   or a read    │ └─────► uncertain ◄── (not stored)
//	    │                         │   to retry     │ withdrawn          │
//	    └─────────────────────────┴────────────────┴───────► cancelled ◄┘
//
// The four states on the right are terminal. A record that is awaiting_approval, queued or uncertain
// can also be stored again in the same state, with a note such as a settlement. A REST write without
// a key gets a record only if it ends uncertain, which is the short edge into that state. Some edges are
// not drawn: a queued task is failed once it has waited for its upstream for queue.patience, and a
// write that waits in a restored table becomes uncertain.
//
// # Running by a mark
//
// Most immediate writes are never stored as running. Their reserved record names the item that counts
// their caller's minute, and the write that charges that item sets a mark in it. A reserved record with
// its mark is running, to its holder and to everyone else, and its outcome is stored over it. Where other
// items must admit too, the mark is set after them. The record is stored as running instead if the caller
// is anonymous, the call spends an amount, or the item is full of marks.
//
// # The guarantee
//
// A write is sent only by the one attempt that made it running, after that was confirmed, and only
// once. Before that it holds a [Reservation], which needs no clean-up: it ends with its lease. Whoever
// then finds one that may be marked fences its counter, and so learns for good whether it was.
//
// # On failure
//
// If a running attempt does not report back, whoever first sees the record after its deadline stores
// it as uncertain, and nothing sends it again. The sweeper finds it by its index or by its mark. An attempt
// that knows it sent nothing withdraws its record. So a write is uncertain without having been sent if
// storage applied "running" or the mark, and then heard no more from that process. No design can close
// this window: from the table, such a process looks the same as one that died just after sending. A
// reservation that nobody meets for limit.MarksKept counts as marked too, since its counter is gone.
//
// A refusal is an *apierror.Error. Any other error is storage's, and the caller may try again.
package operation
