package tube

import "math/bits"

const minReservationBuckets = 256

// A reservationIndex is a hash table of reservations by job id, chained through
// the reservations themselves. With a Go map, these lookups would take a tenth of
// the time that the server spends on a job.
type reservationIndex struct {
	buckets []*reservation // the length is a power of two
	len     int
}

func newReservationIndex() reservationIndex {
	return reservationIndex{buckets: make([]*reservation, minReservationBuckets)}
}

// link returns the address of the pointer to a job's reservation. That pointer is
// nil if the job has none.
func (x *reservationIndex) link(job uint64) **reservation {
	bucket, _ := bits.Mul64(job*hashMultiplier, uint64(len(x.buckets)))
	link := &x.buckets[bucket]
	for *link != nil && (*link).job != job {
		link = &(*link).chain
	}
	return link
}

func (x *reservationIndex) find(job uint64) *reservation { return *x.link(job) }

func (x *reservationIndex) add(res *reservation) {
	res.chain, *x.link(res.job) = nil, res
	if x.len++; x.len > len(x.buckets) {
		x.resize(2 * len(x.buckets))
	}
}

// remove takes a job's reservation out of the index and returns it, or nil.
func (x *reservationIndex) remove(job uint64) *reservation {
	link := x.link(job)
	res := *link
	if res == nil {
		return nil
	}
	*link, res.chain = res.chain, nil
	if x.len--; len(x.buckets) > max(minReservationBuckets, 16*x.len) {
		x.resize(len(x.buckets) / 2)
	}
	return res
}

func (x *reservationIndex) resize(buckets int) {
	old := x.buckets
	*x = reservationIndex{buckets: make([]*reservation, buckets)}
	for _, res := range old {
		for res != nil {
			next := res.chain
			x.add(res)
			res = next
		}
	}
}
