package tube

// Damage is what is wrong with an absent body.
type Damage uint8

// The kinds of damage.
const (
	Intact     Damage = iota
	Unreadable        // its last read has failed
	Lost              // the journal no longer has it, and the job's Size is zero
)

type damage struct {
	Damage
	setAside bool // the job was buried for it
}

// MarkDamaged notes that a job's body could not be fetched. If the job cannot wait
// for another try, it is buried, and MarkDamaged reports that. A client that was offered
// it gets another job.
func (c *BodyCache) MarkDamaged(id uint64) (buried bool) {
	r := c.jobs.find(id)
	j := c.jobs.at(r)
	if r == 0 || !j.absent() {
		return false
	}
	d, t := c.store.damage[id], c.tubes.tubeOf(j)
	d.Damage = max(d.Damage, Unreadable)
	lacksGroup := t.groups.enabled() && c.jobs.groupOf(r) == nil
	buried = c.store.isOffered(id) || j.state == Ready && (lacksGroup || d.Damage == Lost)
	d.setAside = d.setAside || buried
	if c.store.damage[id] = d; buried {
		lc := c.lifecycle
		lc.observe(EventBury, r, "")
		lc.leave(r)
		lc.bury(r)
		c.store.recordStatus(r)
		lc.serve()
	}
	return buried
}

// MarkIntact notes that the reader has fetched the body of an Unreadable job. If the job
// was buried for its damage, it becomes ready again, and MarkIntact reports that.
func (c *BodyCache) MarkIntact(id uint64) (kicked bool) {
	d := c.store.damage[id]
	if d.Damage != Unreadable {
		return false
	}
	delete(c.store.damage, id)
	r, lc := c.jobs.find(id), c.lifecycle
	t := c.tubes.tubeOf(c.jobs.at(r))
	if t.groups != nil {
		c.groups.leave(t, r)
		c.groups.assign(t, r, "")
	}
	c.store.keys.remove(r)
	c.store.keys.forget(r)
	lc.readKeys(t, r)
	if kicked = d.setAside && c.jobs.at(r).state == Buried; kicked {
		lc.kick(r)
	}
	c.watchers.maybeServe(t)
	lc.serve()
	return kicked
}

// MarkLost gives up an absent body. It changes no job's state, so a Rationer may call it.
func (c *BodyCache) MarkLost(id uint64) {
	if r := c.jobs.find(id); r != 0 && c.jobs.at(r).absent() {
		j := c.jobs.at(r)
		c.tubes.tubeOf(j).bytes -= int64(j.size)
		j.size, c.store.damage[id] = 0, damage{Damage: Lost}
	}
}
