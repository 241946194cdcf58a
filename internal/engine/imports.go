package engine

import (
	"beanpole/protocol"
	"beanpole/tube"
)

// importsPerLine is the most jobs that one line of the audit stands for. A line also ends
// with the session's next other command, so all its jobs are in one tube.
const importsPerLine = 1000

func importJob(e *Engine, s *Session, cmd *protocol.Command) {
	if e.clusterDrains {
		s.reply(protocol.Draining)
		return
	}
	job := e.newJob(s, cmd)
	job.Buried, job.Reserves = cmd.State == tube.Buried.String(), cmd.Reserves
	if cmd.State != tube.Delayed.String() {
		job.Delay = 0
	}
	s.reply(protocol.Inserted, e.scheduler.Import(s.client, &job))
}

func (e *Engine) countImport(s *Session, name string) {
	if s.imports == nil {
		s.imports = &Change{Verb: protocol.ImportJob, Tube: name}
	}
	if s.imports.Count++; s.imports.Count == importsPerLine {
		e.auditImports(s)
	}
}

// auditImports tells the auditor of the jobs that countImport has counted, if any.
func (e *Engine) auditImports(s *Session) {
	if s.imports != nil && e.auditor != nil {
		e.auditor(s.origin.Peer, *s.imports)
	}
	s.imports = nil
}
