// Package meter is a proxy before an emulator of DynamoDB and SQS. It adds a delay to each call, as
// a network would, and counts what a client of any language asks of AWS.
package meter

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"
)

// Delay is what each call takes on top of the emulator's own time.
const Delay = 5 * time.Millisecond

// Tally is what some work asked of AWS.
type Tally struct {
	Calls      int
	Writes     int           // of items, failed conditions included
	RoundTrips int           // the longest chain of calls that each began after the one before had ended
	Waited     time.Duration // while at least one call was under way
	Units                    // only from Bill
}

// Meter is the proxy.
type Meter struct {
	target string
	client *http.Client
	biller biller

	mu      sync.Mutex
	delay   time.Duration
	billing bool
	tally   Tally
	open    int
	since   time.Time
}

// New returns a Meter before the emulator at that URL. Outside Time and Bill it adds no delay.
func New(target string) *Meter {
	m := &Meter{
		target: target,
		client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64, DisableCompression: true}},
	}
	m.biller = biller{ask: m.ask, tables: map[string]*table{}}
	return m
}

// Time runs the work with Delay on each call.
func (m *Meter) Time(work func()) Tally { return m.measure(Delay, false, work) }

// Hang runs the work while no call is answered.
func (m *Meter) Hang(work func()) { m.measure(time.Hour, false, work) }

// Bill also counts capacity units, for which it reads each item before and after a write. A delay
// well above the time between calls that are made side by side makes RoundTrips exact.
func (m *Meter) Bill(delay time.Duration, work func()) Tally { return m.measure(delay, true, work) }

func (m *Meter) measure(delay time.Duration, billing bool, work func()) Tally {
	m.mu.Lock()
	m.delay, m.billing, m.tally = delay, billing, Tally{}
	m.mu.Unlock()
	work()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.delay, m.billing = 0, false
	return m.tally
}

func (m *Meter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer, err := m.pass(r)
	if err != nil {
		http.Error(w, "meter: "+err.Error(), http.StatusBadGateway)
		return
	}
	maps.Copy(w.Header(), answer.header)
	w.WriteHeader(answer.status)
	_, _ = w.Write(answer.body) // the client reports a broken connection
}

func (m *Meter) pass(r *http.Request) (answer reply, err error) {
	m.mu.Lock()
	delay, billing, depth := m.delay, m.billing, m.tally.RoundTrips+1
	if m.open++; m.open == 1 {
		m.since = time.Now()
	}
	m.mu.Unlock()

	var c call
	var units Units
	defer func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.tally.Calls++
		m.tally.Writes += len(c.writes)
		m.tally.RoundTrips = max(m.tally.RoundTrips, depth)
		m.tally.Read, m.tally.Write = m.tally.Read+units.Read, m.tally.Write+units.Write
		if m.open--; m.open == 0 {
			m.tally.Waited += time.Since(m.since)
		}
	}()

	arrival := time.After(delay)
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return reply{}, err
	}
	if c, err = parse(r.Header.Get("X-Amz-Target"), body); err != nil {
		return reply{}, err
	}
	select {
	case <-arrival:
	case <-r.Context().Done():
		return reply{}, r.Context().Err()
	}
	send := func() (reply, error) { return m.send(r.Context(), r.URL.RequestURI(), r.Header, body) }
	if !billing {
		return send()
	}
	answer, units, err = m.biller.bill(r.Context(), c, send)
	return answer, err
}

type reply struct {
	status int
	header http.Header
	body   []byte
}

func (m *Meter) send(ctx context.Context, path string, header http.Header, body []byte) (reply, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, m.target+path, bytes.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	request.Header = header
	response, err := m.client.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, body}, err
}

// ask makes a DynamoDB call of the meter's own.
func (m *Meter) ask(ctx context.Context, operation string, input []byte) ([]byte, error) {
	answer, err := m.send(ctx, "/", http.Header{
		"X-Amz-Target": {dynamoTarget + operation}, "Content-Type": {"application/x-amz-json-1.0"},
		"Authorization": {
			"AWS4-HMAC-SHA256 Credential=test/20000101/us-east-1/dynamodb/aws4_request, SignedHeaders=host, Signature=0",
		},
	}, input)
	if err == nil && answer.status != http.StatusOK {
		err = fmt.Errorf("%s: %s", operation, strings.TrimSpace(string(answer.body)))
	}
	return answer.body, err
}
