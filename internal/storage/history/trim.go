package history

import "beanpole/tube"

// trimWork is the share of one call of Trim. A page counts as 16, and each of its tubes as one.
const trimWork = 4096

// NextTrim returns when Trim may have work to do, or Never if nothing is kept.
func (h *History) NextTrim() tube.Time { return h.nextTrim }

// Trim frees some of the pages whose events are all past their time. Such events are
// hidden from readers whether or not it has run.
func (h *History) Trim(now tube.Time) {
	h.nextTrim = tube.Never
	work := 0
	for i := range h.lanes {
		for l := &h.lanes[i]; len(l.pages) > 0; h.dropPage(l) {
			p := l.pages[0]
			if due := p.newest + h.longestKeep(p); due > now {
				h.nextTrim = min(h.nextTrim, due)
				break
			}
			if work >= trimWork {
				h.nextTrim = now
				return
			}
			work += 16 + len(p.tubes)
		}
	}
}

func (h *History) longestKeep(p *page) (longest tube.Time) {
	for _, t := range p.tubes {
		longest = max(longest, h.keep(t))
	}
	return longest
}

// Allow has the history make do with fewer bytes than its limit, from now on.
func (h *History) Allow(bytes int64) {
	if h.allowed = min(h.limit, max(0, bytes)); h.Memory() > h.allowed {
		h.makeRoom(0)
	}
}

// Clear forgets everything.
func (h *History) Clear() {
	for i := range h.lanes {
		for l := &h.lanes[i]; len(l.pages) > 0; {
			h.dropPage(l)
		}
	}
	h.Reload()
}

// makeRoom evicts pages until any event with a body of this size fits, and reports whether
// one does. The margin has the spare pages, one of which the record may need.
func (h *History) makeRoom(bodySize int) bool {
	margin := maxSpares*h.pageBytes() + h.indexBytes() + minPageSize
	if bodySize > h.pageSize {
		margin += int64(bodySize/h.pageSize) * h.pageBytes()
	}
	for h.used+margin > h.allowed {
		if h.used == 0 {
			return false
		}
		h.evict()
	}
	return true
}

// evict drops the page whose newest event is the oldest.
func (h *History) evict() {
	var oldest *lane
	for i := range h.lanes {
		if l := &h.lanes[i]; len(l.pages) > 0 && (oldest == nil || l.pages[0].newest < oldest.pages[0].newest) {
			oldest = l
		}
	}
	h.evictions, h.evictedTo = h.evictions+1, max(h.evictedTo, oldest.pages[0].newest)
	h.dropPage(oldest)
}
