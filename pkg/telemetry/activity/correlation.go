package activity

import (
	"encoding/binary"
	"strconv"
	"time"

	"github.com/google/uuid"
)

// The short form of a correlation id holds the second in which its request arrived. An entry of that
// second or the next is found among its site's by its time, and needs no index by id.
const (
	shortWidth = 8
	// secondsMask makes the seconds repeat after 24 days. The other 11 bits of the short form are random.
	secondsMask = 1<<21 - 1
	arrivalSpan = 2 * time.Second
)

// NewCorrelationID returns a UUID for a request that arrives at that time.
func NewCorrelationID(now time.Time) string {
	id := uuid.New()
	short := binary.BigEndian.Uint32(id[:])&^secondsMask | uint32(now.Unix()&secondsMask)
	binary.BigEndian.PutUint32(id[:], short)
	return id.String()
}

// ShortID is the start of a correlation id, which tables show and entries are found by.
func ShortID(correlationID string) string { return correlationID[:min(len(correlationID), shortWidth)] }

// arrival returns the last second, up to latest, that the id can stand for.
func arrival(correlationID string, latest time.Time) (time.Time, bool) {
	short, err := strconv.ParseInt(ShortID(correlationID), 16, 64)
	age := (latest.Unix() - short) & secondsMask
	return time.Unix(latest.Unix()-age, 0), err == nil && len(correlationID) >= shortWidth
}

// foundByTime reports whether the entry's correlation id tells its time, for as long as it is kept.
func (e Entry) foundByTime() bool {
	if e.Outcome == uncertain || e.Outcome == settled { // these can outlive the id's 24 days
		return false
	}
	arrived, ok := arrival(e.CorrelationID, e.Time)
	return ok && e.Time.Sub(arrived) < arrivalSpan
}
