//go:build linux

package packaging

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"beanpole/internal/test/testbed"
)

// standIns take the place of systemd's programs. They answer from the files in
// $STATE, and record there what they are asked to change.
var standIns = map[string]string{
	"systemctl": `case $1 in
		show) cat "$STATE/${2#--property=}" ;;
		--quiet) test -e "$STATE/enabled-$3" ;;
		daemon-reload) ;;
		*) echo "$*" >>"$STATE/actions" ;;
		esac`,
	"deb-systemd-invoke": `echo "$*" >>"$STATE/actions"`,
	"journalctl":         `cat "$STATE/journal"`,
	"systemd-run":        `cat "$STATE/command"`,
	"deb-systemd-helper": "",
	"systemd-sysusers":   "",
}

// upgradeScripts are what each package manager runs in an upgrade, in its order.
var upgradeScripts = map[string][]string{
	"deb": {"deb/prerm upgrade 2", "deb/postrm upgrade 2", "deb/postinst configure 1"},
	"rpm": {"rpm/post 2", "rpm/preun 1", "rpm/postun 1", "rpm/posttrans 2"},
}

// A machine is a system on which systemd seems to run the service.
type machine struct {
	system
	format string
}

const (
	program = "/usr/bin/beanpole"
	nobody  = 65534
)

func TestUpgrade(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("only root can run a program as the service's user")
	}
	testbed.Program(t, "setpriv")
	for name, test := range map[string]func(*testing.T, machine){
		"InPlace": testInPlace, "ChangedFlags": testChangedFlags, "Refused": testRefused, "Release": testRelease,
		"Unprivileged": testUnprivileged, "LeftAlone": testLeftAlone, "Stopped": testStopped,
	} {
		for format := range upgradeScripts {
			t.Run(name+"/"+format, func(t *testing.T) { test(t, newMachine(t, format)) })
		}
	}
}

func testInPlace(t *testing.T, m machine) {
	server, worker := m.serve(testbed.Binary(t))
	if said := m.upgrade(); strings.Contains(said, "systemctl restart") {
		t.Errorf("the operator is told to restart: %s", said)
	}
	m.expectActions("")
	m.expectUpgraded(server, true)
	worker.Expect("delete 1", "DELETED")
}

func testChangedFlags(t *testing.T, m machine) {
	server, _ := m.serve(testbed.Binary(t))
	m.write("/state/command", strings.TrimSpace(m.read("/state/command"))+" -z 1234\n")
	contains(t, "the output", m.upgrade(), "keeps the flags")
	m.expectActions("")
	m.expectUpgraded(server, true)
}

func testRefused(t *testing.T, m machine) {
	m.write("/etc/beanpole.toml", "")
	server, worker := m.serve(testbed.Binary(t), "--config", m.path("/etc/beanpole.toml"))
	m.write("/etc/beanpole.toml", "no_such_key = 1\n")
	contains(t, "the output", m.upgrade(), "NOT upgraded, because it refused", "no_such_key")
	m.expectActions("")
	m.expectUpgraded(server, false)
	worker.Expect("delete 1", "DELETED")
}

func testRelease(t *testing.T, m machine) {
	m.serve(testbed.FirstRelease(t))
	contains(t, "the output", m.upgrade(), "too old")
	m.expectActions("try-restart beanpole.service\n")
}

func testUnprivileged(t *testing.T, m machine) {
	t.Setenv("SECRET", "root's")
	m.write("/answer", "")
	must(t, os.Chmod(m.path("/answer"), 0o666))
	server := m.serveShell(`echo "$(id -u) $(id -G)$SECRET" >answer; exit 5`)
	m.upgrade()
	if got := m.read("/answer"); got != "65534 65534\n" {
		t.Errorf("the server's program ran with the ids and environment %q", got)
	}
	m.expectActions("try-restart beanpole.service\n")
	expectUnsignalled(t, server)
}

func testLeftAlone(t *testing.T, outer machine) {
	for name, c := range map[string]struct {
		answer, reason string
		args           []string
		prepare        func(machine)
	}{
		"Node":       {answer: "exit 0", args: []string{"--node", "a"}, reason: "node of a cluster"},
		"OldNode":    {answer: "exit 5", args: []string{"--node=a"}, reason: "node of a cluster"},
		"OddAnswer":  {answer: "exit 127", reason: "could not be asked"},
		"Starting":   {answer: "exit 0", reason: "starting", prepare: func(m machine) { m.write("/state/ActiveState", "activating\n") }},
		"OwnProgram": {answer: "exit 0", reason: "does not seem to run", prepare: func(m machine) { must(m.t, os.Rename(m.path(program), m.path("/own"))) }},
		"Policy":     {answer: "exit 0", reason: "policy-rc.d", prepare: func(m machine) { m.writeScript("/usr/sbin/policy-rc.d", "exit 101") }},
	} {
		if name == "Policy" && outer.format != "deb" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, outer.format)
			server := m.serveShell(c.answer, c.args...)
			if c.prepare != nil {
				c.prepare(m)
			}
			contains(t, "the output", m.upgrade(), "NOT upgraded", c.reason)
			m.expectActions("")
			expectUnsignalled(t, server)
		})
	}
}

func testStopped(_ *testing.T, m machine) {
	m.upgrade()
	m.expectActions("")

	m.write("/state/enabled-beanpole.socket", "")
	m.write("/state/enabled-beanpole.service", "")
	m.upgrade()
	m.expectActions(map[string]string{"deb": "start beanpole.socket\nstart beanpole.service\n"}[m.format])
}

func newMachine(t *testing.T, format string) machine {
	m := machine{system{t: t, root: t.TempDir()}, format}
	must(t, errors.Join(os.Chmod(filepath.Dir(m.root), 0o755), os.Chmod(m.root, 0o755)))
	must(t, os.MkdirAll(m.path("/run/systemd/system"), 0o755))
	for name, script := range standIns {
		m.writeScript("/stand-ins/"+name, script)
	}
	for name, text := range map[string]string{
		"MainPID": "0\n", "ActiveState": "active\n", "Environment": "", "EnvironmentFiles": "", "ExecStart": "", "actions": "", "journal": "",
	} {
		m.write("/state/"+name, text)
	}
	m.place("upgrade", "/usr/libexec/beanpole/upgrade")
	return m
}

func (m machine) writeScript(name, script string) {
	m.write(name, "#!/bin/sh\n"+script+"\n")
	must(m.t, os.Chmod(m.path(name), 0o755))
}

// place puts a new file at a name, as a package manager does.
func (m machine) place(source, name string) {
	run(m.t, "install", "-D", source, m.path(name+".new"))
	must(m.t, os.Rename(m.path(name+".new"), m.path(name)))
}

func (m machine) spawn(cmd *exec.Cmd) *testbed.Process {
	p := testbed.Spawn(m.t, cmd)
	m.write("/state/MainPID", strconv.Itoa(p.Pid())+"\n")
	return p
}

// serve starts a server as the service, and returns it with a worker that holds job 1.
func (m machine) serve(binary string, flags ...string) (*testbed.Process, *testbed.Client) {
	m.place(binary, program)
	port := testbed.FreePort(m.t)
	command := append([]string{m.path(program), "-l", "127.0.0.1", "-p", port}, flags...)
	m.write("/state/command", strings.Join(command, " ")+"\n")
	p := m.spawn(exec.Command("sh", append([]string{"-c", `exec "$@" 2>"$0"`, m.path("/state/journal")}, command...)...))
	testbed.Eventually(m.t, "the server serves", func() bool { return strings.Contains(m.read("/state/journal"), "serving") })
	worker := testbed.Dial(m.t, "127.0.0.1:"+port)
	worker.Put(0, 0, 60, "held")
	worker.Expect("reserve", "RESERVED 1 4")
	return p, worker
}

// serveShell makes a shell the service's program. Unlike the release it dies of
// SIGUSR2, and it takes the argument takeover-version for the script to run.
func (m machine) serveShell(answer string, args ...string) *testbed.Process {
	m.place("/bin/sh", program)
	m.write("/takeover-version", answer)
	cmd := exec.Command(m.path(program), append([]string{"-c", `trap "exit 42" TERM; echo ready; read -r line`, "sh"}, args...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	_, err := cmd.StdinPipe()
	must(m.t, err)
	p := m.spawn(cmd)
	p.AwaitLog("ready")
	return p
}

// upgrade replaces the program, runs the package's scripts, and returns their output.
func (m machine) upgrade() (said string) {
	m.t.Helper()
	m.place(testbed.Binary(m.t), program)
	rooted := strings.NewReplacer(" /run/", " "+m.path("/run/"), " /usr/", " "+m.path("/usr/"), "\t/usr/", "\t"+m.path("/usr/"))
	for _, line := range upgradeScripts[m.format] {
		words := strings.Fields(line)
		script, err := os.ReadFile(words[0])
		must(m.t, err)
		said += run(m.t, "env", append([]string{
			"--chdir=" + m.root, "STATE=" + m.path("/state"), "PATH=" + m.path("/stand-ins:") + os.Getenv("PATH"),
			"sh", "-c", rooted.Replace(string(script)),
		}, words...)...)
	}
	return said
}

func (m machine) expectActions(want string) {
	m.t.Helper()
	if got := m.read("/state/actions"); got != want {
		m.t.Errorf("systemd was asked to do %q, want %q", got, want)
	}
}

func (m machine) expectUpgraded(server *testbed.Process, want bool) {
	m.t.Helper()
	running, err := os.Readlink("/proc/" + strconv.Itoa(server.Pid()) + "/exe")
	must(m.t, err)
	if got := running == m.path(program); got != want {
		m.t.Errorf("the server runs %s", running)
	}
}

// expectUnsignalled has a shell exit with a code of its own, which a dead one cannot do.
func expectUnsignalled(t *testing.T, shell *testbed.Process) {
	t.Helper()
	shell.Signal(syscall.SIGTERM)
	if code := shell.Wait(); code != 42 {
		t.Errorf("the server got a signal, and ended with %d", code)
	}
}
