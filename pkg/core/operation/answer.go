package operation

import (
	"net/http"
	"slices"
	"unicode/utf8"

	"github.com/weir/weir/pkg/upstream"
)

// storedAnswer is what is kept of an upstream's answer beside its body.
type storedAnswer struct {
	upstream.Response
	// RawHeader repeats the headers that are not UTF-8, which a JSON string would alter.
	RawHeader map[string][][]byte `json:"raw_header,omitempty"`
}

func storedAs(answer upstream.Response) storedAnswer {
	stored := storedAnswer{Response: answer, RawHeader: map[string][][]byte{}}
	stored.Header = withoutCookies(answer.Header)
	for name, values := range stored.Header {
		if slices.ContainsFunc(values, func(value string) bool { return !utf8.ValidString(value) }) {
			for _, value := range values {
				stored.RawHeader[name] = append(stored.RawHeader[name], []byte(value))
			}
		}
	}
	return stored
}

func (s storedAnswer) withBody(body []byte) *upstream.Response {
	answer := s.Response
	answer.Body = body
	answer.Header = withoutCookies(s.Header) // format 1 stored them
	for name, values := range s.RawHeader {
		answer.Header[name] = nil
		for _, value := range values {
			answer.Header[name] = append(answer.Header[name], string(value))
		}
	}
	return &answer
}

// withoutCookies keeps whoever shares the caller's key from getting their session with the upstream.
func withoutCookies(header http.Header) http.Header {
	header = header.Clone()
	header.Del("Set-Cookie")
	header.Del("Set-Cookie2")
	return header
}
