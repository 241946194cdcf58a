package upgrade_test

import (
	"fmt"
	"os"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestReloadReportsItsOutcome(t *testing.T) {
	t.Parallel()
	config := testbed.File(t, "c.toml", "")
	s := start(t, "--config", config)
	check(t, os.WriteFile(config, []byte("[[tube]]\nmatch = 5\n"), 0o600))
	s.run("reload", 1, "the old stays in force", "c.toml:2: match")
	s.AwaitLog(`command=reload count=0 failed=["config file"] peer=127.0.0.1:`)

	// The commands behind a reload wait for it, and it may take its own client's right away.
	check(t, os.WriteFile(config, []byte("[[access]]\nnetwork = \"127.0.0.1\"\nmatch = \"*\"\nallow = [\"consume\"]\n"), 0o600))
	c := s.Dial()
	c.Send("list-tube-used\r\nreload\r\n" + testbed.PutCommand(0, 0, 60, "x") + "\r\nreload now\r\n")
	expectReply(t, c, "USING default", "")
	expectReply(t, c, "OK 41", "---\nreloaded: [\"config file\"]\nerrors: []\n")
	expectReply(t, c, denied, "")
	expectReply(t, c, "BAD_FORMAT", "")
	s.run("reload", 1, "access rules")
	s.run("upgrade", 1, "access rules")
}

func TestUpgradeReportsItsOutcome(t *testing.T) {
	t.Parallel()
	authority, address := testbed.NewAuthority(t), "127.0.0.1:"+testbed.FreePort(t)
	s := start(t, authority.Issue("server").Flags(address)...)
	for _, way := range []struct {
		flags   []string
		failure string
	}{
		{[]string{"--server", s.Addr}, "execve: permission denied"},
		// If the server had to wait for this connection, it checks the program again, and fails there.
		{[]string{"--server", "tls:" + address, "--tls-ca", authority.Cert}, ": permission denied"},
	} {
		args := append([]string{"upgrade"}, way.flags...)
		check(t, os.Remove(s.path))
		expectRun(t, args, 1, "serves on", "no such file")
		// This one fails only after the connections over TLS were closed.
		s.putBytes([]byte("#!/bin/sh\n" + `[ "$1" = takeover-version ] && echo 2 && exit; echo ready to take over; chmod -x "$0"`))
		expectRun(t, args, 1, "serves on", way.failure)
		s.put(testbed.Binary(t))
		expectRun(t, args, 0, "upgraded in place from ")
		if !s.runsItsPath() {
			t.Error("the old program still runs")
		}
	}
	s.AwaitLog("command=upgrade count=0 peer=127.0.0.1:")

	s.putWith("exit 42", "")
	s.run("upgrade", 2, "only the server's log can tell")
}

func TestTheCommandsActOnOneNode(t *testing.T) {
	t.Parallel()
	config := testbed.File(t, "c.toml", "")
	cluster := testbed.NewCluster(t, 2, "--config", config)
	node, older := cluster.Nodes[0], cluster.Nodes[1]
	node.Start()
	older.StartAs(testbed.Released(t)) // it would exit at an entry with the verb
	node.AwaitService()
	older.AwaitService()

	expectRun(t, []string{"reload", "--server", node.Addr}, 0, "reloaded the config file")
	expectRun(t, []string{"upgrade", "--server", node.Addr}, 1, "restart one node after another")
	expectRun(t, []string{"upgrade", "--server", older.Addr}, 4, "restart one node after another")
	node.Dial().Expect("reload now", "BAD_FORMAT")
	older.Dial().Put(0, 0, 60, "x")
}

func TestOtherServersAreGivenAdvice(t *testing.T) {
	t.Parallel()
	s := startProgram(t, testbed.Released(t))
	s.run("reload", 4, fmt.Sprint("kill -HUP ", s.Pid()))
	s.run("upgrade", 4, fmt.Sprint("kill -USR2 ", s.Pid()))

	other := testbed.Beanstalkd(t)
	expectRun(t, []string{"reload", "--server", other.Addr}, 4, "not beanpole", "no files to reload")
	expectRun(t, []string{"upgrade", "--server", other.Addr}, 4, "not beanpole", "start beanpole with the same flags")
}
