package activity

import (
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/weir/weir/pkg/platform/dynamo"
)

// An id from NewID names an item in its caller's partition, at its time. So the table itself lists a
// caller's entries, with no index to pay for, and a flood heats no key but the caller's own.
const (
	homePrefix  = "u"
	callerWidth = 9
	timeWidth   = 11
	randomWidth = 7
	timeStart   = len(homePrefix) + callerWidth
	idWidth     = timeStart + timeWidth + randomWidth
)

// NewID returns an id for an entry of that site, Caller and time.
func NewID(e Entry) string {
	micros := strconv.FormatInt(e.Time.UnixMicro(), 36)
	random := strings.ToLower(rand.Text()[:randomWidth])
	return fmt.Sprintf("%s%s%0*s%s", homePrefix, callerName(e.Site, e.Caller()), timeWidth, micros, random)
}

// Home returns the key of the item with an id from NewID. It reports false for any other id.
func Home(id string) (dynamo.Key, bool) {
	if len(id) != idWidth || !strings.HasPrefix(id, homePrefix) {
		return dynamo.Key{}, false
	}
	micros, err := strconv.ParseInt(id[timeStart:timeStart+timeWidth], 36, 64)
	key := dynamo.Key{
		PK: homePartition(id[len(homePrefix):timeStart]),
		SK: Entry{ID: id, Time: time.UnixMicro(micros)}.SortKey(),
	}
	return key, err == nil
}

func callerName(site, caller string) string { return dynamo.Hash(site, caller)[:callerWidth] }

func homePartition(callerName string) string { return "caller#" + callerName }
