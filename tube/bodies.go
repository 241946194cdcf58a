package tube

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
// pages. It holds its job's ref, then the body.
type pool struct {
	pages []*page
	len   int
}

// bodies stores the jobs' bodies in one pool for each size class. When a slot is
// freed, the pool's last slot moves into it. So a pool has no holes, and a delete
// leaves no garbage until a whole page is free.
type bodies struct {
	pools     [classes]pool
	large     largeBodies
	freePages []*page
	scratch   []byte // holds a contiguous copy of a body that spans pages
	bytes     int64  // in pools
	absent    int    // the jobs whose bodies are not here
}

// class returns the pool for a body of the given size, and the size of that
// pool's slots. Slots are rounded up to a multiple of 8 bytes, or by under 1% if
// that is more.
func class(size uint32) (index, stride int) {
	n := int(size) + ownerBytes - 1
	shift := max(3, bits.Len(uint(n))-8)
	steps := n>>shift + 1
	return (shift-3)*128 + steps, steps << shift
}

// from returns the pool's bytes from an offset to the end of that page.
func (p *pool) from(offset int) []byte { return p.pages[offset/pageSize][offset%pageSize:] }

func (b *bodies) store(r ref, j *job, body []byte) {
	j.size, j.slot = uint32(len(body)), 0
	if j.size > maxPooled {
		b.large.store(j.id, body)
		return
	}
	index, stride := class(j.size)
	p := &b.pools[index]
	j.slot = uint32(p.len)
	p.len++
	for len(p.pages)*pageSize < p.len*stride {
		p.pages = append(p.pages, b.takePage())
	}
	b.setOwner(r, j)
	for at := int(j.slot)*stride + ownerBytes; len(body) > 0; {
		n := copy(p.from(at), body)
		at, body = at+n, body[n:]
	}
}

// setOwner writes a job's ref at the start of its slot. The ref never spans
// pages, since slots and pages are multiples of 8 bytes.
func (b *bodies) setOwner(r ref, j *job) {
	if j.size <= maxPooled && !j.absent() {
		index, stride := class(j.size)
		binary.NativeEndian.PutUint32(b.pools[index].from(int(j.slot)*stride), uint32(r))
	}
}

// load returns a body, which must not be absent. It is valid until the next call of any method.
func (b *bodies) load(j *job) []byte {
	if j.size > maxPooled {
		return b.large.byID[j.id]
	}
	index, stride := class(j.size)
	p, at, size := &b.pools[index], int(j.slot)*stride+ownerBytes, int(j.size)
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

// drop frees the body of a job that stays.
func (b *bodies) drop(t *table, j *job) {
	b.free(t, j)
	b.leaveOut(j, j.size)
}

// leaveOut is store for a job whose body is only in the journal.
func (b *bodies) leaveOut(j *job, size uint32) {
	j.size, j.slot = size, absentSlot
	b.absent++
}

func (b *bodies) free(t *table, j *job) {
	if j.absent() {
		b.absent--
		return
	}
	if j.size > maxPooled {
		b.large.free(j.id)
		return
	}
	index, stride := class(j.size)
	p := &b.pools[index]
	p.len--
	if hole, last := int(j.slot)*stride, p.len*stride; hole != last {
		t.at(ref(binary.NativeEndian.Uint32(p.from(last)))).slot = j.slot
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

func (b *bodies) takePage() *page {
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

func (b *bodies) givePage(p *page) {
	b.bytes -= pageSize
	if len(b.freePages) < maxFreePages {
		b.freePages = append(b.freePages, p)
	}
}
