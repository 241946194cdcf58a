package daemon

import (
	"beanpole/internal/config/access"
	"beanpole/internal/server"
	"beanpole/internal/sys/audit"
)

// These methods make the process its server's Controller.

func (p *process) Reload(by access.Peer) server.Reloaded {
	return p.reloader.reload(audit.Line{Peer: &by})
}

func (p *process) BeginUpgrade(by access.Peer) server.Upgraded {
	return p.upgrader.begin(audit.Line{Peer: &by})
}

func (p *process) LastUpgrade() server.Upgraded { return p.upgrader.outcome() }
