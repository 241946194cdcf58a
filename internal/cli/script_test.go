package cli_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"beanpole/internal/test/testbed"
)

// Scripts run the real binary. They have these commands beyond testscript's own:
//
//	serve [FLAG...]        starts the server under test, and sets BEANPOLE_SERVER
//	beanstalkd [FLAG...]   the same, for beanstalkd
//	wire COMMAND REPLY     speaks to the latest server, on a connection that stays open
//	exits CODE ARG...      runs beanpole, and requires the exit code
//	bytes FILE TEXT COUNT  writes a file of COUNT times TEXT, which has Go's escapes

func TestScriptsOnBeanpole(t *testing.T) {
	runScripts(t, "testdata/both", testbed.Start)
	runScripts(t, "testdata/beanpole", testbed.Start)
}

func TestScriptsOnBeanstalkd(t *testing.T) {
	testbed.Program(t, "beanstalkd")
	runScripts(t, "testdata/both", testbed.Beanstalkd)
}

type starter func(testing.TB, ...string) *testbed.Server

type scriptState struct {
	t      testing.TB
	server *testbed.Server
	client *testbed.Client
}

func stateOf(ts *testscript.TestScript) *scriptState { return ts.Value("state").(*scriptState) }

func runScripts(t *testing.T, dir string, start starter) {
	testbed.Program(t, "sh")
	bin := t.TempDir()
	if err := os.Symlink(testbed.Binary(t), filepath.Join(bin, "beanpole")); err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			env.Values["state"] = &scriptState{t: env.T().(testing.TB)}
			env.Setenv("PATH", bin+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("BEANPOLE_SERVER", "unix:no-server") // never the default port
			env.Setenv("STATE_DIRECTORY", filepath.Join(env.WorkDir, ".state"))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"serve": serve(start), "beanstalkd": serve(testbed.Beanstalkd), "wire": wire, "exits": exits, "bytes": writeBytes,
		},
	})
}

func serve(start starter) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, _ bool, args []string) {
		state := stateOf(ts)
		state.server, state.client = start(state.t, args...), nil
		ts.Setenv("BEANPOLE_SERVER", state.server.Addr)
	}
}

func wire(ts *testscript.TestScript, _ bool, args []string) {
	state := stateOf(ts)
	if state.client == nil {
		state.client = state.server.Dial()
	}
	if line, _ := state.client.Do(args[0]); line != args[1] {
		ts.Fatalf("got %q", line)
	}
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec("beanpole", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}

func writeBytes(ts *testscript.TestScript, _ bool, args []string) {
	text, err := strconv.Unquote(`"` + strings.ReplaceAll(args[1], `"`, `\"`) + `"`)
	ts.Check(err)
	count, err := strconv.Atoi(args[2])
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Repeat(text, count)), 0o600))
}
