//go:build bench

package bench

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/weir/weir/pkg/policy"
)

// largest leaves room for an envelope.
const largest = policy.MaxBodyBytes - 1<<10

// shape is one way to fill a JSON object to 4 MiB.
type shape struct{ name, members string }

// object is one that no other call has.
func (s shape) object() string { return `{"n":"` + unique() + `","price":1,` + s.members + "}" }

func repeated(element string) string {
	return `"records":[` + strings.Repeat(element+",", largest/(len(element)+1)-1) + element + "]"
}

// distinct lists as many different things as fit, in a seeded order.
func (g generator) distinct(format string) string {
	const idLength, firstID = 4, 36 * 36 * 36
	var list []string
	for _, i := range g.Perm(largest / (len(format) - len("%s") + idLength + 1)) {
		list = append(list, fmt.Sprintf(format, strconv.FormatInt(int64(firstID+i), 36)))
	}
	return strings.Join(list, ",")
}

func ordinaryShape() shape { return shape{"ordinary", `"records":` + newGenerator().records(largest)} }

func nestedShape() shape {
	return shape{"nested", repeated(strings.Repeat(`{"":`, 100) + "0" + strings.Repeat("}", 100))}
}

func membersShape() shape { return shape{"members", newGenerator().distinct(`"%s":0`)} }

// shapes are ordinary JSON, and what costs a parser or an encoder most for its size.
func shapes() []shape {
	return []shape{
		ordinaryShape(),
		nestedShape(),
		{"zeros", repeated("0")},
		membersShape(),
		{"inner members", `"records":[{` + newGenerator().distinct(`"%s":0`) + "}]"},
		{"strings", `"records":[` + newGenerator().distinct(`"%s"`) + "]"},
		{"escapes", `"text":"` + strings.Repeat(`<\"\n&`+"\u2028", largest/9) + `"`},
	}
}

const largeBodyTools = `tools:
  strict_echo:
    upstream: api
    request: POST /echo
    input:
      type: object
      additionalProperties: {type: [string, integer]}
      properties:
        records: {type: array, items: {$ref: "#/$defs/any"}, anyOf: [{uniqueItems: true}, {minItems: 1}]}
      $defs:
        any: {anyOf: [{type: object, additionalProperties: {$ref: "#/$defs/any"}}, {not: {type: object}}]}
  priced_echo: {upstream: api, request: POST /echo/priced, spends: {priced: {from: price}}}
  later_echo: {upstream: api, request: POST /echo, background: true}
  store: {upstream: api, request: POST /canned}
  fetch: {upstream: api, request: GET /canned}
  canned: {upstream: server, class: write}
`

// largeBodyPolicy has a route or tool for each thing that Weir can do with a body.
func largeBodyPolicy(upstream string) []byte {
	source := bytes.Replace(policySource(upstream, 0), []byte("tools:\n"), []byte(largeBodyTools), 1)
	const route = "  - {match: POST /canned, upstream: api}\n"
	server := fmt.Sprintf("  server: {url: %q, protocol: mcp}\n", upstream+"/canned-mcp")
	return bytes.Replace(source, []byte("routes:\n"), []byte(server+spendingRoutes+route), 1)
}
