package heap

// Cap returns the number of items that the heap has room for.
func (h *Heap[T]) Cap() int { return cap(h.items.first) + len(h.items.pages)*pageLen }
