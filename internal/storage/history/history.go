// Package history remembers what has happened to jobs, and the jobs that have finished,
// in a bounded amount of memory. It decides nothing, and is no part of the queue's state.
//
// Events are appended to pages of bytes, and the oldest page goes first. Each event links
// to an earlier one in its bucket of an index by id, and to its tube's previous outcome.
// A link to a page that has gone is the end of its chain, so no event is ever unlinked.
package history

import (
	"hash/maphash"

	"beanpole/tube"
)

const (
	minPageSize, maxPageSize = 4 << 10, 32 << 10
	// maxSpares is how many pages are kept for reuse, so that steady traffic makes no garbage.
	maxSpares = 4
	// bytesPerBucket of the limit give chains of a few hundred events.
	bytesPerBucket = 8 << 10
	// maxBodyShare keeps one job from pushing out all others: a larger body is not kept.
	maxBodyShare = 4

	// What the parts are charged, beside the pages' bytes and the tubes' names.
	pageOverhead, tubeOverhead, tubeRefBytes, bucketBytes = 128, 128, 16, 8
)

// A History is not safe for concurrent use.
type History struct {
	keepOf            func(tube string) tube.Time
	limit, allowed    int64
	pageSize, buckets int
	seed              maphash.Seed // of the cursors

	lanes    [laneCount]lane
	tubes    map[string]*tubeLog // those with an event in some page
	lastTube *tubeLog
	rules    uint64 // counts the calls of Reload

	used     int64 // without the spares
	spares   []*page
	sequence uint64
	nextTrim tube.Time

	evictions uint64
	evictedTo tube.Time // no later event has gone for want of memory

	scratch []byte
}

// A tubeLog is what the history has of one tube, which may no longer exist.
type tubeLog struct {
	name  string
	keep  tube.Time
	rules uint64 // that keep was read under

	lastOutcome address
	lastPage    address // the start of the last page that lists it
	pages       int     // that list it
}

// New returns a history that takes at most limit bytes. It asks keepOf how long a tube's
// events are wanted.
func New(limit int64, keepOf func(tube string) tube.Time) *History {
	h := &History{
		keepOf: keepOf, limit: limit, allowed: limit, seed: maphash.MakeSeed(), nextTrim: tube.Never,
		pageSize: minPageSize, buckets: 1,
	}
	for h.pageSize < maxPageSize && int64(h.pageSize)*256 <= limit {
		h.pageSize *= 2
	}
	for int64(h.buckets)*bytesPerBucket < limit {
		h.buckets *= 2
	}
	for i := range h.lanes {
		h.lanes[i].start = laneStart(i)
		h.lanes[i].end = laneStart(i)
	}
	return h
}

// Reload tells that keepOf may have other answers, which also apply to the events so far.
func (h *History) Reload() {
	if h.rules++; h.used > 0 {
		h.nextTrim = 0
	}
}

func (h *History) keep(t *tubeLog) tube.Time {
	if t.rules != h.rules {
		t.keep, t.rules = h.keepOf(t.name), h.rules
	}
	return t.keep
}

// logOf returns a tube's log. A new one is not in the map until a page lists it.
func (h *History) logOf(name string) *tubeLog {
	if t := h.lastTube; t != nil && t.name == name {
		return t
	}
	t := h.tubes[name]
	if t == nil {
		t = &tubeLog{name: name, keep: h.keepOf(name), rules: h.rules}
	}
	h.lastTube = t
	return t
}

// Add records an event, unless no tube that it concerns keeps any. The body is
// nil if it is not known.
func (h *History) Add(e *tube.Event, body []byte, at tube.Time, by Client) {
	h.sequence++
	from := h.logOf(e.Job.Tube)
	keep := h.keep(from)
	if keep > 0 {
		h.append(from, e, body, at, by, false)
	}
	// A tube that keeps its events for longer gets its own copy of how the job came to it.
	if e.To != "" {
		if to := h.logOf(e.To); h.keep(to) > keep {
			h.append(to, e, body, at, by, true)
		}
	}
}

// WantsBody reports whether Add would keep the whole body with an event.
func (h *History) WantsBody(e *tube.Event) bool {
	return ends(e.Kind, e.To) && int64(e.Job.Size) <= h.allowed/maxBodyShare
}

func (h *History) append(t *tubeLog, e *tube.Event, whole []byte, at tube.Time, by Client, arrival bool) {
	form := recordForm{arrival: arrival, hasBody: whole != nil && h.WantsBody(e)}
	var body []byte
	if form.hasBody {
		body = whole
	}
	if !h.makeRoom(len(body)) {
		h.evictions, h.evictedTo = h.evictions+1, at
		return
	}
	l := &h.lanes[laneFor(t.keep)]
	if l.index == nil {
		l.index = make([]address, h.buckets)
		h.used += h.indexBytes()
	}
	bucket := l.bucket(e.Job.ID)
	h.scratch = appendRecord(h.scratch[:0], links{h.sequence, *bucket, t.lastOutcome}, form, e, whole, at, by)
	if *bucket = h.write(l, t, at, h.scratch, body); isOutcome(e.Kind) && !arrival {
		t.lastOutcome = *bucket
	}
	h.nextTrim = min(h.nextTrim, at+t.keep)
}

func (h *History) indexBytes() int64 { return int64(h.buckets) * bucketBytes }
func (h *History) pageBytes() int64  { return int64(h.pageSize) + pageOverhead }

// Memory returns the bytes that the history takes up.
func (h *History) Memory() int64 { return h.used + int64(len(h.spares))*h.pageBytes() }

// Stats describes a history.
type Stats struct {
	Bytes, Limit int64
	// Reach is the age of the oldest event, or of the last that was evicted if that is less.
	Reach tube.Time
	// Evictions counts the times that events have gone early, for want of memory.
	Evictions uint64
}

// Stats returns the history's figures.
func (h *History) Stats(now tube.Time) Stats {
	stats := Stats{Bytes: h.Memory(), Limit: h.limit, Evictions: h.evictions}
	for i := range h.lanes {
		// The first pages may have only the rest of a body.
		for _, p := range h.lanes[i].pages {
			if len(p.tubes) > 0 {
				stats.Reach = max(stats.Reach, min(now-p.oldest, now-h.evictedTo, h.longestKeep(p)))
				break
			}
		}
	}
	return stats
}
