package engine

import (
	"fmt"
	"strconv"
	"time"

	"beanpole/protocol"
	"beanpole/tube"
)

// Clients rely on every key in this file, and on their order. Only stats may
// gain more, at its end.

// counted are the verbs that stats has a cmd- key for.
var counted = [...]protocol.Verb{
	protocol.Put, protocol.Peek, protocol.PeekReady, protocol.PeekDelayed, protocol.PeekBuried,
	protocol.Reserve, protocol.ReserveWithTimeout, protocol.Delete, protocol.Release, protocol.Use,
	protocol.Watch, protocol.Ignore, protocol.Bury, protocol.Kick, protocol.Touch,
	protocol.Stats, protocol.StatsJob, protocol.StatsTube,
	protocol.ListTubes, protocol.ListTubeUsed, protocol.ListTubesWatched, protocol.PauseTube,
}

func stats(e *Engine, s *Session, _ *protocol.Command) {
	d, stats, process := &e.document, e.scheduler.Stats(), e.host.Process()
	addCounts(d, &stats.Jobs)
	for _, verb := range counted {
		d.Number("cmd-"+verb.String(), e.Count(verb))
	}
	d.Number("job-timeouts", stats.Timeouts)
	d.Number("total-jobs", stats.Puts)
	d.Number("max-job-size", uint64(process.MaxJobSize))
	d.Number("current-tubes", uint64(stats.Tubes))
	d.Number("current-connections", uint64(stats.Connections+e.guests))
	d.Number("current-producers", uint64(stats.Producers))
	d.Number("current-workers", uint64(stats.Workers))
	d.Number("current-waiting", uint64(stats.Waiting))
	d.Number("total-connections", stats.TotalConnections+e.tally.connections()+uint64(e.guests))
	process.Draining = process.Draining || e.clusterDrains
	addProcess(d, &process)
	s.replyDocument(&e.document)
}

func addProcess(d *protocol.Document, p *Process) {
	d.Number("pid", uint64(p.PID))
	d.Text("version", "1.13") // the version of beanstalkd whose protocol this is
	d.Literal("rusage-utime", microseconds(p.UserTime))
	d.Literal("rusage-stime", microseconds(p.SystemTime))
	d.Number("uptime", wholeSeconds(tube.Time(p.Uptime)))
	d.Number("binlog-oldest-index", p.Log.Oldest)
	d.Number("binlog-current-index", p.Log.Newest)
	d.Number("binlog-records-migrated", p.Log.Migrated)
	d.Number("binlog-records-written", p.Log.Written)
	d.Number("binlog-max-size", uint64(p.Log.SegmentSize))
	d.Literal("draining", strconv.FormatBool(p.Draining))
	d.Text("id", p.ID)
	d.Text("hostname", p.Hostname)
	d.Text("os", p.OS)
	d.Text("platform", p.Platform)
	d.Text("beanpole-version", p.Version)
	if node := p.Node; node != nil {
		d.Text("cluster-node", node.Name)
		d.Text("cluster-role", node.Role)
		d.Text("cluster-leader", node.Leader)
		d.Number("cluster-term", node.Term)
	}
}

func statsJob(e *Engine, s *Session, cmd *protocol.Command) {
	job := e.describeOrDeleted(s, cmd.ID)
	if job == nil {
		s.reply(protocol.NotFound)
		return
	}
	e.addJobStats(job, bareName)
	s.replyDocument(&e.document)
}

// A nameStyle adds a tube's name to a reply.
type nameStyle func(d *protocol.Document, key, name string)

// bareName is for the standard replies, whose readers may take quotes for a part of the name.
func bareName(d *protocol.Document, key, name string) { d.Literal(key, name) }

// yamlName is for beanpole's own replies, in which YAML must read every name as a string.
func yamlName(d *protocol.Document, key, name string) { d.Text(key, name) }

func (e *Engine) addJobStats(job *tube.Job, addName nameStyle) {
	d := &e.document
	d.Number("id", job.ID)
	addName(d, "tube", job.Tube)
	d.Literal("state", job.State.String())
	d.Number("pri", uint64(job.Priority))
	d.Number("age", wholeSeconds(e.scheduler.Now()-job.Created))
	d.Number("delay", uint64(job.Delay))
	d.Number("ttr", uint64(job.TTR))
	d.Number("time-left", e.timeLeft(job))
	d.Number("file", e.host.Segment(job.Receipt))
	d.Number("reserves", uint64(job.Reserves))
	d.Number("timeouts", uint64(job.Timeouts))
	d.Number("releases", uint64(job.Releases))
	d.Number("buries", uint64(job.Buries))
	d.Number("kicks", uint64(job.Kicks))
}

func (e *Engine) timeLeft(job *tube.Job) uint64 {
	if job.State != tube.Reserved && job.State != tube.Delayed {
		return 0
	}
	return wholeSeconds(job.At - e.scheduler.Now())
}

func statsTube(e *Engine, s *Session, cmd *protocol.Command) {
	name := e.scheduler.Intern(cmd.Tube)
	stats, exists := e.scheduler.TubeStats(name)
	if !exists {
		s.reply(protocol.NotFound)
		return
	}
	e.scheduler.AddMembers(name, &stats) // only here, so that no total over tubes has a job twice
	e.addTubeStats(name, &stats, bareName)
	s.replyDocument(&e.document)
}

func (e *Engine) addTubeStats(name string, stats *tube.TubeStats, addName nameStyle) {
	d := &e.document
	if name == tube.DefaultTube {
		stats.Using, stats.Watching = stats.Using+e.guests, stats.Watching+e.guests
	}
	addName(d, "name", name)
	addCounts(d, &stats.Jobs)
	d.Number("total-jobs", stats.Puts)
	d.Number("current-using", uint64(stats.Using))
	d.Number("current-watching", uint64(stats.Watching))
	d.Number("current-waiting", uint64(stats.Waiting))
	d.Number("cmd-delete", stats.Deletes)
	d.Number("cmd-pause-tube", stats.Pauses)
	d.Number("pause", uint64(stats.Pause))
	d.Number("pause-time-left", wholeSeconds(stats.PauseLeft))
}

func addCounts(d *protocol.Document, jobs *tube.Counts) {
	d.Number("current-jobs-urgent", uint64(jobs.Urgent))
	d.Number("current-jobs-ready", uint64(jobs.ByState[tube.Ready]))
	d.Number("current-jobs-reserved", uint64(jobs.ByState[tube.Reserved]))
	d.Number("current-jobs-delayed", uint64(jobs.ByState[tube.Delayed]))
	d.Number("current-jobs-buried", uint64(jobs.ByState[tube.Buried]))
}

func help(e *Engine, s *Session, cmd *protocol.Command) {
	e.document.Help(cmd.Topic())
	s.replyDocument(&e.document)
}

func wholeSeconds(t tube.Time) uint64 { return uint64(max(0, t/tube.Second)) }

func microseconds(d time.Duration) string { return fmt.Sprintf("%.6f", d.Seconds()) }
