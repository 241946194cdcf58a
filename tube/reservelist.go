package tube

// A groupReserve is a reservation that counts against a group's rate. Snapshots store it.
type groupReserve struct {
	At    Time
	Group string
}

// A reserveList has the oldest first, in pages, so that it grows and shrinks without a long
// copy. No page is empty, and an empty list is nil. Snapshots share the pages' arrays,
// which are only appended to.
type reserveList [][]groupReserve

func (l *reserveList) add(reserve groupReserve) {
	const pageLen = 1024
	if n := len(*l); n == 0 || len((*l)[n-1]) >= pageLen {
		*l = append(*l, nil)
	}
	last := &(*l)[len(*l)-1]
	*last = append(*last, reserve)
}

func (l *reserveList) takeOldest() groupReserve {
	pages := *l
	oldest := pages[0][0]
	switch {
	case len(pages[0]) > 1:
		pages[0] = pages[0][1:]
	case len(pages) > 1:
		pages[0], *l = nil, pages[1:]
	default:
		*l = nil
	}
	return oldest
}

// HoldsInUsed reports whether the client has reserved more than n jobs of the tube
// that it puts to.
func (c *Client) HoldsInUsed(n int) bool {
	if c.reservations.Len() <= n || c.used.queues[Reserved].len <= n {
		return false
	}
	for res := range c.reservations.All() {
		if res.tube == c.used.number {
			if n--; n < 0 {
				return true
			}
		}
	}
	return false
}
