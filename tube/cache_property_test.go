package tube_test

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"beanpole/tube"
)

// withInstantReads has the model run against a scheduler that drops bodies, and must hide that.
func (p *pair) withInstantReads(map[string]func(*rapid.T)) { p.limitBodies().instant = true }

// A slowDisk is a scheduler with a tiny cache, whose reads end late, in any order, or
// fail. Which job a worker gets then depends on the reads, so the model does not
// predict it. It judges each reservation instead, knowing the bodies that were put.
type slowDisk struct {
	*rig
	t      *rapid.T
	reader *reader
	ledger *slowLedger

	reads    []*read
	offers   map[uint64]*read // by client
	resuming bool
}

const slowClients = 4

func TestPoliciesHoldWhileReadsAreLateOrFail(t *testing.T) {
	seen := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		d := &slowDisk{rig: newRig(), t: t, offers: map[uint64]*read{}}
		d.reader, d.handed = d.limitBodies(), map[uint64]string{}
		d.ledger = newSlowLedger(t, d.reader.bodies, seen)
		d.scheduler.Observe(d.ledger.observe)
		for id := range uint64(slowClients) {
			d.connect(id + 1)
		}
		d.reload(t)
		t.Repeat(map[string]func(*rapid.T){
			"": d.check, "reload": d.reload, "advance": d.advance, "upgrade": d.upgrade, "operate": d.operate,
			"end a read": d.endAnyRead, "end another": d.endAnyRead, "reconnect": d.reconnect,
			"put": d.command(d.put), "put more": d.command(d.put), "put again": d.command(d.put),
			"reserve": d.command(d.reserve), "reserve more": d.command(d.reserve), "finish": d.command(d.finish),
		})
		d.recover()
	})
	for _, event := range []string{"offer", "failed read", "deferral", "expiry", "duplicate", "disconnect", "upgrade", "offer that lapses"} {
		equal(t, "some run had the event "+event, seen[event] > 0, true)
	}
}

func (d *slowDisk) connect(id uint64) {
	c := d.scheduler.Connect(id)
	d.scheduler.Watch(c, "a")
	d.scheduler.Watch(c, "b")
}

// check follows every call that may change the scheduler, and begins the reads that it wants.
func (d *slowDisk) check(t *rapid.T) {
	d.t, d.ledger.t = t, t
	s, cache := d.scheduler, d.scheduler.BodyCache()
	equal(t, "check", s.Check(), nil)
	equal(t, "the cache is within its limit", cache.Stats().Bytes <= tinyCache, true)
	d.ledger.check(s)
	for _, w := range d.wakes {
		if w.outcome == tube.Granted {
			d.ledger.granted(s, w.job, d.handed[w.job])
		}
	}
	d.wakes = nil

	if ids := cache.ReadAhead(); len(ids) > 0 {
		d.begin(ids, func() {
			for _, id := range ids {
				cache.Fill(id)
			}
		})
	}
	if ids := slices.Collect(cache.Deferred()); len(ids) > 0 && !d.resuming {
		ids, d.resuming = ids[:min(len(ids), 3)], true
		d.ledger.seen["deferral"]++
		d.begin(ids, func() { cache.Resume(len(ids)); d.resuming = false })
	}
	for id := uint64(1); id <= slowClients; id++ {
		switch c := s.Client(id); {
		case c.Offered() && d.offers[id] == nil:
			d.ledger.seen["offer"]++
			d.offers[id] = d.begin([]uint64{c.Offer()}, nil)
		case !c.Offered() && d.offers[id] != nil:
			d.ledger.seen["offer that lapses"]++
			d.forgetOffer(id)
		}
	}
}

func (d *slowDisk) begin(ids []uint64, done func()) *read {
	r := beginRead(d.scheduler, ids, done)
	d.reads = append(d.reads, r)
	return r
}

func (d *slowDisk) forgetOffer(client uint64) {
	d.reader.release(d.offers[client])
	d.reads = without(d.reads, d.offers[client])
	delete(d.offers, client)
}

func (d *slowDisk) endAnyRead(t *rapid.T) {
	if len(d.reads) == 0 {
		t.Skip("no read runs")
	}
	d.endRead(d.reads[rapid.IntRange(0, len(d.reads)-1).Draw(t, "read")], rapid.IntRange(0, 4).Draw(t, "luck") == 4)
}

// endRead keeps the body of an offer lent until the client's next turn.
func (d *slowDisk) endRead(r *read, fails bool) {
	d.reads = without(d.reads, r)
	for _, id := range r.absent {
		if fails {
			d.ledger.failed[id] = true
			d.ledger.seen["failed read"]++
			d.scheduler.BodyCache().MarkDamaged(id)
		} else {
			d.reader.lend(r, id)
			d.scheduler.BodyCache().MarkIntact(id)
		}
		d.check(d.t)
	}
	if r.done != nil {
		r.done()
		d.reader.release(r)
		d.check(d.t)
	}
}

// command runs something for a client that is free, or else goes on with its reserve.
func (d *slowDisk) command(run func(*rapid.T, *tube.Client)) func(*rapid.T) {
	return func(t *rapid.T) {
		switch c := d.scheduler.Client(rapid.Uint64Range(1, slowClients).Draw(t, "client")); {
		case c.Waiting() || c.Offered() && slices.Contains(d.reads, d.offers[c.ID()]):
			if rapid.Bool().Draw(t, "hang up") {
				d.scheduler.Interrupt(c)
			}
		case c.Offered():
			d.answer(d.scheduler.Accept(c))
			d.forgetOffer(c.ID())
		default:
			run(t, c)
		}
	}
}

func (d *slowDisk) answer(outcome tube.Outcome, job *tube.Job) {
	if outcome == tube.Granted {
		d.ledger.granted(d.scheduler, job.ID, string(job.Body))
	}
}

func (d *slowDisk) put(t *rapid.T, c *tube.Client) {
	s, name := d.scheduler, tubeNames.Draw(t, "tube")
	body := commonBodies.Draw(t, "body") + strings.Repeat(" ", rapid.SampledFrom([]int{0, 100, 3000, 9000, 20_000}).Draw(t, "padding"))
	if s.Use(c, name); s.AwaitsKeys(name) {
		return
	}
	d.check(t)
	duplicates, last := d.ledger.duplicates(name, body), s.LastID()
	id := s.Put(c, priorities.Draw(t, "priority"), delays.Draw(t, "delay"), ttrs.Draw(t, "ttr"), []byte(body))
	if id > last {
		equalSlices(t, "the duplicates that a put has missed", without(duplicates, 0), nil)
	} else if id != 0 {
		d.ledger.seen["duplicate"]++
		equal(t, "a put that adds nothing has a duplicate", len(duplicates) > 0, true)
	}
}

func (d *slowDisk) reserve(t *rapid.T, c *tube.Client) {
	until := tube.Never
	if rapid.Bool().Draw(t, "with timeout") {
		until = d.scheduler.Now() + span(delays.Draw(t, "timeout"))
	}
	d.answer(d.scheduler.Reserve(c, until))
}

func (d *slowDisk) finish(t *rapid.T, c *tube.Client) {
	n, held := c.Held()
	if n == 0 {
		return
	}
	switch id := slices.Min(slices.Collect(held)); rapid.IntRange(0, 3).Draw(t, "how") {
	case 0:
		d.scheduler.Release(c, id, priorities.Draw(t, "priority"), delays.Draw(t, "delay"))
	case 1:
		d.scheduler.Bury(c, id, 0)
	default:
		d.scheduler.Delete(c, id)
	}
}

func (d *slowDisk) operate(t *rapid.T) {
	s, name := d.scheduler, tubeNames.Draw(t, "tube")
	switch id := rapid.Uint64Range(0, s.LastID()).Draw(t, "id"); rapid.IntRange(0, 5).Draw(t, "how") {
	case 0:
		s.KickJob(id)
	case 1:
		s.Pause(name, delays.Draw(t, "length"))
	case 2:
		s.Reindex()
	case 3: // as a probe does
		d.begin([]uint64{id}, func() { s.BodyCache().Fill(id) })
	default:
		s.Move(id, name)
	}
}

func (d *slowDisk) reconnect(t *rapid.T) {
	id := rapid.Uint64Range(1, slowClients).Draw(t, "client")
	if d.scheduler.Client(id).Offered() {
		d.ledger.seen["disconnect"]++
	}
	d.scheduler.Disconnect(d.scheduler.Client(id))
	d.forgetOffer(id)
	d.connect(id)
}

func (d *slowDisk) reload(t *rapid.T) {
	drawn := append(rapid.SliceOfN(rapid.OneOf(groupPolicies, policies), 1, 3).Draw(t, "policies"), tube.Policy{Match: "*"})
	for i := range drawn {
		drawn[i].KeepFinished = tube.Second
	}
	d.ledger.setPolicies(drawn)
	d.scheduler.SetPoliciesWithin(drawn, rapid.SampledFrom([]int{1000, 4}).Draw(t, "budget"))
}

func (d *slowDisk) advance(t *rapid.T) { d.advanceBy(ticks.Draw(t, "tick")) }

// advanceBy also requires that no timer spins while it waits for a read.
func (d *slowDisk) advanceBy(tick tube.Time) {
	s := d.scheduler
	s.Advance(s.Now()+tick, 0)
	for fired := 0; s.NextAlarm() <= s.Now(); fired++ {
		equal(d.t, "the timers come to rest", fired < 2000, true)
		s.Advance(s.Now(), 1)
		d.check(d.t)
	}
}

// upgrade goes on with a restored copy, for which no read runs.
func (d *slowDisk) upgrade(t *rapid.T) {
	d.ledger.seen["upgrade"]++
	s, err := tube.Restore(write(t, d.scheduler.Snapshot(), func() {}), d.config().Wake)
	equal(t, "restoring", err, nil)
	d.scheduler, d.reads, d.resuming = s, nil, false
	clear(d.offers)
	clear(d.reader.lent)
	d.reader.attach(s)
	s.Observe(d.ledger.observe)
}

// recover lets the disk work again. No failed read may then have left a trace, but a burial.
func (d *slowDisk) recover() {
	s := d.scheduler
	for id := uint64(1); id <= slowClients; id++ {
		s.Disconnect(s.Client(id))
		d.forgetOffer(id)
		d.connect(id)
		d.check(d.t)
	}
	for rounds := 0; rounds == 0 || len(d.reads) > 0; rounds++ {
		equal(d.t, "the reads come to an end", rounds < 100, true)
		d.begin(slices.Sorted(maps.Keys(d.ledger.failed)), func() {})
		for len(d.reads) > 0 {
			d.endRead(d.reads[0], false)
		}
		d.advanceBy(0)
	}
	clear(d.ledger.failed)
	d.check(d.t)
	equal(d.t, "damaged jobs", s.BodyCache().Stats().Damaged, 0)
	for name := range s.Tubes() {
		stats, _ := s.TubeStats(name)
		equal(d.t, name+" waits for a body", stats.Gate == tube.Regrouping || stats.Gate == tube.Expiring, false)
	}
	for id := uint64(2); id <= slowClients; id++ {
		s.Disconnect(s.Client(id))
	}
	s.SetPolicies(nil)
	s.Advance(s.Now(), math.MaxInt)
	for _, j := range d.ledger.jobs {
		s.Delete(s.Client(1), j.ID)
	}
	equal(d.t, "absent jobs in the end", s.BodyCache().Stats().Absent, 0)
}
