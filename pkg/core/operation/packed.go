package operation

import (
	"bytes"
	"compress/flate"
	"encoding/json"
	"errors"

	"github.com/weir/weir/pkg/platform/deflate"
)

// recordWords lets a record with small bodies fit the 1 KB of one write unit. It is part of storage
// format 2: after any change to it, the records that are stored cannot be read.
const recordWords = `"approval":true,"by_other":true,"anonymous":true,"tenant":"","plan":"","toolset":"","cause":"",` +
	`"reason":"","hold_keyed":true,"charges":[{"key_free":true,"chunks":,"name":"","excerpt":true,"kind":"oauth"` +
	`{"id":"","state":"succeeded","state":"reserved","state":"running","state":"queued",` +
	`"caller":{"site":"main","account":"user:","user_id":"","user":"","client":"","ip":"",` +
	`"authority":{"caller":{"site":"main","kind":"key","user_id":"","credential_id":"",` +
	`"can":["read","write","money"],"scopes":["read","write","money"]},"site":"main","class":"read"}},` +
	`"correlation_id":"","action":"","class":"write","tool":true,"write":true,"background":true,"cost":1,` +
	`"timeout":25000000000,"destination":"","key":"","digest":"","fingerprint":"","duplicate_window":2000000000,` +
	`"attempts":1,"created":"20Z","started":"20Z","ended":"20Z","deadline":"20Z","slot":"","place":{"n":1},` +
	`"runner":"","parts_expire":"20Z","request":{"size":,"inline":},"response":{"size":,"inline":}}` + "\n" +
	`{"site":"main","upstream":"api","rpc":"tools/call","method":"GET","method":"POST","target":"/",` +
	`"header":{"Accept":["application/json, */*;q=0.5"],"User-Agent":["weir"]},"write":true,"once":true,"user":"",` +
	`"connection":"main#user:","correlation_id":"","idempotency_key":"","via":{"ip":"","host":"","route":"/"}}` + "\n" +
	`{"name":"","arguments":{"content":[{"type":"text","text":""}],"structuredContent":{"isError":false` +
	`{"status":200,"header":{"Cache-Control":["no-store"],"Content-Length":[""],` +
	`"Content-Type":["application/json; charset=utf-8"],"Content-Type":["application/json"],"Date":[" GMT"],` +
	`"Etag":["","Location":["https://","Server":["","Vary":["Accept-Encoding"],"X-Request-Id":[""]}}` + "\n"

var recordCodec = deflate.New(flate.DefaultCompression, recordWords)

// packed returns the record as it is stored: one line of JSON and then its inline parts, compressed.
func (r Record) packed() []byte {
	var inline []byte
	for _, p := range r.parts() {
		p.Inline = len(p.inline)
		inline = append(inline, p.inline...)
	}
	return recordCodec.Compress(pack(r, inline))
}

func unpackRecord(packed []byte) (*Record, error) {
	data, err := recordCodec.Expand(packed)
	if err != nil {
		return nil, err
	}
	line, inline, _ := bytes.Cut(data, []byte("\n"))
	r := &Record{}
	if err := json.Unmarshal(line, r); err != nil {
		return nil, err
	}
	for _, p := range r.parts() {
		if p.Inline < 0 || p.Inline > len(inline) {
			return nil, errors.New("a part is cut short")
		}
		p.inline = inline[:p.Inline]
		inline = inline[p.Inline:]
	}
	return r, nil
}
