package upgrade_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestTheOldProgramServesOnIfTheNewCannot(t *testing.T) {
	t.Parallel()
	config := testbed.File(t, "c.toml", "")
	s := start(t, "-b", t.TempDir(), "--config", config)
	c := s.Dial()
	c.Put(0, 0, 600, "x")
	c.Expect("reserve", "RESERVED 1 1")
	script := func(text string) func() { return func() { s.putBytes([]byte("#!/bin/sh\n" + text)) } }
	const confirms = `[ "$1" = takeover-version ] && echo 1 && exit; echo ready to take over`
	for _, step := range []struct {
		prepare func()
		says    string
	}{
		{func() { check(t, os.Remove(s.path)) }, "no such file"},
		{func() { s.putBytes([]byte("\x7fELF and no more")) }, "exec format error"},
		{script("true"), "is not a version of beanpole that can take over"},
		{func() { s.put(testbed.FirstRelease(t)) }, "unknown command"},
		{func() { s.put(testbed.Released(t)) }, "this program knows only those up to 1"},
		{script(`BEANPOLE_HANDOVER_CHECK=99 exec ` + testbed.Binary(t) + ` "$@"`), "the state has version 99"},
		{script(confirms + `; touch -d 2001-01-01 "$0"`), "has changed since it was checked"},
		{script(confirms + `; chmod -x "$0"`), "execve: permission denied"},
		{func() {
			s.put(testbed.Binary(t))
			check(t, os.WriteFile(config, []byte("[[tube]]\nmatch = 5\n"), 0o600))
		}, "c.toml:2: match"},
	} {
		step.prepare()
		s.signal(declined)()
		if log := s.Log(); !strings.Contains(log[strings.LastIndex(log, declined):], step.says) {
			t.Errorf("the log does not say %q", step.says)
		}
		c.Expect("touch 1", "TOUCHED")
	}

	// The failed exec has left the signals and the descriptors as they were.
	check(t, os.WriteFile(config, nil, 0o600))
	s.Signal(syscall.SIGHUP)
	s.AwaitLog("reloaded the config file")
	s.upgrade()
	c.Expect("delete 1", "DELETED")
}

func TestTheLogIsWholeIfTheNewProgramDies(t *testing.T) {
	t.Parallel()
	s := start(t, "-b", t.TempDir())
	s.Dial().Put(0, 0, 600, "x")
	s.putBytes([]byte(`#!/bin/sh
[ -n "$BEANPOLE_HANDOVER" ] && exit 42
exec ` + testbed.Binary(t) + ` "$@"`))
	s.Signal(syscall.SIGUSR2)
	if code := s.Wait(); code != 42 {
		t.Fatalf("the process exited with %d", code)
	}
	s.Restart()
	s.Dial().Expect("reserve", "RESERVED 1 1")
}

func TestAStoppingServerDeclines(t *testing.T) {
	t.Parallel()
	s := start(t, "--shutdown-grace", "1m")
	c := s.Dial()
	c.Put(0, 0, 600, "x")
	c.Expect("reserve", "RESERVED 1 1")
	s.Signal(syscall.SIGTERM)
	s.AwaitLog("waiting for workers")
	s.signal("the server is stopping")()
	c.Expect("delete 1", "DELETED")
	if code := s.Wait(); code != 0 {
		t.Errorf("the server exited with %d", code)
	}
}

func TestANodeDeclines(t *testing.T) {
	t.Parallel()
	node := testbed.StartCluster(t, 1).Nodes[0]
	c := node.Dial()
	node.Signal(syscall.SIGUSR2)
	node.AwaitLog("this is a node of a cluster")
	c.Put(0, 0, 60, "x")
}

func TestADamagedLogIsNotHandedOver(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := start(t, "-b", dir)
	c := s.Dial()
	c.Put(0, 0, 600, "only in memory")
	segment, err := os.OpenFile(filepath.Join(dir, "0000000001.wal"), os.O_WRONLY, 0)
	check(t, err)
	_, err = segment.WriteAt([]byte("?"), 60)
	check(t, errors.Join(err, segment.Close()))
	s.signal("dump them before it stops")()
	c.Expect("peek 1", "FOUND 1 14")
}

func TestTheCheckIsRepeatedAfterTheGrace(t *testing.T) {
	t.Parallel()
	authority, address, config := testbed.NewAuthority(t), "127.0.0.1:"+testbed.FreePort(t), testbed.File(t, "c.toml", "")
	s := start(t, append(authority.Issue("server").Flags(address), "--shutdown-grace", "1m", "--config", config)...)
	worker := testbed.DialTLS(t, address, authority.Trust())
	worker.Put(0, 0, 600, "a")
	worker.Put(0, 0, 600, "b")
	worker.Expect("reserve", "RESERVED 1 1")
	await := s.signal(declined)
	s.AwaitLog("waiting for workers over TLS")
	check(t, os.WriteFile(config, []byte("broken"), 0o600))
	worker.Expect("delete 1", "DELETED")
	await()
	worker.Expect("reserve", "RESERVED 2 1")
}

func TestADrainSignalDuringTheExecIsNotLost(t *testing.T) {
	t.Parallel()
	s := start(t)
	c := s.Dial()
	// Unlike a shell, Perl leaves the blocked signals as they are.
	s.putBytes([]byte(`#!` + testbed.Program(t, "perl") + `
kill 'USR1', $$ if $ENV{BEANPOLE_HANDOVER};
exec '` + testbed.Binary(t) + `', @ARGV;`))
	s.upgrade()
	awaitStat(t, c, "draining", "true")
}
