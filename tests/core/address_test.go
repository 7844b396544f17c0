package core

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/weir/weir/tests/harness"
)

func TestAddressesThatShareABudget(t *testing.T) {
	for _, c := range []struct {
		first, second string
		shared        bool
	}{
		{"2001:db8::1", "2001:db8::2", true},
		{"2001:db8::1", "2001:db8:0:1::1", false},
		{"::ffff:192.0.2.1", "::ffff:198.51.100.1", false},
		{"::ffff:192.0.2.1", "192.0.2.1", true},
		{"198.51.100.7, 192.0.2.1", "198.51.100.8, 192.0.2.1", true}, // the client wrote the left one
		{"192.0.2.1, 127.0.0.1", "192.0.2.1:4711", true},
		{"192.0.2.1, nonsense", "192.0.2.2, nonsense", true},
	} {
		t.Run(c.first+" then "+c.second, func(t *testing.T) {
			anonymous := start(t, harness.Options{Policy: "limits: {anon_read: 1}"}, nil).Client("")
			passed(t, anonymous.With("X-Forwarded-For", c.first).Get("/open"))
			equal(t, "refused", anonymous.With("X-Forwarded-For", c.second).Get("/open").RefusedBy() != "", c.shared)
		})
	}
}

func TestForwardedForNeedsATrustedProxy(t *testing.T) {
	anonymous := harness.Start(t, harness.Options{}).Client("")
	for i := range 10 {
		passed(t, anonymous.With("X-Forwarded-For", fmt.Sprintf("192.0.2.%d", i)).Get("/v0/plans"))
	}
	equal(t, "refused by", anonymous.With("X-Forwarded-For", "192.0.2.99").Get("/v0/plans").RefusedBy(), "anon_read")
}

func TestAddressBudgetComesBeforeTheCredential(t *testing.T) {
	f := start(t, harness.Options{Policy: "limits: {ip: 3}"}, nil)
	unknown := f.Key("bob")
	bad := f.Client(f.key[:len(f.key)-4] + "aaaa")
	passed(t, f.client.Get("/items"))
	status(t, bad.Get("/open"), http.StatusUnauthorized) // never a fall-back to anonymous
	status(t, bad.Poll("unknown"), http.StatusUnauthorized)
	equal(t, "refused by", bad.Poll("unknown").RefusedBy(), "ip")

	for _, client := range []harness.Client{f.client, bad, f.Client(unknown), f.Client("")} {
		cost := f.Tap.Count(func() {
			equal(t, "refused by", status(t, client.Get("/items"), http.StatusTooManyRequests).RefusedBy(), "ip")
		})
		for _, call := range cost.Calls {
			if strings.HasSuffix(call.Operation, "GetItem") {
				t.Errorf("a credential was looked up: %s", call.Body)
			}
		}
	}
	passed(t, f.Client("").Get("/healthz"))
	toolError(t, f.client.Poll("unknown"), "no task") // polls are outside ip
}

func TestAClientThatSendsFarTooMuchStillReadsWhy(t *testing.T) {
	f := start(t, harness.Options{}, nil)
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(f.URL, "http://"))
	harness.Must(t, err)
	defer conn.Close()
	// Like many clients, this one reads only once it has sent everything.
	const length = 30 << 20
	_, err = fmt.Fprintf(conn, "POST /items HTTP/1.1\r\nHost: weir\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s", length, make([]byte, length))
	harness.Must(t, err)
	answer, err := io.ReadAll(conn)
	harness.Must(t, err)
	contains(t, string(answer), "413", "4 MiB")
}

func TestAnEmptyCredentialIsNotAnonymous(t *testing.T) {
	f := start(t, harness.Options{}, nil)
	status(t, f.Client("").With("Authorization", "Bearer ").Get("/open"), http.StatusUnauthorized)
	status(t, f.Client("").With("X-API-Key", "").Get("/open"), http.StatusUnauthorized)
	status(t, f.client.With("X-API-Key", f.Key("bob")).Get("/open"), http.StatusUnauthorized)
	status(t, f.Client("").Get("/items"), http.StatusUnauthorized)
	equal(t, "upstream calls", f.api.Count(), 0)
	passed(t, f.Client("").With("X-API-Key", f.key).Get("/items"))
}
