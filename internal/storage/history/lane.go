package history

import (
	"math/bits"

	"beanpole/tube"
)

// An address is the number of a lane, and a place in all that was ever written to that
// lane. None is used twice, and zero is in no lane.
type address uint64

const (
	laneCount = 35 // enough for any Time
	laneShift = 58
)

func laneStart(number int) address { return address(number+1) << laneShift }

// laneFor gives one lane to the tubes whose times are within a factor of two.
func laneFor(keep tube.Time) int { return bits.Len64(uint64(keep / tube.Second)) }

// A lane is a queue of pages. Events that are kept for a short time have their own lane,
// so that they can go without waiting for older ones that are kept for long.
type lane struct {
	pages      []*page
	start, end address   // of the first page, and of what has been written
	index      []address // the newest event in each bucket; nil without pages
}

type page struct {
	data           []byte
	oldest, newest tube.Time
	tubes          []*tubeLog // those with an event that starts here
}

func (l *lane) bucket(id uint64) *address {
	const multiplier = 0x9e3779b97f4a7c15 // scatters runs of 64 ids, and keeps each together for the cache
	return &l.index[(id+(id>>6)*multiplier>>32)&uint64(len(l.index)-1)]
}

// from returns the bytes from an address to the end of its page, or nil if that has gone.
func (h *History) from(a address) []byte {
	if a == 0 {
		return nil
	}
	l := &h.lanes[a>>laneShift-1]
	if a < l.start {
		return nil
	}
	offset := int(a - l.start)
	return l.pages[offset/h.pageSize].data[offset%h.pageSize:]
}

// room returns how many bytes are left in a lane's last page.
func (h *History) room(l *lane) int { return len(l.pages)*h.pageSize - int(l.end-l.start) }

// write appends an event, and returns its address. The record lies in one page, and the body
// that follows may go on in the next ones. Those go later, so a body lasts as long as its record.
func (h *History) write(l *lane, t *tubeLog, at tube.Time, record, body []byte) address {
	room := h.room(l)
	if room < len(record) {
		l.end += address(room)
		h.addPage(l, at)
		room = h.pageSize
	}
	start, p := l.end, l.pages[len(l.pages)-1]
	if pageStart := start - address(h.pageSize-room); t.lastPage != pageStart {
		t.lastPage = pageStart
		h.list(p, t)
	}
	p.newest = at
	l.end += address(len(record) + len(body))
	free := p.data[h.pageSize-room:]
	for free = free[copy(free, record):]; len(body) > len(free); free = h.addPage(l, at).data {
		body = body[copy(free, body):]
	}
	copy(free, body)
	return start
}

func (h *History) list(p *page, t *tubeLog) {
	p.tubes = append(p.tubes, t)
	h.used += tubeRefBytes
	if t.pages++; t.pages == 1 {
		if h.tubes == nil {
			h.tubes = map[string]*tubeLog{}
		}
		h.tubes[t.name] = t
		h.used += tubeOverhead + int64(len(t.name))
	}
}

func (h *History) addPage(l *lane, at tube.Time) (p *page) {
	if n := len(h.spares) - 1; n >= 0 {
		p, h.spares[n], h.spares = h.spares[n], nil, h.spares[:n]
	} else {
		p = &page{data: make([]byte, h.pageSize)}
	}
	p.oldest, p.newest = at, at
	l.pages = append(l.pages, p)
	h.used += h.pageBytes()
	return p
}

// dropPage removes a lane's first page.
func (h *History) dropPage(l *lane) {
	p := l.pages[0]
	l.pages[0], l.pages = nil, l.pages[1:]
	l.start += address(h.pageSize)
	h.used -= h.pageBytes() + int64(len(p.tubes))*tubeRefBytes
	for _, t := range p.tubes {
		if t.pages--; t.pages == 0 {
			delete(h.tubes, t.name)
			h.used -= tubeOverhead + int64(len(t.name))
		}
	}
	if p.tubes = nil; len(h.spares) < maxSpares {
		h.spares = append(h.spares, p)
	}
	if len(l.pages) == 0 {
		l.pages, l.index, l.end = nil, nil, l.start
		h.used -= h.indexBytes()
	}
	if h.used == 0 {
		h.spares, h.tubes = nil, nil // a map never shrinks
	}
}
