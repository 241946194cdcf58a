//go:build linux

package packaging

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

const unit = "/usr/lib/systemd/system/beanpole.service"

// A system is a directory that stands for a machine's root.
type system struct {
	t         *testing.T
	root, deb string
}

func newSystem(t *testing.T, deb string) system {
	s := system{t, t.TempDir(), deb}
	s.write("/var/lib/dpkg/status", "")
	return s
}

func (s system) path(name string) string { return s.root + name }

func (s system) has(name string) bool {
	_, err := os.Lstat(s.path(name))
	return err == nil
}

func (s system) read(name string) string {
	s.t.Helper()
	text, err := os.ReadFile(s.path(name))
	must(s.t, err)
	return string(text)
}

func (s system) write(name, text string) {
	s.t.Helper()
	must(s.t, os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	must(s.t, os.WriteFile(s.path(name), []byte(text), 0o644))
}

func (s system) install() string {
	s.t.Helper()
	return s.dpkg("--install", s.deb)
}

func (s system) dpkg(action, name string) string {
	s.t.Helper()
	return run(s.t, "dpkg", "--root="+s.root, "--log="+s.path("/dpkg.log"),
		"--force-script-chrootless,not-root,bad-path,depends,unsafe-io", action, name)
}

// unquoted is a setting without quotes, all of whose line systemd takes as the value.
var unquoted = regexp.MustCompile(`(?m)^(\w+)=([^"'\n]*)$`)

// commandLine is what systemd would run.
func (s system) commandLine() []string {
	s.t.Helper()
	return s.atExecStart(func(command string) string {
		return `printf '%s\n'` + strings.ReplaceAll(" "+command, " /", " "+s.root+"/")
	})
}

// atExecStart returns the lines that a shell prints for a command in the place of the unit's. Apart
// from unquoted values, the unit and the defaults keep to the syntax that it shares with systemd.
func (s system) atExecStart(replace func(command string) string) []string {
	s.t.Helper()
	var script strings.Builder
	for line := range strings.Lines(s.read(unit)) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), "="); key {
		case "Environment":
			fmt.Fprintln(&script, strings.ReplaceAll(value, "=/", "="+s.root+"/"))
		case "EnvironmentFile":
			if name, optional := strings.CutPrefix(value, "-"); !optional || s.has(name) {
				fmt.Fprintln(&script, unquoted.ReplaceAllString(s.read(name), `$1="$2"`))
			}
		case "ExecStart":
			fmt.Fprintln(&script, replace(value))
		}
	}
	return strings.Split(strings.TrimSpace(run(s.t, "env", "-i", "/bin/sh", "-aec", script.String())), "\n")
}

// start runs the service's command, without systemd's sandbox.
func (s system) start() *testbed.Process {
	s.t.Helper()
	args := s.commandLine()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = s.atExecStart(func(string) string { return "env" })
	p := testbed.Spawn(s.t, cmd)
	p.AwaitLog("serving")
	return p
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
	return string(out)
}

var must = testbed.Check
