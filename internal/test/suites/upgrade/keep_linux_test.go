package upgrade_test

import (
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestConnectionsGoOnWhereTheyWere(t *testing.T) {
	withAndWithoutLog(t, func(t *testing.T, flags []string) {
		s := start(t, append(flags, "-z", "20000000")...)
		admin, holder, waiter, halfLine, halfBody, refused, slow, leaving := s.Dial(), s.Dial(), s.Dial(), s.Dial(), s.Dial(), s.Dial(), s.Dial(), s.Dial()
		large := strings.Repeat("0123456789", 1_200_000) // more than the sockets hold
		admin.Put(0, 0, 600, "held")
		admin.Put(0, 600, 600, large)
		holder.Expect("reserve", "RESERVED 1 4")
		waiter.Expect("watch mail", "WATCHING 2")
		waiter.Send("reserve\r\nlist-tube-used\r\n")
		halfLine.Send("use ma")
		halfBody.Send("use mail\r\nput 0 0 60 6\r\nabc")
		expectReply(t, halfBody, "USING mail", "")
		refused.Send("put 0 0 60 20000001\r\nskipped")
		slow.Send("peek 2\r\npeek 1\r\n")
		leaving.Send("peek 2\r\n")
		check(t, leaving.Conn.(*net.TCPConn).CloseWrite())
		awaitStat(t, admin, "current-waiting", "1")
		awaitStat(t, admin, "cmd-peek", "2")

		s.put(testbed.Binary(t))
		if s.runsItsPath() {
			t.Fatal("the program was not replaced")
		}
		s.upgrade()
		s.upgrade()
		if !s.runsItsPath() {
			t.Error("the process still runs the old file")
		}

		halfLine.Send("il\r\n")
		expectReply(t, halfLine, "USING mail", "")
		halfBody.Send("def\r\n")
		expectReply(t, halfBody, "INSERTED 3", "")
		expectReply(t, waiter, "RESERVED 3 6", "abcdef")
		expectReply(t, waiter, "USING default", "")
		refused.Send(strings.Repeat("x", 20000001-len("skipped")) + "\r\n")
		expectReply(t, refused, "JOB_TOO_BIG", "")
		expectReply(t, slow, "FOUND 2 12000000", large)
		expectReply(t, slow, "FOUND 1 4", "held")
		expectReply(t, leaving, "FOUND 2 12000000", large)
		if n, _ := leaving.Read(make([]byte, 1)); n > 0 {
			t.Error("a connection that had hung up stays open")
		}
		admin.Expect("delete 1", "NOT_FOUND")
		holder.Expect("delete 1", "DELETED")
	})
}

func TestTheQueueAndItsCountersAreKept(t *testing.T) {
	withAndWithoutLog(t, func(t *testing.T, flags []string) {
		s := start(t, append(flags, "--config", testbed.File(t, "c.toml", "[[tube]]\nmatch = \"slow\"\nrate = \"1/1h\"\nunique = true\n"))...)
		c := s.Dial()
		c.Put(0, 0, 600, "paused")
		c.Expect("pause-tube default 600", "PAUSED")
		c.Expect("use slow", "USING slow")
		c.Expect("watch slow", "WATCHING 2")
		c.Put(0, 0, 600, "first")
		c.Put(0, 0, 600, "second")
		c.Expect("reserve", "RESERVED 2 5")
		c.Expect("drain on", "DRAINING")
		read := func() map[string]string {
			all := c.Stats("stats")
			for _, command := range []string{"stats-job 1", "stats-job 2", "describe-tube slow", "stats-tube default"} {
				for key, value := range c.Stats(command) {
					all[command+" "+key] = value
				}
			}
			maps.DeleteFunc(all, func(key, _ string) bool {
				return strings.Contains(key, "cmd-stats") || strings.HasPrefix(key, "rusage") ||
					strings.HasSuffix(key, "time") || strings.HasSuffix(key, " age") || strings.HasSuffix(key, "-left") || strings.HasSuffix(key, "waited")
			})
			return all
		}
		before := read()
		s.upgrade()
		after := read()
		if n, _ := strconv.Atoi(before["binlog-records-written"]); n > 0 { // each program sets ids aside
			before["binlog-records-written"] = strconv.Itoa(n + 1)
		}
		for key, value := range after {
			was, _ := strconv.Atoi(before[key])
			is, _ := strconv.Atoi(value)
			if aged := strings.HasSuffix(key, "oldest") && is > was; value != before[key] && !aged {
				t.Errorf("%s went from %s to %s", key, before[key], value)
			}
		}

		for command, key := range map[string]string{"stats-job 2": "time-left", "stats-tube default": "pause-time-left"} {
			if left, _ := strconv.Atoi(c.Stats(command)[key]); left < 500 || left >= 600 {
				t.Errorf("%s has %s: %d", command, key, left)
			}
		}
		c.Expect("reserve-with-timeout 0", "TIMED_OUT")
		c.Expect("drain off", "ACCEPTING")
		c.Expect(testbed.PutCommand(0, 0, 600, "second"), "INSERTED 3")
		c.Expect(testbed.PutCommand(0, 0, 600, "third"), "INSERTED 4")
	})
}

func TestTheNewProgramReadsTheConfigFile(t *testing.T) {
	t.Parallel()
	path := testbed.File(t, "c.toml", "")
	s := start(t, "--config", path)
	c := s.Dial()
	c.Put(0, 0, 60, "x")
	check(t, os.WriteFile(path, []byte("[[access]]\nnetwork = \"127.0.0.0/8\"\nmatch = \"*\"\nallow = [\"consume\"]\n"), 0o600))
	s.upgrade()
	c.Expect(testbed.PutCommand(0, 0, 60, "y"), "INTERNAL_ERROR")
	c.Expect("reserve", "RESERVED 1 1")
}

func TestTheLockTheUserAndAllListenersAreKept(t *testing.T) {
	t.Parallel()
	dir, site := sharedDir(t), "127.0.0.1:"+testbed.FreePort(t)
	data, socket := filepath.Join(dir, "data"), filepath.Join(dir, "socket")
	flags := []string{"-b", data, "-l", "unix:" + socket, "--http", site}
	if os.Geteuid() == 0 {
		flags = append(flags, "-u", "nobody")
	}
	s := start(t, flags...)
	dial := func() *testbed.Client {
		conn, err := net.Dial("unix", socket)
		check(t, err)
		return testbed.NewClient(t, conn)
	}
	c := dial()
	c.Put(0, 0, 60, "x")
	s.upgrade()
	c.Expect("peek 1", "FOUND 1 1")
	open := s.descriptors()
	for range 3 {
		s.upgrade()
	}
	c.Expect("peek 1", "FOUND 1 1")
	// The history opens some files for a moment. A leak would have added three for good.
	testbed.Eventually(t, "as few descriptors as before", func() bool { return s.descriptors() <= open })

	dial().Expect("peek 1", "FOUND 1 1")
	response, err := http.Get("http://" + site + "/readyz")
	check(t, err)
	if check(t, response.Body.Close()); response.StatusCode != http.StatusOK {
		t.Errorf("/readyz answers %s", response.Status)
	}
	if code, output := testbed.Run(t, "-l", "127.0.0.1", "-p", "0", "-b", data); code != 10 {
		t.Errorf("a second server exited with %d: %s", code, output)
	}
	s.Signal(syscall.SIGUSR1)
	awaitStat(t, c, "draining", "true")
	if code := s.Stop(); code != 0 {
		t.Errorf("the server exited with %d", code)
	}
	if _, err := os.Lstat(socket); err == nil {
		t.Error("the socket's file is left")
	}
}

func TestAnUpgradeFollowsASymbolicLink(t *testing.T) {
	t.Parallel()
	link, next := filepath.Join(t.TempDir(), "current"), &install{t: t, path: filepath.Join(t.TempDir(), "beanpole")}
	check(t, os.Symlink(testbed.Binary(t), link))
	next.put(testbed.Binary(t))
	next.Server = testbed.StartProgram(t, link)
	check(t, exec.Command("ln", "-sf", next.path, link).Run())
	if next.upgrade(); !next.runsItsPath() {
		t.Error("the process does not run the link's new target")
	}
}

func TestWorkersOverTLSGetTheGrace(t *testing.T) {
	t.Parallel()
	authority, address := testbed.NewAuthority(t), "127.0.0.1:"+testbed.FreePort(t)
	for grace, finishes := range map[string]bool{"1m": true, "0": false} {
		s := start(t, append(authority.Issue("server").Flags(address), "--shutdown-grace", grace)...)
		plain, secure := s.Dial(), testbed.DialTLS(t, address, authority.Trust())
		plain.Put(0, 0, 600, "a")
		plain.Put(0, 0, 600, "b")
		secure.Expect("reserve", "RESERVED 1 1")

		await := s.signal(upgraded)
		if finishes {
			s.AwaitLog("waiting for workers over TLS")
			secure.Expect("reserve-with-timeout 0", "TIMED_OUT")
			testbed.DialTLS(t, address, authority.Trust()).Expect("reserve-with-timeout 0", "TIMED_OUT")
			plain.Expect("reserve", "RESERVED 2 1")
			secure.Expect("delete 1", "DELETED")
		}
		await()
		if secure.Answers("list-tube-used") {
			t.Error("the connection over TLS is still open")
		}
		if !finishes {
			expectStat(t, plain, "stats-job 1", "reserves", "0")
			testbed.DialTLS(t, address, authority.Trust()).Expect("reserve", "RESERVED 1 1")
		}
		s.Kill()
	}
}
