package tube

import "math/bits"

const minHoldBuckets = 256

// A holdIndex finds holds by their jobs' ids. It is chained through the holds,
// since a map would take a tenth of a job's time in the server.
type holdIndex struct {
	buckets []*hold // a power of two
	len     int
}

func newHoldIndex() holdIndex { return holdIndex{buckets: make([]*hold, minHoldBuckets)} }

// link returns the link that leads to a job's hold: nil if it has none.
func (x *holdIndex) link(job uint64) **hold {
	bucket, _ := bits.Mul64(job*scatter, uint64(len(x.buckets)))
	link := &x.buckets[bucket]
	for *link != nil && (*link).job != job {
		link = &(*link).chain
	}
	return link
}

func (x *holdIndex) find(job uint64) *hold { return *x.link(job) }

func (x *holdIndex) add(h *hold) {
	h.chain, *x.link(h.job) = nil, h
	if x.len++; x.len > len(x.buckets) {
		x.resize(2 * len(x.buckets))
	}
}

// remove returns a job's hold, or nil.
func (x *holdIndex) remove(job uint64) *hold {
	link := x.link(job)
	h := *link
	if h == nil {
		return nil
	}
	*link, h.chain = h.chain, nil
	if x.len--; len(x.buckets) > max(minHoldBuckets, 16*x.len) {
		x.resize(len(x.buckets) / 2)
	}
	return h
}

func (x *holdIndex) resize(buckets int) {
	old := x.buckets
	*x = holdIndex{buckets: make([]*hold, buckets)}
	for _, h := range old {
		for h != nil {
			next := h.chain
			x.add(h)
			h = next
		}
	}
}
