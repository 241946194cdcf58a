//go:build unix

package release_test

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"beanpole/internal/test/testbed"
)

// operations notes what takes jobs from workers, pauses groups, and moves whole queues.
func (s survey) operations() {
	if !s.found["command beanpole doctor"] {
		return // no release has them
	}
	const grouped, aFinding = "[[tube]]\nmatch = 'default'\ngroup_by = 'k'\n", "[[tube]]\nmatch = 'all'\nrate = '1/s'\n[[pool]]\nname = 'all'\ntubes = ['a']\n"
	config, address := testbed.File(s, "operations.toml", grouped+aFinding), "127.0.0.1:"+testbed.FreePort(s)
	server := testbed.StartProgram(s, s.program, "--config", config, "--http", address)
	use := func(args ...string) { s.noteOutput(args[0], append(args, "--server", server.Addr)...) }
	c := server.Dial()
	s.noteReply(c, "import-job 0 0 60 1 ready 0\r\nx")
	// hold has a new worker reserve the job, and returns the id of its connection.
	hold := func() string {
		testbed.Eventually(s, "a ready job", func() bool { return c.Stats("stats-job 1")["state"] == "ready" })
		server.Dial().Expect("reserve-job 1", "RESERVED 1 1")
		return c.Stats("describe-job 1")["holder"]
	}
	hold()
	for _, command := range []string{
		"release-job 1", "release-job 99", "disconnect 9999", "pause-group default 60 a", "pause-group none 60 a", "diagnose",
	} {
		s.noteReply(c, command)
	}
	s.noteReply(c, "disconnect "+hold())
	hold()
	use("release", "1")
	use("disconnect", hold())
	hold()
	s.noteCall(address, "POST /api/v1/jobs/1/release")
	s.noteCall(address, "DELETE /api/v1/connections/"+hold())
	s.noteCall(address, "POST /api/v1/group/pause?tube=default&name=a&seconds=60")
	s.noteCall(address, "GET /api/v1/findings")
	s.noteCall(address, "POST /api/v1/backup")

	s.noteReply(server.Dial(), "backup")
	use("backup", filepath.Join(s.TempDir(), "backup"))
	_, findings, _ := s.run("doctor", "--json", "--server", server.Addr)
	s.noteJSON("json beanpole doctor", findings)
	use("import", "--from", testbed.StartProgram(s, s.program, "--in-memory").Addr)

	supervisor := testbed.Spawn(s, exec.Command(s.program, strings.Fields("supervise none --json --min 1 --server "+server.Addr+" -- sleep 60")...))
	supervisor.AwaitLog("}\n")
	supervisor.Stop()
	s.noteJSON("json beanpole supervise", regexp.MustCompile(`.*`).FindString(supervisor.Log()))
}
