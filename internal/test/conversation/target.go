package conversation

import (
	"runtime"
	"testing"
)

const hasEpoll = runtime.GOOS == "linux"

// A Target is a kind of server that scripts can run against.
type Target struct {
	Name  string
	start func(t *testing.T, s *Script) service
	// bytewise has each byte of input read apart from the next.
	bytewise bool
	// promptHangUps promises that a closed connection is gone before any later
	// command runs. Without it, a client that closes waits for the server to.
	promptHangUps bool
}

// The targets.
var (
	// Singles are a single server over each transport, with its input whole and cut at every byte.
	Singles = []Target{
		{Name: "native", start: startNative, promptHangUps: hasEpoll},
		{Name: "native-bytewise", start: startNative, promptHangUps: hasEpoll, bytewise: true},
		{Name: "portable", start: startPortable},
		{Name: "portable-bytewise", start: startPortableBytewise},
	}
	// Clusters are three nodes, with all clients on the leader or on a follower.
	Clusters = []Target{
		{Name: "leader", start: through("leader"), promptHangUps: hasEpoll},
		{Name: "follower", start: through("follower"), promptHangUps: hasEpoll},
	}
	// Beanstalkd is the real one.
	Beanstalkd = Target{Name: "beanstalkd", start: startBeanstalkd}
)
