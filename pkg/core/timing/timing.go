// Package timing holds the deadlines that Weir's promises depend on. They are in one place because
// they must add up; the package's test has the sums.
package timing

import "time"

// What others set, and what Weir promises.
const (
	// Gateway is how long API Gateway waits for an answer.
	Gateway = 30 * time.Second
	// ClockSkew is how far apart the clocks of two instances may be.
	ClockSkew = 2 * time.Second
	// Unavailable is the time within which a 503 leaves.
	Unavailable = 3 * time.Second
	// Revocation is the time after which a right that was taken away sends nothing more.
	Revocation = 5 * time.Second
	// Recovery is the time after which a request that a storage fault refused can be repeated.
	Recovery = 45 * time.Second
	// HoldUp is how long a dead worker holds up the queue, beyond its task's timeout.
	HoldUp = 30 * time.Second
	// IdleHoldUp is how long it does, if it had no task yet.
	IdleHoldUp = 2 * time.Minute
)

// Admission.
const (
	// Storage is what one request may spend waiting for storage before its work starts.
	Storage = 2 * time.Second
	// StoragePerMiB is the extra time that a task's large arguments get.
	StoragePerMiB = time.Second
	// CleanUp is the time for undoing what a failed admission had reserved, and GiveBack for its charges.
	CleanUp  = 700 * time.Millisecond
	GiveBack = 200 * time.Millisecond
	// Finish is the time for storing the outcome of an immediate write.
	Finish = 2500 * time.Millisecond
	// Record is the longest that a response waits for its entry in recent activity.
	Record = time.Second
	// WindUp is how long before the gateway gives up a request stops waiting for its upstream.
	WindUp = Finish + Record + 300*time.Millisecond

	// Fresh is how long credentials and settings are trusted, from the start of their read.
	Fresh = 4 * time.Second
	// ReadAhead is how long before they go stale a steady writer reads them again.
	ReadAhead = 2 * time.Second
	// LastSend is the age of those reads past which a call is not sent without reading them again.
	LastSend = 4800 * time.Millisecond

	// FormerAdmission is how long after a change of the settings an instance of storage format 1 may
	// still store a write by the old ones. It can wait 8 s for a list of tools in between.
	FormerAdmission = Fresh + 8*time.Second + Storage + ClockSkew
)

// Outages.
const (
	// ShortestPause is the first wait of writes to an unwell upstream, which doubles up to LongestPause.
	ShortestPause = 2 * time.Second
	LongestPause  = time.Minute
	// Probe is how long an upstream has to answer its health request, or a ping.
	Probe = 2 * time.Second
	// RarestProbe is the longest wait between two of those.
	RarestProbe = 15 * time.Second
)

// Notices.
const (
	// Ring is how long a request may spend on waking the notifier.
	Ring = 400 * time.Millisecond
	// Gather is how long after the start of a ring's second the notifier looks.
	Gather = 2 * time.Second
	// Quiet is the least time between two notices of one type and site.
	Quiet = 4 * time.Second
	// Receiver is how long a receiver has to answer, and Notify the time for all of one ring.
	Receiver = 15 * time.Second
	Notify   = 25 * time.Second
)

// Operations.
const (
	// Lease is how long others respect a reservation whose operation is not stored yet.
	Lease = 15 * time.Second
	// OwnLease is how long its holder relies on it.
	OwnLease = 10 * time.Second
	// MarksListed is how long after a minute's end the marks of its writes are all set, and in the index.
	MarksListed = 30 * time.Second
	// MarksListedLate is the same for an index that has fallen behind.
	MarksListedLate = 6 * time.Hour
	// SlotLease is how long a queue slot is kept for a task that is not stored yet.
	SlotLease = 30 * time.Second
	// FenceKept is how long such a task is then kept from being stored after all. No process lives that long.
	FenceKept = 24 * time.Hour
	// SeatLease is how long a worker's seat is kept for a task that has not started.
	SeatLease = 10 * time.Second
	// Setup is the part of a run's deadline that is left for the storage calls before the send.
	Setup = 5 * time.Second
	// Grace is how long after its deadline a run may still store its outcome.
	Grace = 10 * time.Second
	// Redelivery is how long after a run counts as lost its message comes back.
	Redelivery = 2 * time.Second

	// FirstRetry is the wait of a task whose upstream did not start it. It doubles up to LongestRetry.
	FirstRetry   = time.Second
	LongestRetry = 30 * time.Second
	// Sweep is how often the sweeper runs.
	Sweep = time.Minute

	// KeyKept is how long after its outcome an idempotency key stays in use.
	KeyKept = 24 * time.Hour
	// Approval is how long a task waits for a person.
	Approval = time.Hour
)
