package heap

import "iter"

// Sorted yields a heap's items with the least first, and leaves them in it. The first
// k cost O(k log k). The heap must not be changed during the iteration.
func Sorted[T Item[T]](h *Heap[T]) iter.Seq[T] {
	return func(yield func(T) bool) {
		h.Min()
		var frontier Heap[*visit[T]] // the items whose parents have been yielded
		add := func(i int) {
			if i < h.items.len {
				frontier.Set(&visit[T]{item: *h.items.at(i), index: i})
			}
		}
		add(0)
		for v, ok := frontier.Min(); ok && yield(v.item); v, ok = frontier.Min() {
			frontier.Remove(v)
			add(2*v.index + 1)
			add(2*v.index + 2)
		}
	}
}

type visit[T Item[T]] struct {
	item            T
	index, position int
}

func (v *visit[T]) Before(other *visit[T]) bool { return v.item.Before(other.item) }
func (v *visit[T]) Position() *int              { return &v.position }
