package heap

const pageLen = 1024

// An array grows and shrinks a page at a time, so that no call has to copy a million items.
type array[T any] struct {
	first []T // up to pageLen items; it grows as needed, since most heaps are small
	pages []*[pageLen]T
	len   int
}

func (a *array[T]) at(i int) *T {
	if uint(i) < uint(len(a.first)) {
		return &a.first[i]
	}
	return &a.pages[uint(i)/pageLen-1][uint(i)%pageLen]
}

func (a *array[T]) push(item T) {
	if a.len < pageLen {
		a.first = append(a.first, item)
	} else {
		if a.len/pageLen > len(a.pages) {
			a.pages = append(a.pages, new([pageLen]T))
		}
		*a.at(a.len) = item
	}
	a.len++
}

// pop removes the last item. One empty page is kept, or a length that hovers at the edge
// of a page would allocate each time.
func (a *array[T]) pop() {
	var none T
	a.len--
	if *a.at(a.len) = none; a.len < pageLen {
		a.first = a.first[:a.len]
	}
	if last := len(a.pages) - 1; last >= 0 && a.len <= last*pageLen {
		a.pages[last], a.pages = nil, a.pages[:last]
	}
}
