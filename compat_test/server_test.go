// Package compat_test runs real clients, unchanged, against the built binary.
package compat_test

import (
	"testing"

	"beanpole/internal/test/testbed"
)

// A service is all that a test may know of what it talks to, so that the same
// tests suit anything that serves at one address and keeps its jobs.
type service struct {
	addr string // HOST:PORT

	// crash ends the service with SIGKILL, and starts it again at addr.
	crash func()
}

// serve starts an empty, durable service with the given flags. Every test of a
// client gets its server here.
func serve(t *testing.T, flags ...string) service {
	t.Helper()
	if *through != "" {
		return serveCluster(t, *through, flags)
	}
	server := testbed.Start(t, append([]string{"-b", t.TempDir()}, flags...)...)
	return service{addr: server.Addr, crash: func() { server.Restart() }}
}

// expectStats requires some of the values that a stats command returns.
func (s service) expectStats(t *testing.T, command string, want map[string]string) {
	t.Helper()
	client := testbed.Dial(t, s.addr)
	defer client.Close()
	expectValues(t, client.Stats(command), want)
}

// awaitStat waits until a stats command returns the value.
func (s service) awaitStat(t *testing.T, command, key, want string) {
	t.Helper()
	client := testbed.Dial(t, s.addr)
	defer client.Close()
	testbed.Eventually(t, command+" to say "+key+": "+want, func() bool { return client.Stats(command)[key] == want })
}

// expectEmpty requires that no job is left, in any state.
func (s service) expectEmpty(t *testing.T) {
	t.Helper()
	s.expectStats(t, "stats", map[string]string{
		"current-jobs-ready": "0", "current-jobs-reserved": "0", "current-jobs-delayed": "0", "current-jobs-buried": "0",
	})
}

func expectValues(t *testing.T, got, want map[string]string) {
	t.Helper()
	for key, value := range want {
		if got[key] != value {
			t.Errorf("%s is %q, want %q", key, got[key], value)
		}
	}
}
