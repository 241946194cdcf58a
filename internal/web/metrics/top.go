package metrics

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"beanpole/internal/server"
)

// Top keeps the first tubes in some order, in memory that does not grow with
// the number offered.
type Top struct {
	Limit int // at least 1
	// Compare may leave ties, which names decide.
	Compare func(a, b *server.Tube) int

	kept []*server.Tube
	last *server.Tube // whatever comes after it is out
}

func (t *Top) compare(a, b *server.Tube) int {
	if order := t.Compare(a, b); order != 0 {
		return order
	}
	return strings.Compare(a.Name, b.Name)
}

// Offer copies a tube if it may be among the first.
func (t *Top) Offer(tube *server.Tube) {
	if t.last != nil && t.compare(tube, t.last) > 0 {
		return
	}
	if t.kept = append(t.kept, new(*tube)); len(t.kept) >= 2*t.Limit {
		t.last = t.Sorted()[t.Limit-1]
	}
}

// Sorted returns the first tubes, in order.
func (t *Top) Sorted() []*server.Tube {
	slices.SortFunc(t.kept, t.compare)
	t.kept = t.kept[:min(len(t.kept), t.Limit)]
	return t.kept
}

// A tubeSelector picks the tubes worth following when there are too many: those
// with the most jobs and clients. A member keeps its place until an outsider has
// over twice as many, so series do not come and go with every job.
type tubeSelector struct {
	size    int
	members map[string]bool
}

// pick calls visit for every tube, and returns the new members.
func (s *tubeSelector) pick(ctx context.Context, source Source, visit func(*server.Tube)) ([]*server.Tube, error) {
	weight := func(t *server.Tube) int {
		load := t.Jobs.Total() + t.Using + t.Watching
		if s.members[t.Name] {
			return 4*load + 1
		}
		return 2 * load
	}
	top := Top{Limit: s.size, Compare: func(a, b *server.Tube) int { return cmp.Compare(weight(b), weight(a)) }}
	if err := source.Tubes(ctx, func(t *server.Tube) { visit(t); top.Offer(t) }); err != nil {
		return nil, err
	}
	picked := top.Sorted()
	s.members = make(map[string]bool, len(picked))
	for _, t := range picked {
		s.members[t.Name] = true
	}
	return picked, nil
}
