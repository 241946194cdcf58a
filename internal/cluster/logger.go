package cluster

import (
	"fmt"
	"strings"

	"github.com/rs/zerolog"
)

// A raftPanic is raft's finding that one of its invariants is broken.
type raftPanic string

// commitPastLog starts raft's panic at a heartbeat that commits more than the log
// has. A leader sends that only if the node has acknowledged those entries.
const commitPastLog = "tocommit("

// recoverRaftPanic turns a raftPanic into an error. Only one has a known cause. After
// any other, this directory may have the best copy of the jobs.
func recoverRaftPanic(err *error) {
	switch r := recover().(type) {
	case nil:
	case raftPanic:
		if strings.HasPrefix(string(r), commitPastLog) {
			*err = fmt.Errorf("this node has lost entries that it once stored, as it would if the directory were an old copy; "+
				"if a majority is up, start the node on an empty directory (raft says: %s)", r)
		} else {
			*err = fmt.Errorf("raft has stopped, for a reason that is not known; keep this node's directory (raft says: %s)", r)
		}
	default:
		panic(r)
	}
}

// A raftLogger logs raft's routine messages at the debug and trace levels.
type raftLogger struct{ log zerolog.Logger }

func (l raftLogger) Debug(...any)                     {}
func (l raftLogger) Debugf(string, ...any)            {}
func (l raftLogger) Info(v ...any)                    { l.Infof("%s", fmt.Sprint(v...)) }
func (l raftLogger) Infof(format string, v ...any)    { l.log.Trace().Msgf("raft: "+format, v...) }
func (l raftLogger) Warning(v ...any)                 { l.Warningf("%s", fmt.Sprint(v...)) }
func (l raftLogger) Warningf(format string, v ...any) { l.log.Debug().Msgf("raft: "+format, v...) }
func (l raftLogger) Error(v ...any)                   { l.Errorf("%s", fmt.Sprint(v...)) }
func (l raftLogger) Errorf(format string, v ...any)   { l.log.Error().Msgf("raft: "+format, v...) }
func (l raftLogger) Fatal(v ...any)                   { l.Panic(v...) }
func (l raftLogger) Fatalf(format string, v ...any)   { l.Panicf(format, v...) }
func (l raftLogger) Panic(v ...any)                   { panic(raftPanic(fmt.Sprint(v...))) }
func (l raftLogger) Panicf(format string, v ...any)   { panic(raftPanic(fmt.Sprintf(format, v...))) }
