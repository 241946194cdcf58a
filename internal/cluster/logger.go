package cluster

import (
	"fmt"

	"github.com/rs/zerolog"
)

// A fault is raft's finding that one of its invariants is broken.
type fault string

// recoverFault makes an error of a fault, since a user can cause one.
func recoverFault(err *error) {
	switch r := recover().(type) {
	case nil:
	case fault:
		*err = fmt.Errorf("this node's log contradicts the cluster's, as it would if the directory were an old copy; "+
			"start the node on an empty directory (raft says: %s)", r)
	default:
		panic(r)
	}
}

// A raftLogger shows raft's running commentary only to those who ask for detail.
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
func (l raftLogger) Panic(v ...any)                   { panic(fault(fmt.Sprint(v...))) }
func (l raftLogger) Panicf(format string, v ...any)   { panic(fault(fmt.Sprintf(format, v...))) }
