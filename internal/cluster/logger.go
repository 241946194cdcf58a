package cluster

import (
	"fmt"

	"github.com/rs/zerolog"
)

// A raftPanic is raft's finding that one of its invariants is broken.
type raftPanic string

// recoverRaftPanic turns a raftPanic into an error, since an operator can cause one
// by restoring an old copy of a directory.
func recoverRaftPanic(err *error) {
	switch r := recover().(type) {
	case nil:
	case raftPanic:
		*err = fmt.Errorf("this node's log contradicts the cluster's, as it would if the directory were an old copy; "+
			"start the node on an empty directory (raft says: %s)", r)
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
