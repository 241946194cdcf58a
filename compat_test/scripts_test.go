package compat_test

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"beanpole/internal/test/testbed"
)

// A library is client code in another language.
type library struct {
	name        string
	interpreter string
	loads       func() bool
}

// newLibrary takes the arguments with which the interpreter just loads the library.
func newLibrary(name, interpreter string, load ...string) library {
	return library{name, interpreter, sync.OnceValue(func() bool { return exec.Command(interpreter, load...).Run() == nil })}
}

// need skips or fails the test if the library is missing.
func (l library) need(t *testing.T) {
	t.Helper()
	testbed.Need(t, l.name, l.loads())
}

// runScenarios tests a script that holds its own assertions. Without arguments
// it lists its scenarios; given an address and a scenario it runs that, and
// prints "passed". Each scenario has a server to itself, with the flags.
func (l library) runScenarios(t *testing.T, script string, flags ...string) {
	t.Helper()
	l.need(t)
	// Go's test cache notices only the files that the test itself looks at.
	if _, err := os.Stat(script); err != nil {
		t.Fatal(err)
	}
	scenarios := strings.TrimSpace(runToSuccess(t, exec.Command(l.interpreter, script)))
	for scenario := range strings.SplitSeq(scenarios, "\n") {
		t.Run(scenario, func(t *testing.T) {
			t.Parallel()
			if got := runToSuccess(t, exec.Command(l.interpreter, script, serve(t, flags...).addr, scenario)); got != "passed\n" {
				t.Errorf("the scenario wrote %q, want only that it passed", got)
			}
		})
	}
}

// runToSuccess requires that a command exits with 0, and returns its output.
func runToSuccess(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	process := testbed.Spawn(t, cmd)
	expectSuccess(t, process)
	return process.Log()
}

func expectSuccess(t *testing.T, process *testbed.Process) {
	t.Helper()
	if code := process.Wait(); code != 0 {
		t.Fatalf("the client exited with %d", code)
	}
}

var (
	pheanstalk       = newLibrary("Pheanstalk", "php", "-r", `require "Pheanstalk/autoload.php";`)
	symfonyMessenger = newLibrary("Symfony Messenger", "php", "testdata/symfony/autoload.php")
	beaneater        = newLibrary("beaneater", "ruby", "-e", `require "beaneater"`)
	nodeBeanstalk    = newLibrary("node-beanstalk", "node", "-e", `require("./testdata/node/node_modules/node-beanstalk")`)
)

func TestPheanstalk(t *testing.T) {
	t.Parallel()
	pheanstalk.runScenarios(t, "testdata/pheanstalk/scenarios.php")
}

func TestSymfonyMessenger(t *testing.T) {
	t.Parallel()
	symfonyMessenger.runScenarios(t, "testdata/symfony/scenarios.php")
}

func TestBeaneater(t *testing.T) {
	t.Parallel()
	beaneater.runScenarios(t, "testdata/beaneater/scenarios.rb")
}

func TestNodeBeanstalk(t *testing.T) {
	t.Parallel()
	nodeBeanstalk.runScenarios(t, "testdata/node/scenarios.js")
}
