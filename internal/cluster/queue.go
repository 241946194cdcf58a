package cluster

import (
	"context"
	"sync"
)

// A queue takes work from the loop without making it wait. Its length is bounded by
// raft's limits on what may be in flight.
type queue[T any] struct {
	mu    sync.Mutex
	items []T
	ready signal
}

func newQueue[T any]() *queue[T] { return &queue[T]{ready: newSignal()} }

func (q *queue[T]) add(item T) {
	q.addForLater(item)
	q.ready.raise()
}

// addForLater adds an item that is handled with the next one.
func (q *queue[T]) addForLater(item T) {
	q.mu.Lock()
	q.items = append(q.items, item)
	q.mu.Unlock()
}

// serve calls handle with all the items that are waiting, until the context ends.
func (q *queue[T]) serve(ctx context.Context, g *goroutines, handle func([]T) error) error {
	for g.await(ctx, q.ready, nil) {
		q.mu.Lock()
		items := q.items
		q.items = nil
		q.mu.Unlock()
		if err := handle(items); err != nil {
			return err
		}
	}
	return nil
}
