package tube

// LoadAll is for a restored scheduler that will have no journal to read bodies from. It
// takes each absent body from read, which may reuse its buffer, and removes the jobs
// for which read has none.
func (c *BodyCache) LoadAll(read func(id uint64) (body []byte, ok bool)) (removed int) {
	js := c.store
	var missing []uint64
	for r := ref(1); r <= c.jobs.last && c.HasAbsent(); r++ {
		if j := c.jobs.at(r); j.absent() {
			if body, ok := read(j.id); ok {
				js.bodies.free(&js.jobs, j)
				js.bodies.store(r, j, body)
			} else {
				missing = append(missing, j.id)
			}
		}
	}
	for _, id := range missing {
		c.lifecycle.destroy(c.jobs.find(id))
	}
	c.Resume(len(js.deferred))
	return len(missing)
}
