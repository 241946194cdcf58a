package journal_test

import (
	"slices"
	"time"

	"beanpole/tube"
)

// operations is the workload. A crash can fall between any two records, so an
// operation that changes several jobs calls w.note after each. Anything new
// that outlives a restart also needs a line in observe.
var operations = []struct {
	weight int
	run    func(w *world)
}{
	{24, func(w *world) {
		if body := w.body(); w.journal.Admission.Put(len(body)) {
			w.lastID = max(w.lastID, w.Put(w.client, w.upTo(3), w.delay(), w.upTo(4), body))
		} else {
			w.refused++
		}
	}},
	{10, func(w *world) { w.Reserve(w.client, 0) }},
	{2, func(w *world) { // a reply that never reaches its worker
		if _, job := w.Scheduler.Reserve(w.client, 0); job != nil {
			w.Postpone(w.client, job.ID)
			w.note()
			w.TakeBack(w.client)
		}
	}},
	{6, func(w *world) { w.keysRead += w.readKeys() }},
	{10, func(w *world) { w.ReserveJob(w.client, w.pick(tube.Ready, tube.Delayed, tube.Buried)) }},
	{14, func(w *world) { w.Delete(w.client, w.pick(tube.Ready, tube.Reserved, tube.Delayed)) }},
	{6, func(w *world) { w.Release(w.client, w.pick(tube.Reserved), w.upTo(3), w.delay()) }},
	{5, func(w *world) { w.Bury(w.client, w.pick(tube.Reserved), w.upTo(3)) }},
	{1, func(w *world) { w.Touch(w.client, w.pick(tube.Reserved)) }},
	{2, func(w *world) { w.KickJob(w.pick(tube.Buried, tube.Delayed)) }},
	{2, func(w *world) { w.sweep(w.Kick(w.client, w.upTo(3))) }},
	{3, func(w *world) { w.Move(w.pick(tube.Ready, tube.Delayed, tube.Buried), w.tubeName()) }},
	{1, func(w *world) { w.sweep(w.MoveAll(w.tubeName(), w.tubeName(), tube.Buried)) }},
	{1, func(w *world) { w.sweep(w.Flush(w.tubeName(), tube.Ready)) }},
	{3, func(w *world) { w.Pause(w.tubeName(), w.delay()*w.upTo(3)+w.upTo(1)*1000) }},
	{5, func(w *world) { w.Use(w.client, w.tubeName()) }},
	{1, func(w *world) { w.Watch(w.client, tubeNames[1]) }},
	{1, func(w *world) {
		w.Use(w.client, tube.DefaultTube) // a tube that goes ends its pause, which is a record
		w.note()
		w.piecemeal(func() { w.Disconnect(w.client) })
		w.client = w.Connect(1)
	}},
	{1, (*world).abandonMany},
	{1, func(w *world) { w.sweep(w.ReturnAll(w.tubeName())) }},
	{2, func(w *world) { w.SetSchedules(map[string]uint32{scheduleName: w.upTo(1)}, w.Now()) }},
	{1, func(w *world) { w.SetSchedules(nil, w.Now()) }},
	{4, (*world).runSchedule},
	{3, func(w *world) {
		for now := w.Now() + tube.Time(w.upTo(2000))*tube.Time(time.Millisecond); ; w.note() {
			if w.Advance(now, 1); w.NextAlarm() > now || !w.journal.Admission.Change() {
				return
			}
		}
	}},
}

var tubeNames = []string{tube.DefaultTube, "mail", "a-tube/with_a(longer).name"}

const scheduleName = "tick"

var policies = []tube.Policy{
	{Match: tubeNames[0], MaxAttempts: 1, DeadLetter: tubeNames[2], Unique: true},
	{Match: tubeNames[1], MaxAttempts: 2, DeadLetter: tubeNames[0], ReleaseToBack: true, Backoff: []tube.Time{tube.Second}},
	{Match: tubeNames[2], MaxAttempts: 2, ReleaseToBack: true, Concurrency: 2},
}

// runSchedule lets a crash keep a run without its job, but never a job without
// its run, which would then come again.
func (w *world) runSchedule() {
	body := w.body()
	if !w.journal.Admission.Put(len(body)) {
		return
	}
	before := w.history[len(w.history)-1].jobs
	name := w.tubeName()
	w.Fire(&tube.Run{Schedule: scheduleName, At: w.Now(), Tube: name, Job: tube.NewJob{Body: body, Keys: keysOf(body, w.KeyRules(name))}})
	w.lastID = max(w.lastID, w.Schedule(scheduleName).Job)
	w.note()
	w.history[len(w.history)-1].jobs = before
}

// abandonMany makes many records for one admission, of which some may be deferred.
func (w *world) abandonMany() {
	worker := w.Connect(2)
	for range 10 {
		if w.journal.Admission.Put(0) {
			w.lastBody = nil
			w.lastID = max(w.lastID, w.Put(w.client, 0, 0, 60, nil))
			w.note()
		}
		if w.journal.Admission.Change() {
			w.ReserveJob(worker, w.pick(tube.Ready, tube.Delayed))
			w.note()
		}
	}
	w.piecemeal(func() { w.Disconnect(worker) })
}

func (w *world) operate() {
	total := 0
	for _, op := range operations {
		total += op.weight
	}
	choice := w.random.IntN(total)
	for _, op := range operations {
		if choice -= op.weight; choice < 0 {
			op.run(w)
			w.note()
			return
		}
	}
}

func (w *world) upTo(n uint32) uint32 { return w.random.Uint32N(n + 1) }
func (w *world) tubeName() string     { return tubeNames[w.random.IntN(len(tubeNames))] }
func (w *world) delay() uint32        { return []uint32{0, 0, 0, 1, 2, 600}[w.random.IntN(6)] }

// body is now and then all zeroes, like a sector that was never written.
func (w *world) body() []byte {
	body := make([]byte, w.upTo([]uint32{0, 40, 40, 600, 600, 600, 1500, w.maxBody}[w.random.IntN(8)]))
	if w.upTo(7) > 0 {
		for i := 0; i < len(body); i += 1 + len(body)/512 {
			body[i] = byte(w.random.Uint32())
		}
	}
	if w.groups {
		body = w.inGroup(body)
	}
	w.lastBody = body
	return body
}

// pick returns a job in one of the states, or zero.
func (w *world) pick(states ...tube.State) (id uint64) {
	seen := 0
	for _, j := range w.history[len(w.history)-1].jobs {
		if slices.Contains(states, j.State) {
			if seen++; w.random.IntN(seen) == 0 {
				id = j.id
			}
		}
	}
	return id
}

func (w *world) sweep(sweep tube.Sweep) {
	for w.journal.Admission.Change() && !w.Step(&sweep, 1) {
		w.note()
	}
}
