package tube

// A counter is one of the things that are counted for each job.
type counter uint8

const (
	reserveCount counter = iota
	timeoutCount
	releaseCount
	buryCount
	kickCount

	counters = 5
)

type jobCounts [counters]uint32

// packedCounts has a job's counts while all are small, as nearly all stay. Otherwise it is
// spilled, and they lie beside the job's row.
type packedCounts uint32

const (
	countBits = 6
	maxPacked = 1<<countBits - 1

	spilled packedCounts = 1 << (counters * countBits)

	jobCountsBytes = counters * 4
)

func (p packedCounts) get(c counter) uint32 { return uint32(p>>(c*countBits)) & maxPacked }

func (t *table) count(r ref, c counter) uint32 {
	if p := t.at(r).counts; p != spilled {
		return p.get(c)
	}
	return t.spilledCounts(r)[c]
}

func (t *table) readCounts(r ref, s *Status) {
	if p := t.at(r).counts; p != spilled {
		s.Reserves, s.Timeouts, s.Releases = p.get(reserveCount), p.get(timeoutCount), p.get(releaseCount)
		s.Buries, s.Kicks = p.get(buryCount), p.get(kickCount)
		return
	}
	n := t.spilledCounts(r)
	s.Reserves, s.Timeouts, s.Releases, s.Buries, s.Kicks = n[reserveCount], n[timeoutCount], n[releaseCount], n[buryCount], n[kickCount]
}

func (t *table) wasReserved(r ref) bool { return t.count(r, reserveCount) > 0 }

func (t *table) addCount(r ref, c counter, delta int) {
	n := t.count(r, c) + uint32(delta)
	if p := &t.at(r).counts; *p != spilled && n <= maxPacked {
		*p += packedCounts(delta) << (c * countBits)
		return
	}
	var all jobCounts
	for other := range counter(counters) {
		all[other] = t.count(r, other)
	}
	all[c] = n
	t.setCounts(r, &all)
}

func (t *table) setCounts(r ref, all *jobCounts) {
	var p packedCounts
	for c, n := range all {
		if n > maxPacked {
			t.spill(r, all)
			return
		}
		p |= packedCounts(n) << (c * countBits)
	}
	t.at(r).counts = p
}

func (t *table) spill(r ref, all *jobCounts) {
	if c := t.chunks[r/chunkLen]; c.counts == nil {
		c.counts = new([chunkLen]jobCounts)
		t.sideBytes += chunkLen * jobCountsBytes
	}
	t.at(r).counts, *t.spilledCounts(r) = spilled, *all
}

func (t *table) spilledCounts(r ref) *jobCounts { return &t.chunks[r/chunkLen].counts[r%chunkLen] }
