//go:build linux

package packaging

import (
	"os"
	"os/exec"
	"testing"

	"beanpole/internal/test/testbed"
)

// runSwitch runs the script as if it were root, and every unit were in the given state.
func (s system) runSwitch(state string, wantCode int) (said string) {
	s.t.Helper()
	for name, script := range map[string]string{"systemctl": "echo " + state, "id": "echo 0", "chown": `echo chown "$@"`} {
		s.write("/stand-ins/"+name, "#!/bin/sh\n"+script+"\n")
		must(s.t, os.Chmod(s.path("/stand-ins/"+name), 0o755))
	}
	p := testbed.Spawn(s.t, exec.Command("env", "PATH="+s.path("/stand-ins:")+os.Getenv("PATH"), s.path("/usr/libexec/beanpole/switch")))
	if code := p.Wait(); code != wantCode {
		s.t.Fatalf("the switch exited with %d, want %d", code, wantCode)
	}
	return p.Log()
}

// setUpBeanstalkd leaves a stopped beanstalkd that has one job, and returns its address.
func (s system) setUpBeanstalkd(extra string) string {
	must(s.t, os.MkdirAll(s.path("/var/lib/beanstalkd"), 0o755))
	old := testbed.Beanstalkd(s.t, "-b", s.path("/var/lib/beanstalkd"))
	old.Dial().Put(0, 0, 60, "old")
	old.Kill()
	s.write("/etc/default/beanstalkd", "BEANSTALKD_LISTEN_PORT="+old.Port+"\n"+extra)
	return old.Addr
}

// purgeBeanstalkd deletes what a purge of Debian's package does.
func (s system) purgeBeanstalkd() {
	run(s.t, "rm", "-rf", s.path("/var/lib/beanstalkd/"), s.path("/etc/default/beanstalkd"))
}

func testSwitch(t *testing.T, s system) {
	address := s.setUpBeanstalkd(`BEANSTALKD_EXTRA="-z 1234 -b ` + s.path("/var/lib/beanstalkd") + `"`)
	s.install()
	contains(t, "the refusal", s.runSwitch("active", 1), "beanstalkd.socket is running")
	s.write("/var/lib/beanpole/file", "")
	contains(t, "the refusal", s.runSwitch("inactive", 1), "have files")
	must(t, os.Remove(s.path("/var/lib/beanpole/file")))

	contains(t, "the output", s.runSwitch("inactive", 0), "chown -R beanpole: "+s.path("/var/lib/beanpole"))
	settings := s.read("/etc/default/beanpole")
	if s.runSwitch("inactive", 0); s.read("/etc/default/beanpole") != settings {
		t.Error("a second run changed the settings")
	}
	server := s.start()
	testbed.Dial(t, address).Put(0, 0, 60, "newer")
	s.purgeBeanstalkd()
	server.Kill()

	s.start()
	c := testbed.Dial(t, address)
	c.Expect("peek 1", "FOUND 1 3")
	if stats := c.Stats("stats"); stats["current-jobs-ready"] != "2" || stats["max-job-size"] != "1234" {
		t.Errorf("want both jobs and beanstalkd's -z, got %v", stats)
	}
}

// testLateSwitch is for a service that has been running in beanstalkd's directory.
func testLateSwitch(t *testing.T, s system) {
	address := s.setUpBeanstalkd("BEANSTALKD_EXTRA=-b" + s.path("/var/lib/beanstalkd/\n"))
	s.install()
	s.start().Stop()
	contains(t, "dpkg's output", s.install(), "/usr/libexec/beanpole/switch")
	s.runSwitch("inactive", 0)
	s.purgeBeanstalkd()
	s.start()
	testbed.Dial(t, address).Expect("peek 1", "FOUND 1 3")
}

func testSwitchWithoutALog(t *testing.T, s system) {
	address := s.setUpBeanstalkd(`#BEANSTALKD_EXTRA="-b ` + s.path("/var/lib/beanstalkd") + `"`)
	s.install()
	s.runSwitch("inactive", 0)
	s.start()
	testbed.Dial(t, address).Expect("peek 1", "NOT_FOUND") // that job is from when beanstalkd had a log
}
