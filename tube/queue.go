package tube

// A queue holds jobs in the order of their keys, such as one tube's jobs in one state.
//
// It is an AVL tree linked through the jobs. Unlike a heap, it can be read in
// order from any point, and has no array to copy when it grows. Appending and
// taking the first, which is what most queues see, cost O(1) amortised.
//
// A short queue that has only been appended to is not balanced yet. It is a chain, in
// which each job's only child is the next job, and so it needs no rotations.
type queue struct {
	root     ref
	end      [2]ref // first, last
	index    index
	balanced bool
	len      int
}

// maxChain bounds the work of balancing a chain.
const maxChain = 1024

func (q *queue) in(t *table) forest { return forest{t, q.index} }

func (q *queue) first() ref { return q.end[before] }

// next returns the job after r, or zero.
func (q *queue) next(t *table, r ref) ref { return q.in(t).neighbour(r, after) }

// firstAfter returns the first job whose key is greater than k.
func (q *queue) firstAfter(t *table, k key) (found ref) {
	f := q.in(t)
	if q.len == 0 || k.less(f.key(q.first())) {
		return q.first()
	}
	q.balanceChain(f)
	for r := q.root; r != 0; {
		if k.less(f.key(r)) {
			found, r = r, f.node(r).child[before]
		} else {
			r = f.node(r).child[after]
		}
	}
	return found
}

// link inserts a job into a queue of a side index.
func (q *queue) link(t *table, r ref, k key) {
	q.in(t).allocate(r).key = k
	q.insert(t, r)
}

// unlink undoes link.
func (q *queue) unlink(t *table, r ref) {
	q.remove(t, r)
	q.in(t).side(r).key = key{}
}

func (q *queue) insert(t *table, r ref) {
	f := q.in(t)
	n := f.node(r)
	n.parent, n.child, n.balance = 0, [2]ref{}, 0
	if q.len++; q.len == 1 {
		q.root, q.end, q.balanced = r, [2]ref{r, r}, false
		return
	}
	k, parent, side := f.key(r), q.end[after], after
	isLast := !k.less(f.key(parent))
	if isLast && !q.balanced && q.len <= maxChain {
		f.node(parent).child[after], n.parent, q.end[after] = r, parent, r
		return
	}
	q.balanceChain(f)
	switch {
	case isLast:
	case k.less(f.key(q.first())): // as when a snapshot, which runs backwards, is restored
		parent, side = q.first(), before
	default:
		for next := q.root; next != 0; next = f.node(parent).child[side] {
			if parent, side = next, after; k.less(f.key(parent)) {
				side = before
			}
		}
	}
	if parent == q.end[side] {
		q.end[side] = r
	}
	f.node(parent).child[side], n.parent = r, parent
	q.grew(f, parent, side)
}

func (q *queue) remove(t *table, r ref) {
	if q.len--; q.len == 0 {
		q.root, q.end = 0, [2]ref{}
		return
	}
	f := q.in(t)
	if !q.balanced {
		q.removeFromChain(f, r)
		return
	}
	for side, end := range q.end {
		if end == r {
			q.end[side] = f.neighbour(r, 1-side)
		}
	}
	n := f.node(r)
	if n.child[before] == 0 || n.child[after] == 0 {
		side := f.sideOf(r, n.parent)
		q.replace(f, n.parent, r, n.child[before]|n.child[after])
		q.shrank(f, n.parent, side)
		return
	}
	successor := f.neighbour(r, after)
	shortened, side := successor, after
	if h := f.node(successor); h.parent != r {
		shortened, side = h.parent, before
		f.attach(h.parent, before, h.child[after])
		f.attach(successor, after, n.child[after])
	}
	f.attach(successor, before, n.child[before])
	f.node(successor).balance = n.balance
	q.replace(f, n.parent, r, successor)
	q.shrank(f, shortened, side)
}

func (q *queue) removeFromChain(f forest, r ref) {
	n := f.node(r)
	previous, next := n.parent, n.child[after]
	if previous == 0 {
		q.root, q.end[before] = next, next
	} else {
		f.node(previous).child[after] = next
	}
	if next == 0 {
		q.end[after] = previous
	} else {
		f.node(next).parent = previous
	}
}

// balanceChain makes a tree of a queue that is still a chain, by appending its jobs anew.
func (q *queue) balanceChain(f forest) {
	if q.balanced {
		return
	}
	q.balanced = true
	var last ref
	for r := q.root; r != 0; {
		n := f.node(r)
		next := n.child[after]
		if n.child[after] = 0; last != 0 {
			f.attach(last, after, r)
			q.grew(f, last, after)
		}
		last, r = r, next
	}
}

// moved updates the links to a job that has changed its place in the table.
func (q *queue) moved(t *table, from, to ref) {
	f := q.in(t)
	if q.index != byState {
		*f.allocate(to), *f.side(from) = *f.side(from), sideNode{}
	}
	n := f.node(to)
	q.replace(f, n.parent, from, to)
	for side, child := range n.child {
		f.attach(to, side, child)
		if q.end[side] == from {
			q.end[side] = to
		}
	}
}

// replace puts a job in the place of old, which is a child of parent, or the root
// if parent is zero.
func (q *queue) replace(f forest, parent, old, replacement ref) {
	if parent == 0 {
		q.root, f.node(replacement).parent = replacement, 0
	} else {
		f.attach(parent, f.sideOf(old, parent), replacement)
	}
}

// balanceOf returns the balance of a job whose given side is taller by one.
func balanceOf(side int) int8 { return int8(2*side - 1) }

// grew restores the balance after the subtree on one side of r has become taller.
// It goes up the tree for as long as heights change.
func (q *queue) grew(f forest, r ref, side int) {
	for r != 0 {
		n := f.node(r)
		switch n.balance += balanceOf(side); n.balance {
		case 0:
			return
		case -2, 2:
			q.rebalance(f, r, side)
			return
		}
		r, side = n.parent, f.sideOf(r, n.parent)
	}
}

// shrank is like grew, for a subtree that has become shorter.
func (q *queue) shrank(f forest, r ref, side int) {
	for r != 0 {
		n := f.node(r)
		if n.balance -= balanceOf(side); n.balance == -2 || n.balance == 2 {
			r = q.rebalance(f, r, 1-side)
			n = f.node(r)
		}
		if n.balance != 0 {
			return
		}
		r, side = n.parent, f.sideOf(r, n.parent)
	}
}

// rebalance rotates a subtree in which one side is too tall, and returns its new root.
func (q *queue) rebalance(f forest, r ref, tall int) ref {
	if child := f.node(r).child[tall]; f.node(child).balance == -balanceOf(tall) {
		q.rotate(f, child, 1-tall)
	}
	return q.rotate(f, r, tall)
}

// rotate lifts r's child on the given side into r's place, and returns it.
func (q *queue) rotate(f forest, r ref, side int) ref {
	n := f.node(r)
	top := n.child[side]
	up := f.node(top)
	q.replace(f, n.parent, r, top)
	f.attach(r, side, up.child[1-side])
	up.child[1-side], n.parent = r, top

	sign := balanceOf(side)
	n.balance -= sign * (1 + max(sign*up.balance, 0))
	up.balance -= sign * (1 - min(sign*n.balance, 0))
	return top
}
