package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"beanpole/internal/cluster/bodyfiles"
	"beanpole/internal/cluster/store"
)

// A bodyFetcher asks the other members for bodies. It belongs to one goroutine.
type bodyFetcher struct {
	caller  Caller
	cluster uint64
	members []store.Member // in the order in which they are asked
}

func newBodyFetcher(caller Caller, cluster, self uint64, roster store.Roster) *bodyFetcher {
	return &bodyFetcher{caller, cluster, roster.Without(self).Members}
}

// askLast moves some members behind the others.
func (f *bodyFetcher) askLast(matches func(store.Member) bool) {
	var first, last []store.Member
	for _, m := range f.members {
		if matches(m) {
			last = append(last, m)
		} else {
			first = append(first, m)
		}
	}
	f.members = slices.Concat(first, last)
}

// A fetchedBody sums up the members' answers. Its State is BodyDamaged only if no voter can have
// an intact copy. A learner's silence does not count, or two would wait for each other.
type fetchedBody struct {
	Body
	damagedOnOne bool
}

// fetch asks one member after another for those of a batch that are still in question. It
// returns something for each ref, and with that the errors of the calls that failed.
func (f *bodyFetcher) fetch(ctx context.Context, refs []bodyfiles.Ref) (all []fetchedBody, failures error) {
	all = slices.Repeat([]fetchedBody{{Body: Body{State: BodyDamaged}}}, len(refs))
	for _, m := range f.members {
		var wanted []bodyfiles.Ref
		var into []*fetchedBody
		for i := range all {
			if state := all[i].State; state != BodyFound && state != BodyGone {
				wanted, into = append(wanted, refs[i]), append(into, &all[i])
			}
		}
		if len(wanted) == 0 {
			break
		}
		bodies, err := f.ask(ctx, m.Address, wanted)
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("node %s: %w", m.Name, err))
			bodies = append(bodies, make([]Body, len(wanted)-len(bodies))...)
			f.askLast(func(other store.Member) bool { return other == m })
		}
		for i, b := range bodies {
			if b.State == BodyDamaged {
				into[i].damagedOnOne = true
			} else if b.State != BodyUnavailable || !m.Learner {
				into[i].Body = b
			}
		}
	}
	return all, failures
}

func (f *bodyFetcher) ask(ctx context.Context, address string, refs []bodyfiles.Ref) ([]Body, error) {
	answer, err := call(ctx, f.caller, address, request{Op: opBodies, Cluster: f.cluster, IDs: encodeIDs(refs)})
	if err != nil {
		return nil, err
	}
	defer func() { _ = answer.Close() }()
	return readBodies(answer, refs)
}

// fetchBodies asks the other members once for bodies that cannot be read here.
func (n *Node) fetchBodies(ctx context.Context, refs []bodyfiles.Ref) (bodies []Body) {
	own := n.report.Load()
	if own.Cluster == 0 {
		return make([]Body, len(refs))
	}
	f := newBodyFetcher(n.config.Transport, own.Cluster, n.id, own.Roster)
	if contacts := n.contacts.Load(); contacts != nil { // a call to a node that hangs takes seconds to fail
		f.askLast(func(m store.Member) bool { return (*contacts)[m.Name].Problem != "" })
	}
	for len(bodies) < len(refs) {
		batch, _ := f.fetch(ctx, bodyBatch(refs[len(bodies):])) // the transport logs a node that cannot be reached
		for _, b := range batch {
			bodies = append(bodies, b.Body)
		}
	}
	return bodies
}
