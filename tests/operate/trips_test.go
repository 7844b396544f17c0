package operate_test

import (
	"testing"
)

// A page's first two round trips charge its address and read its session.
func TestPagesAndCommandsReadSideBySide(t *testing.T) {
	f := start(t, 1)
	root := f.signIn("main", "root", "admin")
	read(f.Client(f.Key("alice")))
	for path, trips := range map[string]int{"/limits": 3, "/users": 4, "/user?name=alice": 3, "/caller?name=alice": 4} {
		equal(t, "round trips of /console"+path, f.Tap.Measure(func() { root.html(path) }).RoundTrips, trips)
	}
}
