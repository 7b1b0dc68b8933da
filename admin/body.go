package admin

import (
	"bufio"
	"bytes"
	"context"
	"errors"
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
	largeReplies = 2
)

// bodyReader reads whole replies into reused buffers, within the limits above. It takes in a
// compressed reply before it unpacks it, so that a slow host never holds the unpacker.
// There is one, so that a poll leaves the other cores to scrapes.
type bodyReader struct {
	buffers sync.Pool
	lines   sync.Pool
	large   chan struct{}
	idle    chan *unpacker
}

type unpacker struct {
	gzip.Reader
	out bytes.Buffer
}

func newBodyReader() *bodyReader {
	b := &bodyReader{
		buffers: sync.Pool{New: func() any { return new(bytes.Buffer) }},
		lines:   sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 16<<10) }},
		large:   make(chan struct{}, largeReplies),
		idle:    make(chan *unpacker, 1),
	}
	b.idle <- new(unpacker)
	return b
}

// read hands use the body without surrounding space, valid only during the call.
// With wanted, it may leave out the lines that have another prefix.
func (b *bodyReader) read(ctx context.Context, reply *http.Response, limit int, wanted []string, use func(body []byte)) error {
	buffer := b.buffers.Get().(*bytes.Buffer)
	defer b.buffers.Put(buffer)
	buffer.Reset()
	source := &io.LimitedReader{R: reply.Body, N: int64(limit) + 1}
	packed := reply.Header.Get("Content-Encoding") == "gzip"

	var err error
	if wanted != nil && !packed {
		err = b.copyLines(buffer, source, wanted)
	} else if _, err = buffer.ReadFrom(io.LimitReader(source, smallReply-bytes.MinRead)); err == nil && buffer.Len() == smallReply-bytes.MinRead {
		select {
		case b.large <- struct{}{}:
			defer func() { <-b.large }()
		case <-ctx.Done():
			return ctx.Err()
		}
		// The pool keeps only small buffers.
		buffer = bytes.NewBuffer(bytes.Clone(buffer.Bytes()))
		_, err = buffer.ReadFrom(source)
	}
	switch {
	case source.N == 0:
		return tooLarge(limit)
	case err != nil:
		return err
	case packed && buffer.Len() > 0:
		return b.unpack(ctx, buffer, limit, use)
	}
	use(bytes.TrimSpace(buffer.Bytes()))
	return nil
}

func tooLarge(limit int) error { return fmt.Errorf("%w: over %d MiB", errTooLarge, limit>>20) }

func (b *bodyReader) unpack(ctx context.Context, packed io.Reader, limit int, use func([]byte)) error {
	var u *unpacker
	select {
	case u = <-b.idle:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() {
		if u.out.Reset(); u.out.Cap() > smallReply {
			u.out = bytes.Buffer{}
		}
		b.idle <- u
	}()
	if err := u.Reset(packed); err != nil {
		return err
	}
	if _, err := u.out.ReadFrom(io.LimitReader(&u.Reader, int64(limit)+1)); err != nil {
		return err
	}
	if u.out.Len() > limit {
		return tooLarge(limit)
	}
	use(bytes.TrimSpace(u.out.Bytes()))
	return nil
}

// copyLines keeps the first line too, which shows what kind of page it is. It drops a line that is longer than its buffer.
func (b *bodyReader) copyLines(into *bytes.Buffer, source io.Reader, prefixes []string) error {
	lines := b.lines.Get().(*bufio.Reader)
	defer b.lines.Put(lines)
	defer lines.Reset(nil)
	lines.Reset(source)
	for midLine := false; ; {
		line, err := lines.ReadSlice('\n')
		keep := into.Len() == 0
		for _, prefix := range prefixes {
			keep = keep || len(line) >= len(prefix) && string(line[:len(prefix)]) == prefix
		}
		tooLong := errors.Is(err, bufio.ErrBufferFull)
		if keep && !midLine && !tooLong {
			into.Write(line)
		}
		switch midLine = tooLong; {
		case into.Len() > smallReply:
			return tooLarge(smallReply)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && !tooLong:
			return err
		}
	}
}
