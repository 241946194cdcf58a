package tube

// A queue holds one tube's jobs in one state, in the order of service.
//
// It is an AVL tree linked through the jobs. Unlike a heap, it can be read in
// order from any point, and has no array to copy when it grows. Appending and
// taking the first, which is what most queues see, cost O(1) amortised.
type queue struct {
	root ref
	end  [2]ref // first, last
	len  int
}

// The two sides of a job, and the two ends of a queue.
const (
	before = 0
	after  = 1
)

// A key is a job's place in its queue.
type key struct {
	major int64
	order uint64
}

func (k key) less(other key) bool {
	return k.major < other.major || k.major == other.major && k.order < other.order
}

// key must not change while the job is in a queue.
func (j *job) key() key {
	if j.state == Ready {
		return key{int64(j.priority), j.order}
	}
	return key{int64(j.at), j.order}
}

func (q *queue) first() ref { return q.end[before] }

// firstAfter returns the first job whose key is greater than k.
func (q *queue) firstAfter(t *table, k key) (found ref) {
	if k.less(t.at(q.first()).key()) {
		return q.first()
	}
	for r := q.root; r != 0; {
		if j := t.at(r); k.less(j.key()) {
			found, r = r, j.child[before]
		} else {
			r = j.child[after]
		}
	}
	return found
}

func (q *queue) insert(t *table, r ref) {
	j := t.at(r)
	k := j.key()
	j.parent, j.child, j.balance = 0, [2]ref{}, 0
	if q.len++; q.len == 1 {
		q.root, q.end = r, [2]ref{r, r}
		return
	}
	parent, side := q.end[after], after
	switch {
	case !k.less(t.at(parent).key()):
	case k.less(t.at(q.first()).key()): // as when a snapshot, which runs backwards, is restored
		parent, side = q.first(), before
	default:
		for next := q.root; next != 0; next = t.at(parent).child[side] {
			if parent, side = next, after; k.less(t.at(parent).key()) {
				side = before
			}
		}
	}
	if parent == q.end[side] {
		q.end[side] = r
	}
	t.attach(parent, side, r)
	q.grew(t, parent, side)
}

func (q *queue) remove(t *table, r ref) {
	q.len--
	for side, end := range q.end {
		if end == r {
			q.end[side] = t.neighbour(r, 1-side)
		}
	}
	j := t.at(r)
	if j.child[before] == 0 || j.child[after] == 0 {
		side := t.sideOf(r, j.parent)
		q.replace(t, j.parent, r, j.child[before]|j.child[after])
		q.shrank(t, j.parent, side)
		return
	}
	successor := t.neighbour(r, after)
	shortened, side := successor, after
	if h := t.at(successor); h.parent != r {
		shortened, side = h.parent, before
		t.attach(h.parent, before, h.child[after])
		t.attach(successor, after, j.child[after])
	}
	t.attach(successor, before, j.child[before])
	t.at(successor).balance = j.balance
	q.replace(t, j.parent, r, successor)
	q.shrank(t, shortened, side)
}

// moved updates the links to a job that has changed its place in the table.
func (q *queue) moved(t *table, from, to ref) {
	j := t.at(to)
	q.replace(t, j.parent, from, to)
	for side, child := range j.child {
		t.attach(to, side, child)
		if q.end[side] == from {
			q.end[side] = to
		}
	}
}

// replace puts heir in the place of old, which is a child of parent, or the root
// if parent is zero.
func (q *queue) replace(t *table, parent, old, replacement ref) {
	if parent == 0 {
		q.root, t.at(replacement).parent = replacement, 0
	} else {
		t.attach(parent, t.sideOf(old, parent), replacement)
	}
}

// balanceOf returns the balance of a job whose given side is taller by one.
func balanceOf(side int) int8 { return int8(2*side - 1) }

// grew restores the balance after the subtree on one side of r has become taller.
// It goes up the tree for as long as heights change.
func (q *queue) grew(t *table, r ref, side int) {
	for r != 0 {
		j := t.at(r)
		switch j.balance += balanceOf(side); j.balance {
		case 0:
			return
		case -2, 2:
			q.rebalance(t, r, side)
			return
		}
		r, side = j.parent, t.sideOf(r, j.parent)
	}
}

// shrank is like grew, for a subtree that has become shorter.
func (q *queue) shrank(t *table, r ref, side int) {
	for r != 0 {
		j := t.at(r)
		if j.balance -= balanceOf(side); j.balance == -2 || j.balance == 2 {
			r = q.rebalance(t, r, 1-side)
			j = t.at(r)
		}
		if j.balance != 0 {
			return
		}
		r, side = j.parent, t.sideOf(r, j.parent)
	}
}

// rebalance rotates a subtree in which one side is too tall, and returns its new root.
func (q *queue) rebalance(t *table, r ref, tall int) ref {
	if child := t.at(r).child[tall]; t.at(child).balance == -balanceOf(tall) {
		q.rotate(t, child, 1-tall)
	}
	return q.rotate(t, r, tall)
}

// rotate lifts r's child on the given side into r's place, and returns it.
func (q *queue) rotate(t *table, r ref, side int) ref {
	j := t.at(r)
	top := j.child[side]
	up := t.at(top)
	q.replace(t, j.parent, r, top)
	t.attach(r, side, up.child[1-side])
	up.child[1-side], j.parent = r, top

	sign := balanceOf(side)
	j.balance -= sign * (1 + max(sign*up.balance, 0))
	up.balance -= sign * (1 - min(sign*j.balance, 0))
	return top
}

func (t *table) attach(parent ref, side int, child ref) {
	t.at(parent).child[side] = child
	if child != 0 {
		t.at(child).parent = parent
	}
}

func (t *table) sideOf(r, parent ref) int {
	if t.at(parent).child[after] == r {
		return after
	}
	return before
}

// neighbour returns the job just before or after r in its queue.
func (t *table) neighbour(r ref, side int) ref {
	if next := t.at(r).child[side]; next != 0 {
		for ; next != 0; next = t.at(r).child[1-side] {
			r = next
		}
		return r
	}
	parent := t.at(r).parent
	for parent != 0 && t.at(parent).child[side] == r {
		r, parent = parent, t.at(parent).parent
	}
	return parent
}
