package replica

import (
	"context"

	"github.com/rs/zerolog"

	"beanpole/internal/cluster"
	"beanpole/internal/engine"
	"beanpole/tube"
)

// OfflineCache is the body cache of a conversion, which reads each body once.
const OfflineCache = 1 << 20

// Offline returns a machine for an engine that has neither a loop, clients nor
// peers, for converting a data directory. It is not safe for concurrent use.
func Offline(e *engine.Engine) cluster.Machine {
	return New(Config{Engine: e, Loop: offline{}, Clients: offline{}, Proposer: offline{}, Log: zerolog.Nop()}).Machine()
}

type offline struct{}

func (offline) Now() tube.Time                         { return 0 }
func (offline) Post(f func()) bool                     { f(); return true }
func (offline) Call(_ context.Context, f func()) error { f(); return nil }
func (offline) Session(uint64) *engine.Session         { return nil }
func (offline) Applied(uint64)                         {}
func (offline) CloseAll(string)                        {}
func (offline) Propose([]byte)                         {}
func (offline) BodyCache() int64                       { return OfflineCache }
func (offline) MayHold(int64) bool                     { return true }
