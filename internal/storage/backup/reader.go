package backup

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"time"

	"beanpole/internal/storage/codec"
)

// The reasons for which a file is refused.
var (
	errForeign  = errors.New("it is not a backup")
	ErrNewer    = errors.New("a newer version of beanpole has written it")
	ErrCutShort = errors.New("it is cut short")
	errDamaged  = errors.New("it is damaged")
)

// Read checks a whole backup, and passes each record to use, which must not keep it. The records
// count only if Read succeeds. With a nil use, it holds no record in memory.
func Read(r io.Reader, use func(record []byte) error) (Summary, error) {
	chunks, err := openChunks(r)
	if err != nil {
		return Summary{}, err
	}
	in := bufio.NewReader(chunks)
	var record []byte
	for {
		size, err := binary.ReadUvarint(in)
		switch {
		case err != nil || size > math.MaxInt32:
			return Summary{}, chunks.explain()
		case size == 0:
			return readSummary(in, chunks)
		case use == nil:
			_, err = in.Discard(int(size))
		default:
			if cap(record) < int(size) {
				record = make([]byte, size)
			}
			_, err = io.ReadFull(in, record[:size])
		}
		if err != nil {
			return Summary{}, chunks.explain()
		}
		if use != nil {
			if err := use(record[:size]); err != nil {
				return Summary{}, err
			}
		}
	}
}

func readSummary(in io.Reader, chunks *chunkReader) (Summary, error) {
	data, err := io.ReadAll(io.LimitReader(in, ChunkSize))
	fields := codec.NewReader(data)
	s := Summary{
		Time: time.Unix(0, int64(fields.NumberUpTo(math.MaxInt64))),
		Jobs: fields.Number(), Damaged: fields.Number(), LastID: fields.NumberUpTo(math.MaxInt64),
	}
	if err != nil || fields.Failed() || fields.Len() > 0 {
		return Summary{}, chunks.explain()
	}
	return s, nil
}

// A chunkReader gives out the data of each chunk once it has checked that.
type chunkReader struct {
	file   io.Reader
	offset int64 // of the next chunk
	sum    uint32
	buffer []byte
	unread []byte
	err    error // io.EOF after the last chunk
}

func openChunks(file io.Reader) (*chunkReader, error) {
	header := make([]byte, headerSize)
	n, err := io.ReadFull(file, header)
	switch start := header[:min(n, len(magic))]; {
	case err != nil && !isEnd(err):
		return nil, err
	case n == 0:
		return nil, fmt.Errorf("%w: it is empty", errForeign)
	case bytes.HasPrefix(bytes.TrimLeft(start, "\ufeff \r\n"), []byte("{")):
		return nil, fmt.Errorf("%w: it looks like a dump, which is for beanpole load", errForeign)
	case bytes.HasPrefix(start, []byte("\x1f\x8b")), bytes.HasPrefix(start, []byte("\x28\xb5\x2f\xfd")):
		return nil, fmt.Errorf("%w: it is compressed, so unpack it first", errForeign)
	case string(start) != magic[:len(start)]:
		return nil, errForeign
	case err != nil:
		return nil, fmt.Errorf("%w, after %d bytes", ErrCutShort, n)
	}
	if found := binary.LittleEndian.Uint32(header[len(magic):]); found > version {
		return nil, fmt.Errorf("%w: it has format %d, and this program reads up to %d", ErrNewer, found, version)
	}
	return &chunkReader{
		file: file, offset: int64(headerSize), sum: crc32.Checksum(header, castagnoli), buffer: make([]byte, chunkHeadSize+ChunkSize),
	}, nil
}

// isEnd is false for an error that only wraps these, such as that of a connection.
func isEnd(err error) bool {
	return err == io.EOF || err == io.ErrUnexpectedEOF //nolint:errorlint // See above.
}

func (c *chunkReader) Read(p []byte) (int, error) {
	if len(c.unread) == 0 && c.err == nil {
		c.unread, c.err = c.next()
	}
	if c.err != nil {
		return 0, c.err
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

func (c *chunkReader) next() ([]byte, error) {
	at, head := c.offset, c.buffer[:chunkHeadSize]
	if err := c.fill(head); err != nil {
		return nil, err
	}
	length := binary.LittleEndian.Uint32(head)
	if length > ChunkSize {
		return nil, fmt.Errorf("%w: the chunk at byte %d has an impossible length", errDamaged, at)
	}
	data := c.buffer[chunkHeadSize:][:length]
	if err := c.fill(data); err != nil {
		return nil, err
	}
	if c.sum = chunkSum(c.sum, head[:4], data); c.sum != binary.LittleEndian.Uint32(head[4:]) {
		return nil, fmt.Errorf("%w: the chunk at byte %d does not match its checksum", errDamaged, at)
	}
	if length > 0 {
		return data, nil
	}
	if _, err := io.ReadFull(c.file, head[:1]); err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("%w: more follows its end at byte %d", errDamaged, c.offset)
}

func (c *chunkReader) fill(p []byte) error {
	n, err := io.ReadFull(c.file, p)
	if c.offset += int64(n); isEnd(err) {
		return fmt.Errorf("%w, after %d bytes", ErrCutShort, c.offset)
	}
	return err
}

// explain returns why the data could not be read as records and a summary.
func (c *chunkReader) explain() error {
	if c.err != nil && !isEnd(c.err) {
		return c.err
	}
	return fmt.Errorf("%w: its checksums are right, but its records make no sense", errDamaged)
}
