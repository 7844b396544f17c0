package approval

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html/template"
	"strings"

	"github.com/weir/weir/pkg/surface/web"
)

const maxShownBytes = 2 << 20 // of HTML, well inside what Lambda can answer with

var quoter = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\t", `\t`)

// showArguments lays JSON out for a person, or returns "" if it cannot show all of it. Numbers and
// order stay as written, but strings are decoded, so that no escape can hide what one says.
func showArguments(arguments []byte) template.HTML {
	p := printer{decoder: json.NewDecoder(bytes.NewReader(arguments))}
	p.decoder.UseNumber()
	if !p.value("\n") {
		return ""
	}
	//nolint:gosec // strings went through web.Visible; the rest is JSON's punctuation and literals
	return template.HTML(p.String())
}

type printer struct {
	strings.Builder
	decoder *json.Decoder
}

func (p *printer) value(newline string) bool {
	token, err := p.decoder.Token()
	switch token := token.(type) {
	case json.Delim:
		return p.members(token, newline)
	case string:
		p.WriteString(`"` + string(web.Visible(quoter.Replace(token))) + `"`)
	case nil:
		p.WriteString("null")
	default:
		fmt.Fprint(p, token)
	}
	return err == nil && p.Len() <= maxShownBytes
}

func (p *printer) members(opening json.Delim, newline string) bool {
	p.WriteString(opening.String())
	inner := newline + "  "
	count := 0
	for ; p.decoder.More(); count++ {
		if count > 0 {
			p.WriteByte(',')
		}
		p.WriteString(inner)
		if opening == '{' {
			if !p.value(inner) {
				return false
			}
			p.WriteString(": ")
		}
		if !p.value(inner) {
			return false
		}
	}
	if count > 0 {
		p.WriteString(newline)
	}
	closing, err := p.decoder.Token()
	fmt.Fprint(p, closing)
	return err == nil && p.Len() <= maxShownBytes
}
