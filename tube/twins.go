package tube

// Twins are waiting jobs with the same key. A put can be merged only into the first of them.
// Which job that is must follow from the jobs alone, so that a copy of the scheduler that
// was restored from a snapshot takes the same one.
//
// They form a binary tree, in which each job precedes its children, and lies somewhere on
// the way that the bits of its id's hash give. So the tree needs no balancing.

// precedes prefers a job that has made no attempt, then one that was never reserved, and then
// the newer one.
func (x *keyIndex) precedes(a, b ref) bool {
	switch ja, jb := x.jobs.at(a), x.jobs.at(b); {
	case (ja.attempts == 0) != (jb.attempts == 0):
		return ja.attempts == 0
	case x.jobs.wasReserved(a) != x.jobs.wasReserved(b):
		return x.jobs.wasReserved(b)
	default:
		return ja.id > jb.id
	}
}

// towards returns the link that leads on to a job from a twin at some depth.
func (x *keyIndex) towards(r, from ref, depth int) *ref {
	return &x.find(from).twins[x.jobs.at(r).id*hashMultiplier<<depth>>63]
}

// linkTo returns the link to a place in a tree. The place's job is now at r.
func (x *keyIndex) linkTo(root *ref, place, r ref) *ref {
	link := root
	for depth := 0; *link != place; depth++ {
		link = x.towards(r, *link, depth)
	}
	return link
}

// addTwin adds a job without children to a tree, which may be empty.
func (x *keyIndex) addTwin(root *ref, r ref) {
	link := root
	for depth := 0; *link != 0; depth++ {
		if old := *link; x.precedes(r, old) {
			e, displaced := x.find(r), x.find(old)
			e.twins, e.chain = displaced.twins, displaced.chain
			displaced.twins, displaced.chain = [2]ref{}, 0
			*link, r = r, old
		}
		link = x.towards(r, *link, depth)
	}
	*link = r
}

// removeTwin takes out the job that a link points to, and lets the first of its children
// take its place. It reports whether there was one.
func (x *keyIndex) removeTwin(link *ref) (replaced bool) {
	e := x.find(*link)
	side := 0
	if e.twins[0] == 0 || e.twins[1] != 0 && x.precedes(e.twins[1], e.twins[0]) {
		side = 1
	}
	child := e.twins[side]
	if *link = e.chain; child != 0 {
		x.removeTwin(&e.twins[side])
		*link, x.find(child).twins, x.find(child).chain = child, e.twins, e.chain
	}
	e.twins, e.chain = [2]ref{}, 0
	return child != 0
}
