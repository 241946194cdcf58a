package server

import (
	"crypto/rand"
	"os"
	"strings"
	"time"

	"beanpole/internal/engine"
	"beanpole/internal/engine/diagnosis"
	"beanpole/internal/sys/host"
	"beanpole/tube"
)

// A process is the server as its engine's Host.
type process struct {
	server  *Server
	machine host.Machine
}

func newProcess(s *Server) *process {
	return &process{server: s, machine: host.Describe()}
}

// newID starts with a letter, since PHP would turn an id that looks like a number into one.
func newID() string { return "b" + strings.ToLower(rand.Text()[:15]) }

func (p *process) Process() engine.Process {
	s := p.server
	about := engine.Process{
		ID: s.id, Version: s.config.Version, PID: os.Getpid(),
		Hostname: p.machine.Name, OS: p.machine.System, Platform: p.machine.Platform,
		Uptime: s.uptime(), MaxJobSize: s.config.MaxJobSize, Draining: s.draining,
	}
	about.UserTime, about.SystemTime = host.CPUTime()
	log, node := s.journalStats(), s.nodeStatus()
	if log != nil {
		about.Log = engine.LogStats{Oldest: log.Oldest, Newest: log.Newest, Written: log.Written, Migrated: log.Migrated}
	}
	about.Log.SegmentSize = s.config.Journal.SegmentSize
	about.Health = diagnosis.Host{Memory: s.memory.shown(), MaxMemory: s.config.MaxMemory, DiskFree: s.config.DiskFree}
	if node != nil {
		about.Health.Node = node.Name
		about.Health.Missing, about.Health.Differing = node.Troubled()
		about.Node = &engine.NodeStats{Name: node.Name, Role: node.Role, Leader: node.LeaderName, Term: node.Term}
	}
	return about
}

func (p *process) Segment(receipt tube.Receipt) uint64 {
	if p.server.journal == nil {
		return 0
	}
	return p.server.journal.Segment(receipt)
}

func (p *process) RoomForList() (bytes int64, limited bool) { return p.server.memory.roomForList() }
func (p *process) Clock() (now, skew tube.Time)             { return p.server.driver.queueTime(), p.server.skew }
func (p *process) SetDraining(on bool)                      { p.server.setDraining(on) }

func (s *Server) uptime() time.Duration { return time.Duration(s.now - s.started) }
