package server

import (
	"fmt"
	"iter"
	"os"
	"strconv"
	"time"

	"beanpole/internal/access"
	"beanpole/internal/host"
	"beanpole/internal/journal"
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

func (s *Server) stats(c *conn, _ *protocol.Command) {
	d, stats := &s.document, s.scheduler.Stats()
	addCounts(d, &stats.Jobs)
	for _, verb := range counted {
		d.Number("cmd-"+verb.String(), s.commands[verb])
	}
	d.Number("job-timeouts", stats.Timeouts)
	d.Number("total-jobs", stats.Puts)
	d.Number("max-job-size", uint64(s.config.MaxJobSize))
	d.Number("current-tubes", uint64(stats.Tubes))
	d.Number("current-connections", uint64(stats.Connections))
	d.Number("current-producers", uint64(stats.Producers))
	d.Number("current-workers", uint64(stats.Workers))
	d.Number("current-waiting", uint64(stats.Waiting))
	d.Number("total-connections", stats.TotalConnections)
	d.Number("pid", uint64(os.Getpid()))
	d.Text("version", "1.13") // the level of the protocol
	user, system := host.CPUTime()
	d.Literal("rusage-utime", microseconds(user))
	d.Literal("rusage-stime", microseconds(system))
	d.Number("uptime", wholeSeconds(s.now-s.clock.started()))

	var log journal.Stats
	if s.journal != nil {
		log = s.journal.Stats()
	}
	d.Number("binlog-oldest-index", log.Oldest)
	d.Number("binlog-current-index", log.Newest)
	d.Number("binlog-records-migrated", log.Migrated)
	d.Number("binlog-records-written", log.Written)
	d.Number("binlog-max-size", uint64(s.config.Journal.SegmentSize))
	d.Literal("draining", strconv.FormatBool(s.draining))
	d.Text("id", s.id)
	d.Text("hostname", s.host.Name)
	d.Text("os", s.host.System)
	d.Text("platform", s.host.Platform)
	d.Text("beanpole-version", s.config.Version)
	if node := s.node(); node != nil {
		d.Text("cluster-node", node.Name)
		d.Text("cluster-role", node.Role)
		d.Text("cluster-leader", node.LeaderName)
		d.Number("cluster-term", node.Term)
	}
	s.replyDocument(c)
}

func (s *Server) statsJob(c *conn, cmd *protocol.Command) {
	job := s.scheduler.Describe(cmd.ID)
	if job == nil {
		s.reply(c, protocol.NotFound)
		return
	}
	s.addJobStats(job)
	s.replyDocument(c)
}

func (s *Server) addJobStats(job *tube.Job) {
	var file uint64
	if s.journal != nil {
		file = s.journal.Segment(job.Receipt)
	}
	d := &s.document
	d.Number("id", job.ID)
	d.Text("tube", job.Tube)
	d.Literal("state", job.State.String())
	d.Number("pri", uint64(job.Priority))
	d.Number("age", wholeSeconds(s.scheduler.Now()-job.Created))
	d.Number("delay", uint64(job.Delay))
	d.Number("ttr", uint64(job.TTR))
	d.Number("time-left", s.timeLeft(job))
	d.Number("file", file)
	d.Number("reserves", uint64(job.Reserves))
	d.Number("timeouts", uint64(job.Timeouts))
	d.Number("releases", uint64(job.Releases))
	d.Number("buries", uint64(job.Buries))
	d.Number("kicks", uint64(job.Kicks))
}

func (s *Server) timeLeft(job *tube.Job) uint64 {
	if job.State != tube.Reserved && job.State != tube.Delayed {
		return 0
	}
	return wholeSeconds(job.At - s.scheduler.Now())
}

func (s *Server) statsTube(c *conn, cmd *protocol.Command) {
	if name, ok := s.existingTube(c, cmd); ok {
		s.addTubeStats(name)
		s.replyDocument(c)
	}
}

func (s *Server) addTubeStats(name string) tube.TubeStats {
	stats, _ := s.scheduler.TubeStats(name)
	d := &s.document
	d.Text("name", name)
	addCounts(d, &stats.Jobs)
	d.Number("total-jobs", stats.Puts)
	d.Number("current-using", uint64(stats.Using))
	d.Number("current-watching", uint64(stats.Watching))
	d.Number("current-waiting", uint64(stats.Waiting))
	d.Number("cmd-delete", stats.Deletes)
	d.Number("cmd-pause-tube", stats.Pauses)
	d.Number("pause", uint64(stats.Pause))
	d.Number("pause-time-left", wholeSeconds(stats.PauseLeft))
	return stats
}

func addCounts(d *protocol.Document, jobs *tube.Counts) {
	d.Number("current-jobs-urgent", uint64(jobs.Urgent))
	d.Number("current-jobs-ready", uint64(jobs.ByState[tube.Ready]))
	d.Number("current-jobs-reserved", uint64(jobs.ByState[tube.Reserved]))
	d.Number("current-jobs-delayed", uint64(jobs.ByState[tube.Delayed]))
	d.Number("current-jobs-buried", uint64(jobs.ByState[tube.Buried]))
}

func (s *Server) listTubes(c *conn, _ *protocol.Command) { s.replyList(c, s.scheduler.Tubes()) }

func (s *Server) listTubesWatched(c *conn, _ *protocol.Command) { s.replyList(c, c.client.Watched()) }

func (s *Server) replyList(c *conn, names iter.Seq[string]) {
	if !s.hasRoomForList(c, names) {
		s.reply(c, protocol.OutOfMemory)
		return
	}
	for name := range names {
		if c.permit.Allows(access.Any, name) {
			s.document.Item(name)
		}
	}
	s.replyDocument(c)
}

func (s *Server) listTubeUsed(c *conn, _ *protocol.Command) {
	if !c.closed {
		c.out.buf = protocol.Using.AppendName(s.replies(c), c.client.Used())
	}
}

func (s *Server) help(c *conn, _ *protocol.Command) {
	s.document.Help()
	s.replyDocument(c)
}

func wholeSeconds(t tube.Time) uint64 { return uint64(max(0, t/tube.Second)) }

func microseconds(d time.Duration) string { return fmt.Sprintf("%.6f", d.Seconds()) }
