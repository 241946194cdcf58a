package bodies

const idBytes = 8

// A cache decides which bodies stay in memory.
type cache struct {
	memory
	limit int64 // zero for none
	// order has the ids of the bodies, oldest first, if there is a limit. Those of deleted
	// jobs are dropped only as they come to the front.
	order []uint64

	unsaved unsaved
}

func newCache() cache {
	return cache{memory: memory{index: newIndex(), large: largeBodies{byID: map[uint64][]byte{}}}}
}

func (c *cache) used() int64 { return c.size() + int64(len(c.order))*idBytes }

func (c *cache) setLimit(bytes int64) {
	c.limit, c.order = bytes, nil
	for r := ref(1); r <= c.index.last && bytes > 0; r++ {
		c.order = append(c.order, c.index.at(r).id)
	}
	c.trim()
}

// wants reports whether a new job's body should stay. Those that nobody may want soon get
// half of the cache, so that a backlog leaves room for the queues that move. Any other
// stays if it is likely to be served before the cache has turned over.
func (c *cache) wants(size, ahead int64) bool {
	return c.limit == 0 || c.used()+size <= c.limit/2 || c.fits(size) && ahead*(size+entryBytes) <= c.limit/4
}

func (c *cache) fits(size int64) bool { return c.limit == 0 || size <= c.limit/2 }

// keep adds a body, and drops the oldest to keep the limit.
func (c *cache) keep(id uint64, body []byte) {
	if c.store(id, body); c.limit == 0 {
		return
	}
	c.order = append(c.order, id)
	const slack = 64
	for turns := 2; turns > 0 && len(c.order) > 2*int(c.index.last)+slack; turns-- {
		if oldest := c.takeOldest(); c.memory.has(oldest) {
			c.order = append(c.order, oldest)
		}
	}
	c.trim()
}

func (c *cache) trim() {
	for len(c.order) > 0 && c.used() > c.limit {
		id := c.takeOldest()
		if r := *c.index.link(id); r != 0 && c.unsaved.covers(id) {
			c.unsaved.add(id, c.load(c.index.at(r)))
		}
		c.memory.remove(id)
	}
}

func (c *cache) has(id uint64) bool {
	_, beside := c.unsaved.byID[id]
	return beside || c.memory.has(id)
}

func (c *cache) remove(id uint64) {
	c.memory.remove(id)
	c.unsaved.remove(id)
}

func (c *cache) takeOldest() (id uint64) {
	id, c.order = c.order[0], c.order[1:]
	return id
}
