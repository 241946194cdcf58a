package cluster

import (
	"context"
	"sync"
)

// A queue takes work from the loop without making it wait. Raft's limits on what
// may be in flight are its bound.
type queue[T any] struct {
	mu    sync.Mutex
	items []T
	ready chan struct{}
}

func newQueue[T any]() *queue[T] { return &queue[T]{ready: make(chan struct{}, 1)} }

func (q *queue[T]) add(item T) {
	q.mu.Lock()
	q.items = append(q.items, item)
	q.mu.Unlock()
	select {
	case q.ready <- struct{}{}:
	default:
	}
}

// serve passes on all that has gathered, again and again, until the context ends.
func (q *queue[T]) serve(ctx context.Context, handle func([]T) error) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-q.ready:
		}
		q.mu.Lock()
		items := q.items
		q.items = nil
		q.mu.Unlock()
		if err := handle(items); err != nil {
			return err
		}
	}
}
