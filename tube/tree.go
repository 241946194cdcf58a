package tube

// An index is one of the orders in which jobs are kept. A job can be in one queue
// of each.
type index uint8

const (
	byState  index = iota // a tube's jobs in one state; every job is in such a queue
	byGroup               // a group's ready or delayed jobs
	byExpiry              // a tube's ready and buried jobs, the longest waiting first

	indexes = 3
)

// The two sides of a job, and the two ends of a queue.
const (
	before = 0
	after  = 1
)

// A key is a job's place in a queue. No job has the zero key.
type key struct {
	major int64
	order uint64
}

func (k key) less(other key) bool {
	return k.major < other.major || k.major == other.major && k.order < other.order
}

// A node is a job's links in one queue's tree.
type node struct {
	parent  ref
	child   [2]ref // before, after
	balance int8   // the height of the subtree after it, minus that of the subtree before

	// These belong to the job. They are here to fill what would be padding, which
	// saves eight bytes a job.
	state    State
	attempts uint16
}

// A sideNode is a job's part in an index other than byState. Few jobs need one, so
// it lies beside the job's row. Its key is zero while the job is in no such queue.
type sideNode struct {
	node
	key key
}

// A forest is the trees of one index.
type forest struct {
	*table
	index index
}

func (f forest) node(r ref) *node {
	if f.index == byState {
		return &f.at(r).node
	}
	return &f.side(r).node
}

func (f forest) key(r ref) key {
	if f.index == byState {
		return f.at(r).key()
	}
	return f.side(r).key
}

func (f forest) side(r ref) *sideNode { return &f.chunks[r/chunkLen].sides[f.index-1][r%chunkLen] }

// has reports whether a job is in a queue of a side index.
func (f forest) has(r ref) bool {
	return f.chunks[r/chunkLen].sides[f.index-1] != nil && f.side(r).key != key{}
}

// allocate makes sure that a place has a sideNode. So must place zero, which stands
// for a missing parent or child.
func (f forest) allocate(r ref) *sideNode {
	for _, c := range [...]*chunk{f.chunks[0], f.chunks[r/chunkLen]} {
		if c.sides[f.index-1] == nil {
			c.sides[f.index-1] = new([chunkLen]sideNode)
			f.sideBytes += chunkLen * sideNodeBytes
		}
	}
	return f.side(r)
}

func (f forest) attach(parent ref, side int, child ref) {
	f.node(parent).child[side] = child
	if child != 0 {
		f.node(child).parent = parent
	}
}

func (f forest) sideOf(r, parent ref) int {
	if f.node(parent).child[after] == r {
		return after
	}
	return before
}

// neighbour returns the job just before or after r in its queue.
func (f forest) neighbour(r ref, side int) ref {
	if next := f.node(r).child[side]; next != 0 {
		for ; next != 0; next = f.node(r).child[1-side] {
			r = next
		}
		return r
	}
	parent := f.node(r).parent
	for parent != 0 && f.node(parent).child[side] == r {
		r, parent = parent, f.node(parent).parent
	}
	return parent
}
