package engine

import (
	"cmp"
	"slices"

	"beanpole/internal/config/access"
	"beanpole/internal/engine/diagnosis"
	"beanpole/internal/storage/history"
	"beanpole/protocol"
	"beanpole/tube"
)

const (
	// tubesAtOnce is how many tubes a step of a diagnosis looks at.
	tubesAtOnce = 256
	// maxHolds bounds the held jobs that are compared with their classes, and maxRunEvents the
	// latest events of the history from which their usual times come.
	maxHolds     = 10_000
	maxRunEvents = 50_000
	signBytes    = 400
)

// An examination is a reply to diagnose. It goes through the sessions and then the tubes in
// steps, and ends with an inquiry for what may have to wait for the disk.
type examination struct {
	permit *access.Permit // as at the start
	report diagnosis.Report
	// justStarted tells that workers may have yet to come back after a restart.
	justStarted bool

	afterClient   uint64
	sessionsDone  bool
	defaultWorked bool // producers watch the default tube too, so its count of watchers says nothing
	pollers       map[string]diagnosis.Pollers
	holds         []diagnosis.Hold

	nextTube int
	selector selector
}

func diagnose(e *Engine, s *Session, cmd *protocol.Command) {
	x := &examination{permit: s.permit, pollers: map[string]diagnosis.Pollers{}, selector: newSelector(cmd, e.scheduler.Now())}
	x.justStarted = tube.Time(e.host.Process().Uptime) < diagnosis.Patience
	s.search = &search{selector: x.selector, step: x.step, result: x}
}

func (x *examination) bytes() int { return (len(x.pollers) + len(x.holds)) * signBytes }

func (x *examination) sees(name string) bool { return x.permit.Allows(oversee, name) }

func (x *examination) step(e *Engine, h *search) (ended bool) {
	now, _ := e.host.Clock()
	if !x.sessionsDone {
		for s := range e.sessions.after(x.afterClient) {
			if x.afterClient, h.Credit = s.Client(), h.Credit-x.examineSession(e, s, now); h.Credit <= 0 {
				return false
			}
		}
		x.sessionsDone = true
	}
	x.nextTube = e.scheduler.VisitTubes(x.nextTube, tubesAtOnce, func(name string, stats tube.TubeStats) {
		if x.sees(name) {
			x.examineTube(e, name, &stats, now)
		}
	})
	return x.nextTube == 0
}

func (x *examination) examineSession(e *Engine, s *Session, now tube.Time) (work int) {
	if !s.hasReserved() {
		return jobWork
	}
	tubes, first := 0, ""
	for name := range s.client.WorksOn() {
		if tubes++; first == "" && x.sees(name) {
			first = name
		}
		x.defaultWorked = x.defaultWorked || name == tube.DefaultTube
	}
	if s.polls != nil && first != "" {
		if rate, sleep := s.polls.Harm(tubes, now); rate > 0 || sleep > 0 {
			p := x.pollers[first]
			x.pollers[first] = diagnosis.Pollers{
				Tube: first, Connection: cmp.Or(p.Connection, s.Client()), Workers: p.Workers + 1, Rate: p.Rate + rate, Sleep: max(p.Sleep, sleep),
			}
		}
	}
	return (1+tubes)*jobWork + x.examineHolds(e, s, now)
}

// examineHolds takes the oldest of a worker's jobs, so that one worker makes one finding.
func (x *examination) examineHolds(e *Engine, s *Session, now tube.Time) (work int) {
	hold := diagnosis.Hold{Connection: s.Client()}
	_, ids := s.client.Held()
	for id := range ids {
		if work += jobWork; work > maxHeldShown*jobWork {
			break
		}
		if held, name := e.scheduler.HeldFor(id)+now-e.scheduler.Now(), e.scheduler.Describe(id).Tube; held > hold.Held && x.sees(name) {
			hold.Job, hold.Tube, hold.Held = id, name, held
		}
	}
	if hold.Held < diagnosis.LeastHold || len(x.holds) == maxHolds || e.scheduler.KeepFinished(hold.Tube) == 0 {
		return work
	}
	var known bool
	if hold.Class, _, known = e.classOf(hold.Job); known {
		x.holds = append(x.holds, hold)
	}
	return work + int(e.scheduler.Describe(hold.Job).Size)
}

func (x *examination) examineTube(e *Engine, name string, stats *tube.TubeStats, now tube.Time) {
	waited := stats.Waited + now - e.scheduler.Now()
	if ready := stats.Jobs.ByState[tube.Ready]; ready > 0 && waited >= diagnosis.Patience && !x.isAttended(e, name, stats, now) {
		x.report.Add(diagnosis.Unworked{Tube: name, Ready: ready, Waited: waited})
	}
	if p, ok := x.pollers[name]; ok {
		x.report.Add(p)
	}
	var holdFor tube.Time
	if stats.Policy != nil {
		holdFor = stats.Policy.HoldFor
		x.examineKeys(e, name, stats, now)
		x.examinePool(e, name, stats.Policy)
	}
	if o := e.symptoms.overruns[name]; o != nil && o.Current(now, holdFor) {
		x.report.Add(*o)
	}
}

// isAttended reports whether a tube has a worker, has just had one, or needs none.
func (x *examination) isAttended(e *Engine, name string, stats *tube.TubeStats, now tube.Time) bool {
	if x.justStarted || stats.Gate != tube.Open || stats.Jobs.ByState[tube.Reserved] > 0 {
		return true
	}
	return slices.ContainsFunc(e.scheduler.Sources(name), func(source string) bool {
		if left := max(e.symptoms.left[source], e.symptoms.forgotten); left != 0 && now-left < diagnosis.Patience {
			return true
		}
		own, _ := e.scheduler.TubeStats(source)
		if source == tube.DefaultTube {
			return x.defaultWorked || own.Gate == tube.Paused
		}
		return own.Watching > own.ThroughPools || own.Gate == tube.Paused
	}) || e.scheduler.HoldsFailures(name)
}

func (x *examination) examineKeys(e *Engine, name string, stats *tube.TubeStats, now tube.Time) {
	p := stats.Policy
	if len(p.GroupBy) == 0 && p.UniqueBy == "" {
		return
	}
	rules := e.scheduler.KeyRules(name)
	if rules == nil {
		return
	}
	check := func(setting string, rule tube.KeyRule, unique bool, backlog int) {
		lookups := cmp.Or(e.symptoms.lookups[policyRule{p.Match, uint32(rule.ID), unique}], new(diagnosis.Lookups))
		if misses := lookups.Misses(name, backlog, now); misses > 0 {
			x.report.Add(diagnosis.Keyless{Tube: name, Setting: setting, Paths: rule.Paths, Jobs: misses})
		}
	}
	backlog := 0
	if stats.KeylessJobs == stats.Jobs.Total() {
		backlog = stats.KeylessJobs
	}
	if len(p.GroupBy) > 0 {
		check("group_by", rules.Group, false, backlog)
	}
	check("unique_by", rules.Unique, true, 0)
}

func (x *examination) examinePool(e *Engine, name string, policy *tube.Policy) {
	pool := e.scheduler.Pool(name)
	if pool == nil || policy.Match != name || !x.permit.AllowsEverywhere(oversee) { // its entries name other tubes
		return
	}
	for _, entry := range pool.Tubes {
		if key := diagnosis.MissingLimit(policy, e.scheduler.Policy(entry)); key != "" {
			x.report.Add(diagnosis.Uncovered{Pool: name, Entry: entry, Key: key})
			return
		}
	}
}

func (x *examination) reply(e *Engine, s *Session) {
	var host diagnosis.Host
	if x.permit.AllowsEverywhere(oversee) {
		host = e.host.Process().Health
	}
	extent := Lookup
	if len(x.holds) > 0 {
		extent = Scan
	}
	e.inquire(s, x.selector, extent, func(r *reading) answer {
		host.Check(&x.report)
		x.compareHolds(r)
		return x.answer
	})
}

func (x *examination) compareHolds(r *reading) {
	if len(x.holds) == 0 {
		return
	}
	type class struct{ tube, name string }
	usual := map[class]*diagnosis.Runs{}
	for _, hold := range x.holds {
		usual[class{hold.Tube, hold.Class}] = new(diagnosis.Runs)
	}
	events := 0
	r.scan(history.Query{}, func(event *history.Event) bool {
		if runs := usual[class{event.Job.Tube, shortClass(event.Class)}]; runs != nil && event.Held && event.Kind == tube.EventDelete {
			runs.Add(event.Ran)
		}
		events++
		return events < maxRunEvents
	})
	for _, hold := range x.holds {
		if hold.Usual = usual[class{hold.Tube, hold.Class}]; hold.TooLong() {
			x.report.Add(hold)
		}
	}
}

// answer begins again if a reload has changed what the client may see.
func (x *examination) answer(e *Engine, s *Session) {
	if s.permit != x.permit {
		diagnose(e, s, &protocol.Command{Verb: protocol.Diagnose})
		return
	}
	d := &e.document
	for _, f := range x.report.Findings() {
		d.Entry()
		d.Text("kind", string(f.Kind))
		addIfSet(d, "tube", f.Tube)
		addIfSet(d, "node", f.Node)
		d.Number("job", f.Job)
		d.Number("connection", f.Connection)
		d.Text("problem", f.Problem)
		d.Text("remedy", f.Remedy)
		d.Number("more", uint64(f.More))
	}
	s.replyEntries(d)
}
