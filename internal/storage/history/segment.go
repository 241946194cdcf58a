package history

import (
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"math"
	"slices"
	"sort"

	"beanpole/internal/storage/codec"
	"beanpole/tube"
	"beanpole/wal"
)

// A lane is a series of segments with one sort of record.
type lane uint8

const (
	stepLane    lane = iota // puts, reserves and the like, which no scan reads
	outcomeLane             // the ends of attempts, without bodies
	failureLane             // those that are failures, with any body
	bodyLane                // a second copy of the other jobs' ends, with the body
	laneCount

	allLanes = 1<<laneCount - 1
)

var laneNames = [laneCount]string{"steps", "outcomes", "failures", "bodies"}

const (
	magic, version = "beanhist", 1
	header         = magic + "\x01\x00\x00\x00" // with the version

	trailerSize = 10*8 + 4
	spanSize    = 64 << 10
	// An entry of the index is the high bits of a key's hash, and the number of a span.
	spanBits = 20
	// idsPerKey neighbouring ids share an entry, since their events tend to lie together.
	idsPerKey = 32
)

var errDamaged = errors.New("is damaged")

func damaged(name string) error { return fmt.Errorf("the history's file %s %w", name, errDamaged) }

// An extent bounds the sequence numbers and times of some records.
type extent struct {
	first, last uint64
	newest      tube.Time
}

func (x *extent) include(r record) {
	x.first, x.last, x.newest = min(x.first, r.sequence()), max(x.last, r.sequence()), max(x.newest, r.at())
}

// A span is a series of blocks that is read at once.
type span struct {
	extent
	start, end int64
}

// A segment is a file of blocks. Once it is sealed, its index, its tables and a trailer
// follow them, and only what the trailer says stays in memory.
type segment struct {
	name    string
	lane    lane
	isNewer bool // than this version, so that only its size and its time are known

	extent
	oldest              tube.Time
	minID, maxID        uint64
	position            uint64
	dataEnd             int64
	indexEnd, tablesEnd int64 // zero until it is sealed

	index  []uint64 // in no order, until it is sealed
	inSpan int      // the bytes of the last span's records
	tables

	bytes int64 // that it takes, or will once it is sealed
	plan
}

type tables struct {
	spans         []span
	routes        map[string]*tube.Time // the oldest event of each
	indexChecksum uint32
}

func newSegment(name string, l lane) *segment {
	return &segment{
		name: name, lane: l, extent: extent{first: math.MaxUint64}, oldest: tube.Never, minID: math.MaxUint64,
		dataEnd: int64(len(header)), bytes: int64(len(header)) + trailerSize + 16, tables: tables{routes: map[string]*tube.Time{}},
	}
}

func (s *segment) sealed() bool { return s.tablesEnd != 0 || s.isNewer }

func idKey(id uint64) uint64   { return (id/idsPerKey + 1) * 0x9e3779b97f4a7c15 >> spanBits }
func linkKey(id uint64) uint64 { return id * 0xc2b2ae3d27d4eb4f >> spanBits }

func storyKey(story []byte) uint64 {
	h := fnv.New64a()
	h.Write(story)
	return h.Sum64() * 0x9e3779b97f4a7c15 >> spanBits
}

// absorb takes note of a block that was written at the end, by its records and its size. It
// tells of each route that has an older event than before.
func (s *segment) absorb(run []byte, size int, older func(route string, at tube.Time)) {
	const spanEntry, routeEntry = 48, 12 // at most, in the tables
	if len(s.spans) == 0 || s.inSpan >= spanSize {
		s.spans, s.inSpan = append(s.spans, span{extent: extent{first: math.MaxUint64}, start: s.dataEnd}), 0
		s.bytes += spanEntry
	}
	s.inSpan, s.dataEnd, s.bytes = s.inSpan+len(run), s.dataEnd+int64(size), s.bytes+int64(size)
	last := &s.spans[len(s.spans)-1]
	last.end = s.dataEnd
	var route []byte
	var oldest *tube.Time
	for r := range records(run) {
		last.include(r)
		s.include(r)
		position, _ := r.details()
		s.oldest, s.position = min(s.oldest, r.at()), max(s.position, position)
		s.minID, s.maxID = min(s.minID, r.id()), max(s.maxID, r.id())

		s.addKey(idKey(r.id()))
		f, _ := r.findings()
		if len(f.story) > 0 {
			s.addKey(storyKey(f.story))
		}
		if f.from != 0 {
			s.addKey(linkKey(f.from))
		}

		if string(route) != string(r.route()) {
			if route, oldest = r.route(), s.routes[string(r.route())]; oldest == nil {
				oldest = new(tube.Never)
				s.routes[string(route)] = oldest
				s.bytes += routeEntry + int64(len(route))
			}
		}
		if r.at() < *oldest {
			*oldest = r.at()
			older(string(route), r.at())
		}
	}
}

func (s *segment) addKey(key uint64) {
	entry := key<<spanBits | uint64(len(s.spans)-1)
	for i := len(s.index) - 1; i >= max(0, len(s.index)-8); i-- {
		if s.index[i] == entry {
			return
		}
	}
	s.index = append(s.index, entry)
	s.bytes += 8
}

func appendChecksum(data []byte, start int) []byte {
	return little.AppendUint32(data, checksum(data[start:]))
}

func cutChecksum(data []byte) ([]byte, bool) {
	n := len(data) - 4
	if n < 0 || checksum(data[:n]) != little.Uint32(data[n:]) {
		return nil, false
	}
	return data[:n], true
}

// footer returns what follows the records, and what the segment is once that is written.
func (s *segment) footer() (data []byte, sealed segment) {
	index := slices.Clone(s.index) // readers may have the other
	slices.Sort(index)
	for _, entry := range slices.Compact(index) {
		data = little.AppendUint64(data, entry)
	}
	start := len(data)
	data = codec.AppendNumbers(data, uint64(checksum(data)), uint64(len(s.spans)))
	for _, sp := range s.spans {
		data = codec.AppendNumbers(data, uint64(sp.end-sp.start), sp.first, sp.last-sp.first, uint64(sp.newest))
	}
	for route, oldest := range s.routes {
		data = codec.AppendNumbers(codec.AppendBytes(data, route), uint64(*oldest))
	}
	data = appendChecksum(data, start)

	sealed = *s
	sealed.index, sealed.tables = nil, tables{}
	sealed.indexEnd, sealed.tablesEnd = s.dataEnd+int64(start), s.dataEnd+int64(len(data))
	sealed.bytes, start = sealed.tablesEnd+trailerSize, len(data)
	for _, n := range [...]uint64{
		uint64(s.dataEnd), uint64(sealed.indexEnd), uint64(sealed.tablesEnd),
		s.first, s.last, uint64(s.oldest), uint64(s.newest), s.minID, s.maxID, s.position,
	} {
		data = little.AppendUint64(data, n)
	}
	return appendChecksum(data, start), sealed
}

// readTrailer reports whether a file is a sealed segment of this version.
func (s *segment) readTrailer(f wal.File) (bool, error) {
	size, err := f.Size()
	if err != nil || size < int64(len(header))+trailerSize {
		return false, err
	}
	data := make([]byte, trailerSize+len(header))
	if err := errors.Join(readAt(f, data[:trailerSize], size-trailerSize), readAt(f, data[trailerSize:], 0)); err != nil {
		return false, err
	}
	word := func(i int) uint64 { return little.Uint64(data[8*i:]) }
	if _, ok := cutChecksum(data[:trailerSize]); !ok || string(data[trailerSize:]) != header || int64(word(2)) != size-trailerSize ||
		word(0) < uint64(len(header)) || word(0) > word(1) || word(1) > word(2) {
		return false, nil
	}
	s.dataEnd, s.indexEnd, s.tablesEnd, s.bytes = int64(word(0)), int64(word(1)), int64(word(2)), size
	s.extent, s.oldest = extent{word(3), word(4), tube.Time(word(6))}, tube.Time(word(5))
	s.minID, s.maxID, s.position = word(7), word(8), word(9)
	return true, nil
}

// readTables leaves out the routes unless they are wanted.
func (s *segment) readTables(f wal.File, withRoutes bool) (t tables, err error) {
	if !s.sealed() {
		return s.tables, nil
	}
	data := make([]byte, s.tablesEnd-s.indexEnd)
	if err := readAt(f, data, s.indexEnd); err != nil {
		return t, err
	}
	data, ok := cutChecksum(data)
	if !ok {
		return t, damaged(s.name)
	}
	in, end := codec.NewReader(data), int64(len(header))
	t.indexChecksum, t.spans = in.Uint32(), make([]span, in.NumberUpTo(uint64(len(data))))
	for i := range t.spans {
		size, first := int64(in.NumberUpTo(uint64(s.dataEnd-end))), in.Number()
		t.spans[i] = span{extent{first, first + in.Number(), tube.Time(in.Number())}, end, end + size}
		end += size
	}
	for t.routes = (map[string]*tube.Time{}); withRoutes && in.Len() > 0; {
		route := string(in.Bytes())
		t.routes[route] = new(tube.Time(in.Number()))
	}
	return t, nil
}

// spansWith returns the numbers of the spans that may have a key.
func (s *segment) spansWith(f wal.File, key uint64) (numbers []int, err error) {
	index := s.index
	if s.sealed() {
		var word [8]byte
		count := int(s.indexEnd-s.dataEnd) / 8
		entry := func(i int) uint64 {
			if err == nil {
				err = readAt(f, word[:], s.dataEnd+8*int64(i))
			}
			return little.Uint64(word[:])
		}
		i := sort.Search(count, func(i int) bool { return entry(i)>>spanBits >= key })
		for ; i < count && entry(i)>>spanBits == key && err == nil; i++ {
			index = append(index, little.Uint64(word[:]))
		}
	}
	for _, entry := range index {
		if entry>>spanBits == key {
			numbers = append(numbers, int(entry%(1<<spanBits)))
		}
	}
	return slices.Compact(numbers), err
}

// readAt leaves zeroes for what lies past the file's end, which no checksum accepts.
func readAt(f wal.File, data []byte, offset int64) error {
	n, err := f.ReadAt(data, offset)
	if errors.Is(err, io.EOF) {
		clear(data[n:])
		return nil
	}
	return err
}

// withFile opens a file for one use. None stays open, so a removed one is gone at once.
func withFile(open func(string) (wal.File, error), name string, use func(wal.File) error) error {
	f, err := open(name)
	if err != nil {
		return err
	}
	return errors.Join(use(f), f.Close())
}

// maxFileSize is more than any file of ours has, since a segment ends with the write that fills it.
const maxFileSize = 4 * maxSegmentSize

func readFile(dir wal.Dir, name string) (data []byte, err error) {
	err = withFile(dir.Open, name, func(f wal.File) error {
		size, err := f.Size()
		if err != nil {
			return err
		}
		data = make([]byte, min(size, maxFileSize))
		return readAt(f, data, 0)
	})
	return data, err
}
