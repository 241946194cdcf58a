package compat_test

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/beanstalkd/go-beanstalk"

	"beanpole/internal/test/testbed"
)

// denying is the flags of a server whose rules cover no client on TCP.
func denying(t *testing.T) []string {
	t.Helper()
	return []string{"--config", testbed.File(t, "b.toml", "[[access]]\nunix = true\nmatch = '*'\nallow = ['produce']\n")}
}

func expectFailure(t *testing.T, cmd *exec.Cmd, text string) {
	t.Helper()
	process := testbed.Spawn(t, cmd)
	if code := process.Wait(); code == 0 || !strings.Contains(process.Log(), text) {
		t.Errorf("the client exited with %d, want a failure that says %q", code, text)
	}
}

func TestScriptedClientsRaiseOnADenial(t *testing.T) {
	t.Parallel()
	for script, library := range map[string]library{
		"pheanstalk.php": pheanstalk, "symfony.php": symfonyMessenger, "beaneater.rb": beaneater, "node.js": nodeBeanstalk,
	} {
		t.Run(library.name, func(t *testing.T) {
			t.Parallel()
			library.runScenarios(t, "testdata/denied/"+script, denying(t)...)
		})
	}
}

func TestLaravelRaisesOnADenial(t *testing.T) {
	t.Parallel()
	app := newLaravelApp(t, serve(t, denying(t)...).addr)
	for _, command := range []string{"push a", "size", "queue:work --once", "queue:work --once --queue=emails"} {
		expectFailure(t, app.command(strings.Fields(command)...), "INTERNAL_ERROR")
	}
}

func TestGoBeanstalkFailsOnADenial(t *testing.T) {
	t.Parallel()
	c := dialGoClient(t, serve(t, denying(t)...))
	for _, err := range []error{
		errorOf(c.Put([]byte("x"), 0, 0, time.Hour)), noJob(c.Reserve(0)), errorOf(c.ReserveJob(1)),
		c.Delete(1), c.Release(1, 0, 0), c.Bury(1, 0), c.Touch(1), c.KickJob(1), errorOf(c.Kick(1)), c.Pause(0),
		errorOf(c.Peek(1)), noJob(c.PeekReady()), errorOf(c.Stats()), errorOf(c.StatsJob(1)), errorOf(c.ListTubes()),
		noJob(beanstalk.NewTubeSet(c.Conn, "emails").Reserve(0)),
	} {
		c.fails(err, beanstalk.ErrInternal)
	}
}
