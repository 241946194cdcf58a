package bodyfiles

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"beanpole/internal/storage/codec"
	"beanpole/wal"
)

const (
	suffix = ".bodies"
	magic  = "beanbody"

	sumLen     = 4
	trailerLen = 4 + sumLen + len(magic) // the index's length, its checksum, and the magic

	// Overhead is the most that a body takes in a file beyond its bytes.
	Overhead = sumLen + binary.MaxVarintLen64 + binary.MaxVarintLen32
)

// ErrDamaged marks a body or an index that no later read will find intact.
var ErrDamaged = errors.New("it is missing or does not match its checksum")

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A Ref names a body. A job's id is never used again, so it means the same on all nodes.
type Ref struct {
	ID   uint64
	Size uint32
}

// length returns the bytes of the body's record.
func (r Ref) length() int64 { return sumLen + int64(r.Size) }

// A Record is a body's place.
type Record struct {
	Ref
	File   uint32 // from 1
	Offset int64
}

// Name returns the name of a file.
func Name(file uint32) string { return fmt.Sprintf("%010d%s", file, suffix) }

func parseName(name string) (file uint32, ok bool) {
	number, _ := strconv.ParseUint(strings.TrimSuffix(name, suffix), 10, 32)
	return uint32(number), number != 0 && name == Name(uint32(number))
}

// checksum covers the id, so that no job can get another's body.
func checksum(id uint64, body []byte) uint32 {
	return crc32.Update(uint32(id)^uint32(id>>32)^0x9e3779b1, castagnoli, body)
}

func appendIndex(p []byte, refs []Ref) []byte {
	start := len(p)
	for _, r := range refs {
		p = codec.AppendNumbers(p, r.ID, uint64(r.Size))
	}
	index := p[start:]
	p = binary.LittleEndian.AppendUint32(p, uint32(len(index)))
	return append(binary.LittleEndian.AppendUint32(p, checksum(0, index)), magic...)
}

// Index returns the records of a file, in their order.
func (s *Set) Index(file uint32) (records []Record, _ error) {
	err := s.read(file, func(f wal.File) error {
		index, err := readIndex(f)
		offset := int64(0)
		for in := codec.NewReader(index); in.Len() > 0 && !in.Failed(); {
			r := Record{Ref{in.Number(), in.Uint32()}, file, offset}
			records, offset = append(records, r), offset+r.length()
		}
		return err
	})
	return records, err
}

func readIndex(f wal.File) ([]byte, error) {
	size, err := f.Size()
	if err != nil {
		return nil, err
	}
	end := size - int64(trailerLen)
	trailer, err := readAt(f, end, int64(trailerLen))
	if err != nil {
		return nil, err
	}
	if string(trailer[4+sumLen:]) != magic {
		return nil, ErrDamaged
	}
	length := int64(binary.LittleEndian.Uint32(trailer))
	index, err := readAt(f, end-length, length)
	if err == nil && checksum(0, index) != binary.LittleEndian.Uint32(trailer[4:]) {
		return nil, ErrDamaged
	}
	return index, err
}

// Read calls found for each record, in no set order, with its body or why that cannot be read.
// A body may be kept.
func (s *Set) Read(records []Record, found func(i int, body []byte, err error)) {
	order := make([]int, len(records))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(records[a].File, records[b].File), cmp.Compare(records[a].Offset, records[b].Offset))
	})
	for len(order) > 0 {
		n := 1
		for n < len(order) && follows(records[order[n]], records[order[n-1]]) {
			n++
		}
		first, last := records[order[0]], records[order[n-1]]
		var span []byte
		err := s.read(first.File, func(f wal.File) (err error) {
			span, err = readAt(f, first.Offset, last.Offset+last.length()-first.Offset)
			return err
		})
		for _, i := range order[:n] {
			if r := records[i]; err != nil {
				found(i, nil, err)
			} else if p := span[r.Offset-first.Offset:][:r.length():r.length()]; binary.LittleEndian.Uint32(p) != checksum(r.ID, p[sumLen:]) {
				found(i, nil, fmt.Errorf("%s: %w", Name(r.File), ErrDamaged))
			} else {
				found(i, p[sumLen:], nil)
			}
		}
		order = order[n:]
	}
}

// follows reports whether two records are worth one read. The gap at most doubles its size.
func follows(r, previous Record) bool {
	gap := r.Offset - previous.Offset - previous.length()
	return r.File == previous.File && gap >= 0 && gap <= r.length()
}

func (s *Set) read(file uint32, use func(wal.File) error) error {
	f, err := s.dir.Open(Name(file))
	if err == nil {
		err = errors.Join(use(f), f.Close())
	} else if errors.Is(err, fs.ErrNotExist) {
		err = ErrDamaged
	}
	if err != nil {
		return fmt.Errorf("%s: %w", Name(file), err)
	}
	return nil
}

func readAt(f wal.File, offset, length int64) ([]byte, error) {
	if offset < 0 {
		return nil, ErrDamaged
	}
	p := make([]byte, length)
	switch n, err := f.ReadAt(p, offset); {
	case n == len(p):
		return p, nil
	case errors.Is(err, io.EOF):
		return nil, ErrDamaged
	default:
		return nil, err
	}
}
