package tube

import (
	"slices"
	"sort"
)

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

// remove takes out the group's reservation of some time, and reports whether there was one.
func (l *reserveList) remove(reserve groupReserve) bool {
	pages := *l
	from := sort.Search(len(pages), func(i int) bool { return pages[i][len(pages[i])-1].At >= reserve.At })
	for i := from; i < len(pages) && pages[i][0].At <= reserve.At; i++ {
		n := slices.Index(pages[i], reserve)
		switch {
		case n < 0:
			continue
		case len(pages[i]) > 1:
			pages[i] = slices.Concat(pages[i][:n], pages[i][n+1:])
		case len(pages) > 1:
			*l = slices.Delete(pages, i, i+1)
		default:
			*l = nil
		}
		return true
	}
	return false
}
