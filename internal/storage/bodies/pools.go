package bodies

import (
	"encoding/binary"
	"math/bits"
)

const (
	pageSize     = 16 << 10
	maxFreePages = 256      // kept for reuse, so that steady traffic makes no garbage
	maxPooled    = 32 << 10 // a larger body gets an allocation of its own
	ownerBytes   = 4
	classes      = 770 // class(maxPooled) is the last
)

type page [pageSize]byte

// A pool is an array of slots of equal size, stored in pages. A slot may span
// pages. It holds its entry's ref, then the body.
type pool struct {
	pages []*page
	len   int
}

// memory holds bodies, in one pool for each size class. When a slot is freed, the
// pool's last slot moves into it. So a pool has no holes, and a delete leaves no
// garbage until a whole page is free.
type memory struct {
	index     index
	pools     [classes]pool
	large     largeBodies
	freePages []*page
	scratch   []byte // holds a contiguous copy of a body that spans pages
	bytes     int64  // in pools
}

// class returns the pool for a body of the given size, and the size of that
// pool's slots. Slots are rounded up to a multiple of 8 bytes, or by under 1% if
// that is more.
func class(size uint32) (pool, stride int) {
	n := int(size) + ownerBytes - 1
	shift := max(3, bits.Len(uint(n))-8)
	steps := n>>shift + 1
	return (shift-3)*128 + steps, steps << shift
}

// from returns the pool's bytes from an offset to the end of that page.
func (p *pool) from(offset int) []byte {
	return p.pages[uint(offset)/pageSize][uint(offset)%pageSize:]
}

func (b *memory) size() int64 { return b.bytes + b.large.bytes + int64(b.index.last)*entryBytes }

func (b *memory) has(id uint64) bool { return *b.index.link(id) != 0 }

// store adds a body that is not there yet.
func (b *memory) store(id uint64, body []byte) {
	r, e := b.index.add(id)
	e.size, e.slot = uint32(len(body)), 0
	if e.size > maxPooled {
		b.large.store(e.id, body)
		return
	}
	n, stride := class(e.size)
	p := &b.pools[n]
	e.slot = uint32(p.len)
	p.len++
	for len(p.pages)*pageSize < p.len*stride {
		p.pages = append(p.pages, b.takePage())
	}
	b.setOwner(r, e)
	for at := int(e.slot)*stride + ownerBytes; len(body) > 0; {
		n := copy(p.from(at), body)
		at, body = at+n, body[n:]
	}
}

// setOwner writes an entry's ref at the start of its slot. The ref never spans
// pages, since slots and pages are multiples of 8 bytes.
func (b *memory) setOwner(r ref, e *entry) {
	if e.size <= maxPooled {
		n, stride := class(e.size)
		binary.NativeEndian.PutUint32(b.pools[n].from(int(e.slot)*stride), uint32(r))
	}
}

// load returns a body. It is valid until the next call of any method.
func (b *memory) load(e *entry) []byte {
	if e.size > maxPooled {
		return b.large.byID[e.id]
	}
	n, stride := class(e.size)
	p, at, size := &b.pools[n], int(e.slot)*stride+ownerBytes, int(e.size)
	if rest := p.from(at); size <= len(rest) {
		return rest[:size:size]
	}
	b.scratch = b.scratch[:0]
	for len(b.scratch) < size {
		rest := p.from(at + len(b.scratch))
		b.scratch = append(b.scratch, rest[:min(len(rest), size-len(b.scratch))]...)
	}
	return b.scratch
}

// remove frees a body, if it is there.
func (b *memory) remove(id uint64) {
	link := b.index.link(id)
	r := *link
	if r == 0 {
		return
	}
	if b.free(b.index.at(r)); b.index.remove(link) {
		b.setOwner(r, b.index.at(r))
	}
}

func (b *memory) free(e *entry) {
	if e.size > maxPooled {
		b.large.free(e.id)
		return
	}
	n, stride := class(e.size)
	p := &b.pools[n]
	p.len--
	if hole, last := int(e.slot)*stride, p.len*stride; hole != last {
		b.index.at(ref(binary.NativeEndian.Uint32(p.from(last)))).slot = e.slot
		for done := 0; done < stride; {
			rest := p.from(last + done)
			done += copy(p.from(hole+done), rest[:min(len(rest), stride-done)])
		}
	}
	for n := len(p.pages) - 1; n*pageSize >= p.len*stride; n-- {
		b.givePage(p.pages[n])
		p.pages[n] = nil
		p.pages = p.pages[:n]
	}
}

func (b *memory) takePage() *page {
	b.bytes += pageSize
	n := len(b.freePages) - 1
	if n < 0 {
		return new(page)
	}
	p := b.freePages[n]
	b.freePages[n] = nil
	b.freePages = b.freePages[:n]
	return p
}

func (b *memory) givePage(p *page) {
	b.bytes -= pageSize
	if len(b.freePages) < maxFreePages {
		b.freePages = append(b.freePages, p)
	}
}
