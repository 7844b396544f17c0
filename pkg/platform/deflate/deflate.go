// Package deflate compresses what Weir stores, since DynamoDB bills each KB of each write.
package deflate

import (
	"bytes"
	"compress/flate"
	"io"
	"sync"
)

// Codec compresses at one level. What it has compressed can be expanded only with the same dictionary.
type Codec struct {
	level      int
	dictionary []byte

	mu     sync.Mutex
	writer *flate.Writer // its tables take about 1 MB, so there is one, made at its first use
}

// New returns a Codec with one of compress/flate's levels. The dictionary is text that the data is
// likely to repeat, and may be empty.
func New(level int, dictionary string) *Codec {
	return &Codec{level: level, dictionary: []byte(dictionary)}
}

// Compress returns the data as a raw DEFLATE stream.
func (c *Codec) Compress(data []byte) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.writer == nil {
		c.writer, _ = flate.NewWriterDict(nil, c.level, c.dictionary) // fails only on an unknown level
	}
	var compressed bytes.Buffer
	c.writer.Reset(&compressed)
	_, _ = c.writer.Write(data) // a buffer takes every write
	_ = c.writer.Close()
	return compressed.Bytes()
}

// Expand undoes Compress.
func (c *Codec) Expand(compressed []byte) ([]byte, error) {
	return io.ReadAll(flate.NewReaderDict(bytes.NewReader(compressed), c.dictionary))
}
