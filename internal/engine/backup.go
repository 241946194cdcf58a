package engine

import (
	"slices"
	"time"

	"beanpole/internal/storage/backup"
	"beanpole/internal/storage/bodies"
	"beanpole/protocol"
)

// A backup goes through the jobs in steps, and meanwhile follows every change, as a journal does.
// Replaying both gives the queue as it is at the step that meets the last job. So nothing has to be
// frozen or pinned, and only the changes that the client has yet to read take memory.

const (
	// backupLag is how far a client may fall behind the changes before its backup is given up.
	backupLag = 32 << 20
	// backupBatch is about how many bytes of jobs a step adds, and backupChunks the most chunks
	// that it sends. The difference is for catching up with the changes.
	backupBatch, backupChunks = 256 << 10, 16
)

// A runningBackup is the result of a search that sends its findings as it goes.
type runningBackup struct {
	out     *backup.Writer
	session *Session
	lastID  uint64 // later jobs come as changes

	phase   backupPhase
	place   uint64   // where that phase goes on
	batch   []uint64 // the jobs that have been met and not yet added
	damaged map[uint64]struct{}

	tellGroupPauses func(limit int) (more bool)
}

type backupPhase uint8

const (
	addingPauses backupPhase = iota
	addingGroupPauses
	addingJobs
	sendingRest
)

func beginBackup(e *Engine, s *Session, cmd *protocol.Command) {
	lag := int64(backupLag)
	if room, limited := e.host.RoomForList(); limited {
		lag = min(lag, max(room/2, 2*backupChunks*backup.ChunkSize))
	}
	_, skew := e.host.Clock()
	b := &runningBackup{out: backup.NewWriter(skew, int(lag)), session: s, lastID: e.scheduler.LastID(), damaged: map[uint64]struct{}{}}
	e.scheduler.Follow(b.out)
	e.scheduler.TellSchedules(b.out)
	e.backups = append(e.backups, b)
	s.search = &search{step: b.step, result: b}
	s.search.Verb = cmd.Verb
	if s.changing != nil {
		s.changing.Count = e.scheduler.JobCount()
	}
}

// BackingUp reports whether the session's reply is a backup. That may be of any size, and it
// needs the bodies that it has wanted only for its next step.
func (s *Session) BackingUp() bool { return s.search.backup() != nil }

// backup allows for nil.
func (h *search) backup() (b *runningBackup) {
	if h != nil {
		b, _ = h.result.(*runningBackup)
	}
	return b
}

func (e *Engine) dropBackup(b *runningBackup) {
	e.scheduler.Unfollow(b.out)
	e.backups = slices.DeleteFunc(e.backups, func(other *runningBackup) bool { return other == b })
}

// backupMemory is not part of searchBytes, since it also grows between steps.
func (e *Engine) backupMemory() (bytes int64) {
	for _, b := range e.backups {
		bytes += b.out.Memory()
	}
	return bytes
}

func (b *runningBackup) bytes() int { return 0 }

func (b *runningBackup) step(e *Engine, h *search) (ended bool) {
	if b.out.Overrun() {
		return true
	}
	h.lateSteps = 0 // a client that has left shows by a failed write
	if len(b.batch) == 0 && b.out.Pending() < backupChunks*backup.ChunkSize {
		b.advance(e)
	}
	if b.batch = slices.DeleteFunc(b.batch, func(id uint64) bool { return b.tryAdd(e, id) }); len(b.batch) > 0 {
		// Nothing is sent, so the next step is sure to come, and to let go of these bodies.
		h.wanted = slices.Clone(b.batch)
		return false
	}
	for n := 0; n < backupChunks && b.out.Next(b.send); {
		n++
	}
	return b.out.Done() || b.out.Overrun()
}

func (b *runningBackup) advance(e *Engine) {
	switch b.phase {
	case addingPauses:
		if b.place = e.scheduler.TellPauses(b.out, b.place, listStep); b.place == 0 {
			b.phase, b.tellGroupPauses = addingGroupPauses, e.scheduler.TellGroupPauses(b.out)
		}
	case addingGroupPauses:
		if !b.tellGroupPauses(listStep) {
			b.phase = addingJobs
		}
	case addingJobs:
		if !b.takeBatch(e) {
			b.end(e)
		}
	case sendingRest:
	}
}

// takeBatch reports whether the scan has met any more jobs.
func (b *runningBackup) takeBatch(e *Engine) (met bool) {
	left := backupBatch
	for place, job := range e.scheduler.Scan(b.place) {
		if b.place, met, left = place, true, left-jobWork; job.ID <= b.lastID {
			b.batch, left = append(b.batch, job.ID), left-int(job.Size)
		}
		if left <= 0 {
			break
		}
	}
	return met
}

// tryAdd reports false if a job's body must be fetched first.
func (b *runningBackup) tryAdd(e *Engine, id uint64) bool {
	job := e.scheduler.DescribeStored(id)
	if job == nil {
		return true
	}
	switch body, ok := e.bodies.Get(id); {
	case body.Shared:
		b.out.StoreShared(job, body.Bytes)
	case ok:
		b.out.Store(job, body.Bytes)
	case e.bodies.Damage(id) == bodies.Intact:
		return false
	default:
		b.out.StoreLost(job)
		b.damaged[id] = struct{}{}
	}
	return true
}

// end makes the present the backup's moment.
func (b *runningBackup) end(e *Engine) {
	now, skew := e.host.Clock()
	summary := backup.Summary{Time: time.Unix(0, int64(now+skew)), Jobs: uint64(e.scheduler.JobCount()), LastID: e.scheduler.LastID()}
	for id := range b.damaged {
		if e.scheduler.Describe(id) != nil {
			summary.Damaged++
		}
	}
	e.scheduler.Unfollow(b.out)
	b.out.End(summary)
	b.phase = sendingRest
}

func (b *runningBackup) send(head, data []byte) {
	out := b.session.out
	buf := protocol.OK.Append(out.Buffer(), uint64(len(head)+len(data)))
	out.SetBuffer(append(append(append(buf, head...), data...), protocol.CRLF...))
}

func (b *runningBackup) reply(_ *Engine, s *Session) {
	if b.out.Overrun() {
		s.reply(protocol.OutOfMemory)
	} else {
		b.send(nil, nil)
	}
}
