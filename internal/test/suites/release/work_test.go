//go:build unix

package release_test

import (
	"os/exec"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestWorkDoesWithoutReportsOnTheReleasedServer(t *testing.T) {
	t.Parallel()
	s := testbed.StartProgram(t, testbed.Released(t))
	c := s.Dial()
	id := c.Put(0, 0, 60, "job")
	worker := testbed.Spawn(t, exec.Command(testbed.Binary(t), "work", "default", "--server", s.Addr, "--until-empty", "--tries=1", "--", "false"))
	if code, state := worker.Wait(), c.Stats("stats-job " + id)["state"]; code != 0 || state != "buried" {
		t.Errorf("the worker exited with %d, and left the job %s", code, state)
	}
}
