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
	dictionary []byte
	writers    sync.Pool // each holds about 1 MB of tables
}

// New returns a Codec with one of compress/flate's levels. The dictionary is text that the data is
// likely to repeat, and may be empty.
func New(level int, dictionary string) *Codec {
	c := &Codec{dictionary: []byte(dictionary)}
	c.writers.New = func() any {
		writer, _ := flate.NewWriterDict(nil, level, c.dictionary) // fails only on an unknown level
		return writer
	}
	return c
}

// Compress returns the data as a raw DEFLATE stream.
func (c *Codec) Compress(data []byte) []byte {
	writer, _ := c.writers.Get().(*flate.Writer)
	defer c.writers.Put(writer)
	var compressed bytes.Buffer
	writer.Reset(&compressed)
	_, _ = writer.Write(data) // a buffer takes every write
	_ = writer.Close()
	return compressed.Bytes()
}

// Expand undoes Compress.
func (c *Codec) Expand(compressed []byte) ([]byte, error) {
	return io.ReadAll(flate.NewReaderDict(bytes.NewReader(compressed), c.dictionary))
}
