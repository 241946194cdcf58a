package heap_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"beanpole/heap"
)

type item struct{ key, position int }

func (a *item) Before(b *item) bool { return a.key < b.key }
func (a *item) Position() *int      { return &a.position }

func TestMinAgreesWithAScan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	items := make([]item, 100)
	held := map[*item]bool{}
	var h heap.Heap[*item]
	for step := range 20_000 {
		it := &items[random.IntN(len(items))]
		switch random.IntN(8) {
		case 0:
			if least, ok := h.Min(); ok {
				it = least
			}
			fallthrough
		case 1, 2, 3:
			h.Remove(it)
			delete(held, it)
		default:
			it.key = random.IntN(50)
			h.Set(it)
			held[it] = true
		}
		if random.IntN(4) > 0 {
			continue // so that some items come and go unordered
		}

		least, ok := h.Min()
		if h.Len() != len(held) || ok != held[least] || (it.position != 0) != held[it] {
			t.Fatalf("step %d: Len %d, Min %v, position %d; want %d items", step, h.Len(), least, it.position, len(held))
		}
		for other := range held {
			if other.Before(least) {
				t.Fatalf("step %d: Min is %d, but the heap holds %d", step, least.key, other.key)
			}
		}
	}
}

func TestSortedYieldsTheLeastFirstAndKeepsThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var h heap.Heap[*item]
	var keys []int
	for range 70 {
		for _, limit := range []int{len(keys) / 2, len(keys) + 1} {
			var got []int
			for it := range heap.Sorted(&h) {
				if len(got) == limit {
					break
				}
				got = append(got, it.key)
			}
			if want := keys[:min(limit, len(keys))]; !slices.Equal(got, want) || h.Len() != len(keys) {
				t.Fatalf("got %v, and %d are left; want %v and %d", got, h.Len(), want, len(keys))
			}
		}
		it := &item{key: random.IntN(30)}
		h.Set(it)
		keys = append(keys, it.key)
		slices.Sort(keys)
	}
}

func TestAHeapGivesBackRoomAsItEmpties(t *testing.T) {
	const n = 50_000
	var h heap.Heap[*item]
	for _, key := range rand.New(rand.NewPCG(1, 2)).Perm(n) {
		h.Set(&item{key: key})
	}
	for key := range n {
		least, _ := h.Min()
		if h.Remove(least); least.key != key || h.Cap() > h.Len()+2560 {
			t.Fatalf("took %d, want %d; %d items are left in room for %d", least.key, key, h.Len(), h.Cap())
		}
	}
}
