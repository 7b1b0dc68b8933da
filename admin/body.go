package admin

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/klauspost/compress/gzip"
)

// Reply sizes count after decompression. A broker with 1,000 bundles answers with about 330 KiB.
const (
	smallReply = 1 << 20
	maxReply   = 16 << 20
	// Only so many replies may grow past smallReply at once, so that many endless ones cannot add up.
	maxLargeReplies = 2
)

// bodyReader reads whole replies into reused buffers, within the limits above.
type bodyReader struct {
	buffers sync.Pool
	gunzips sync.Pool
	large   chan struct{}
}

func newBodyReader() *bodyReader {
	return &bodyReader{
		buffers: sync.Pool{New: func() any { return new(bytes.Buffer) }},
		gunzips: sync.Pool{New: func() any { return new(gzip.Reader) }},
		large:   make(chan struct{}, maxLargeReplies),
	}
}

// read returns the body without surrounding space. It is valid until release is called.
func (b *bodyReader) read(ctx context.Context, reply *http.Response, limit int) (body []byte, release func(), err error) {
	// The compressed stream is bounded too, as it can go on for ever and yield nothing.
	source := io.LimitReader(reply.Body, int64(limit)+1)
	if reply.Header.Get("Content-Encoding") == "gzip" && reply.ContentLength != 0 {
		gunzip := b.gunzips.Get().(*gzip.Reader)
		defer b.gunzips.Put(gunzip)
		if err := gunzip.Reset(source); err != nil {
			return nil, nil, err
		}
		source = gunzip
	}

	buffer := b.buffers.Get().(*bytes.Buffer)
	buffer.Reset()
	_, err = buffer.ReadFrom(io.LimitReader(source, smallReply-bytes.MinRead))
	if err == nil && buffer.Len() == smallReply-bytes.MinRead {
		defer b.buffers.Put(buffer)
		return b.readLarge(ctx, io.MultiReader(buffer, source), limit)
	}
	if err != nil {
		b.buffers.Put(buffer)
		return nil, nil, err
	}
	return bytes.TrimSpace(buffer.Bytes()), func() { b.buffers.Put(buffer) }, nil
}

func (b *bodyReader) readLarge(ctx context.Context, source io.Reader, limit int) ([]byte, func(), error) {
	select {
	case b.large <- struct{}{}:
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
	release := func() { <-b.large }
	body, err := io.ReadAll(io.LimitReader(source, int64(limit)+1))
	if len(body) > limit {
		err = fmt.Errorf("%w: over %d MiB", errTooLarge, limit>>20)
	}
	if err != nil {
		release()
		return nil, nil, err
	}
	return bytes.TrimSpace(body), release, nil
}
