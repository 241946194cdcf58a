// Package heap is a binary min-heap whose items know their own position, so
// that any of them can be removed or re-keyed in O(log n).
package heap

import "iter"

// An Item can be in one Heap at a time.
type Item[T any] interface {
	// Before reports whether the item must leave the heap before other.
	Before(other T) bool
	// Position points to a field that the heap maintains. It is zero while the
	// item is in no heap.
	Position() *int
}

// A Heap holds items with the least first. Its zero value is empty.
//
// New items are put in order only by Min, so one that leaves before anyone
// asks for the least costs O(1).
type Heap[T Item[T]] struct {
	items   array[T] // the item at index i has position i+1
	ordered int      // so many items at the front are in heap order; the rest are not yet
}

// Len returns the number of items.
func (h *Heap[T]) Len() int { return h.items.len }

// All yields the items in no particular order.
func (h *Heap[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		for i := range h.items.len {
			if !yield(*h.items.at(i)) {
				return
			}
		}
	}
}

// Min returns the least item, or false if there is none.
func (h *Heap[T]) Min() (item T, ok bool) {
	if h.items.len == 0 {
		return item, false
	}
	for h.ordered < h.items.len {
		h.ordered++
		h.sift(*h.items.at(h.ordered - 1), h.ordered-1)
	}
	return *h.items.at(0), true
}

// Set adds an item, or restores its place after its key has changed.
func (h *Heap[T]) Set(item T) {
	if at := item.Position(); *at == 0 {
		h.items.push(item)
		*at = h.items.len
	} else if *at <= h.ordered {
		h.sift(item, *at-1)
	}
}

// Remove takes an item out. It does nothing to an item that is in no heap.
func (h *Heap[T]) Remove(item T) {
	at := item.Position()
	hole := *at - 1
	if hole < 0 {
		return
	}
	*at = 0
	if hole < h.ordered {
		if h.ordered--; hole < h.ordered {
			h.sift(*h.items.at(h.ordered), hole)
		}
		hole = h.ordered
	}
	last := h.items.len - 1
	if hole < last {
		h.place(*h.items.at(last), hole)
	}
	h.items.pop()
}

// sift moves the hole at i up or down to where item belongs, and fills it.
func (h *Heap[T]) sift(item T, i int) {
	for i > 0 && item.Before(*h.items.at((i - 1) / 2)) {
		h.place(*h.items.at((i - 1) / 2), i)
		i = (i - 1) / 2
	}
	for child := 2*i + 1; child < h.ordered; child = 2*i + 1 {
		if child+1 < h.ordered && (*h.items.at(child + 1)).Before(*h.items.at(child)) {
			child++
		}
		if !(*h.items.at(child)).Before(item) {
			break
		}
		h.place(*h.items.at(child), i)
		i = child
	}
	h.place(item, i)
}

func (h *Heap[T]) place(item T, i int) {
	*h.items.at(i) = item
	*item.Position() = i + 1
}
