package operation

import (
	"compress/flate"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/pkg/platform/deflate"
	"github.com/weir/weir/pkg/platform/dynamo"
)

const (
	chunkBytes = 350 << 10 // before compression; an item ends at 400 KB
	attrData   = "data"
	// thoroughFor bounds the time that a function with a small share of a processor spends on compression.
	thoroughFor = 500 * time.Millisecond
)

var (
	thoroughCodec = deflate.New(flate.DefaultCompression, "")
	quickCodec    = deflate.New(flate.BestSpeed, "")

	errChunkLost = errors.New("a chunk is missing or damaged")
)

func (p part) chunk(i int) dynamo.Key {
	return dynamo.Key{PK: dynamo.Join("chunk", p.Name, strconv.Itoa(i))}
}

// storeChunks compresses one chunk while those before it are on their way.
func (e *Engine) storeChunks(ctx context.Context, data []byte, expires time.Time) (part, error) {
	began := time.Now()
	p := part{Name: token(randomWidth)}
	var writes errgroup.Group
	for chunk := range slices.Chunk(data, chunkBytes) {
		codec := thoroughCodec
		if time.Since(began) > thoroughFor {
			codec = quickCodec
		}
		key := p.chunk(p.Chunks)
		p.Chunks++
		attrs := dynamo.Attrs{
			dynamo.AttrVersion: recordFormat,
			dynamo.AttrTTL:     expires.Unix(),
			attrData:           codec.Compress(chunk),
		}
		writes.Go(func() error { return e.table.PutLarge(ctx, key, attrs) })
	}
	return p, writes.Wait()
}

func (e *Engine) readChunks(ctx context.Context, p part) ([]byte, error) {
	chunks := make([][]byte, p.Chunks)
	var reads errgroup.Group
	for i := range chunks {
		reads.Go(func() error {
			item, err := e.table.Get(ctx, p.chunk(i))
			if err != nil {
				return err
			}
			chunks[i], err = chunkData(item)
			return err
		})
	}
	err := reads.Wait()
	return slices.Concat(chunks...), err
}

func chunkData(item dynamo.Item) ([]byte, error) {
	data := item.Bytes(attrData)
	if data == nil {
		return nil, errChunkLost
	}
	if item.Int(dynamo.AttrVersion) == formerFormat {
		return data, nil
	}
	data, err := thoroughCodec.Expand(data)
	if err != nil {
		return nil, errors.Join(errChunkLost, err)
	}
	return data, nil
}
