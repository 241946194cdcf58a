//go:build unix

package release_test

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

var (
	helpCommand = regexp.MustCompile(`(?m)^  ([a-z][a-z-]*) +[A-Z]`)
	helpFlag    = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)( \S)?`)
	helpExample = regexp.MustCompile(`(?m)^(Usage|Examples):\n(.+\n)*`)
)

// flags notes the commands and flags that the help names, and tries those that it leaves out.
func (s survey) flags() {
	s.noteHelp()
	for _, hidden := range []string{"-c", "--compact", "-n", "--no-compact", "dump --json"} {
		if code, _, _ := s.run(append(strings.Fields(hidden), "--help")...); code == 0 {
			s.note("flag beanpole", hidden, "(hidden)")
		}
	}
}

func (s survey) noteHelp(path ...string) {
	command := strings.Join(append([]string{"beanpole"}, path...), " ")
	s.note("command", command)
	help := helpExample.ReplaceAllString(mustRun(s.T, s.program, append(path, "--help")...), "")
	for _, match := range helpFlag.FindAllStringSubmatch(help, -1) {
		short, long, value := match[1], match[2], ""
		if match[3] != "" {
			value = " VALUE"
		}
		s.note("flag", command, long+value)
		if short != "" {
			s.note("flag", command, short, "means", long)
		}
	}
	for _, match := range helpCommand.FindAllStringSubmatch(help, -1) {
		s.noteHelp(append(slices.Clone(path), match[1])...)
	}
}

func (s survey) run(args ...string) (code int, stdout, stderr string) {
	s.Helper()
	return run(s.T, exec.Command(s.program, args...))
}

var (
	configSection = regexp.MustCompile(`\[\[\w+\]\]`)
	knownKeys     = regexp.MustCompile(`(?m)\w+(, \w+)+$`)
)

// configKeys returns each key after its section, as in "[[tube]] match". The
// program lists the sections and keys that it knows when it is given another.
func configKeys(t *testing.T, program string) (keys []string) {
	t.Helper()
	complaint := func(text string) string {
		_, _, stderr := run(t, exec.Command(program, "check", testbed.File(t, "beanpole.toml", text)))
		return stderr
	}
	for _, section := range without(configSection.FindAllString(complaint("[[unknown]]\n"), -1), []string{"[[unknown]]"}) {
		for key := range strings.SplitSeq(knownKeys.FindString(complaint(section+"\nunknown = 1\n")), ", ") {
			keys = append(keys, section+" "+key)
		}
	}
	if len(keys) == 0 {
		t.Fatal("the program named no config keys")
	}
	return keys
}

// uses run every command that has --json, on a furnished server.
var uses = []string{
	"tubes", "tube app.mail", "tube app.single", "jobs app.mail", "jobs app.failed", "stats", "connections", "schedules",
	"peek " + heldJob, "peek " + binaryJob, "peek " + deadLetter,
	"put app.new body --delay 3600", "dump",
	"kick " + buriedJob, "kick --tube app.mail",
	"move " + buriedJob + " --to app.other", "move --tube app.other --to app.new",
	"return " + deadLetter, "return --tube app.failed",
	"delete " + binaryJob, "flush app.mail", "pause app.mail 1", "resume app.mail",
	"drain on", "drain off", "drain off --all", "reload", "upgrade",
}

func (s survey) commandLine() {
	server, _ := s.startFurnished()
	for _, use := range uses {
		args := strings.Fields(use)
		s.noteOutput(args[0], append(args, "--server", server.Addr)...)
	}
	open := testbed.StartProgram(s, s.program, "--log-format", "json")
	s.noteJSON("log serving", regexp.MustCompile(`.*"serving".*`).FindString(open.Log()))
	s.noteOutput("bench", "bench", "--server", open.Addr, "-c", "1", "-d", "50ms", "--quiet")
	s.noteOutput("load", "load", "--server", open.Addr, testbed.File(s, "dump", `{"tube":"default","body":"x"}`))
	_, _, log := s.run("work", "default", "--server", open.Addr, "--json", "--until-empty", "--", "true")
	s.noteJSON("json beanpole work", log)
}

// noteOutput notes what a command prints with --json, if it succeeds.
func (s survey) noteOutput(command string, args ...string) {
	s.Helper()
	if code, stdout, _ := s.run(append(args, "--json")...); code == 0 {
		s.noteJSON("json beanpole "+command, stdout)
	}
}

// cluster notes what only the nodes of a cluster have.
func (s survey) cluster() {
	cluster, address := testbed.NewCluster(s, 2, "--config", "testdata/surface.toml", "--body-cache", "0"), "127.0.0.1:"+testbed.FreePort(s)
	a, b := cluster.Nodes[0], cluster.Nodes[1]
	a.StartAs(s.program, s.surveyFlags(address)...)
	b.StartAs(s.program)
	cluster.Start()
	c := a.Dial()
	s.noteReply(c, "stats")
	s.noteReply(c, "list-connections")
	for _, call := range []string{"GET /metrics", "GET /api/v1/overview", "GET /api/v1/connections"} {
		s.noteCall(address, call)
	}
	s.noteOutput("stats", "stats", "--server", a.Addr)
	s.noteOutput("connections", "connections", "--server", a.Addr)
	for _, use := range []string{"status", "transfer a", "add b=" + b.Peer, "remove b"} {
		args := strings.Fields(use)
		s.noteOutput("cluster "+args[0], slices.Concat([]string{"cluster"}, args, []string{"--peer", a.Peer})...)
	}
	s.note("exit", strconv.Itoa(b.Wait()), "when a node is removed")
	a.Kill()
	s.noteOutput("cluster export", "cluster", "export", a.Dir, filepath.Join(s.TempDir(), "exported"))
}
