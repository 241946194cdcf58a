package access_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

var (
	put  = testbed.PutCommand(0, 0, 60, "x")
	team = rule(named("team"), "mine*", "produce", "consume", "administer")
)

func TestWhomARuleCovers(t *testing.T) {
	t.Parallel()
	for who, want := range map[string]string{
		`network = "127.0.0.0/8"`:                 "plain web other",
		`network = "127.0.0.1"`:                   "plain web other",
		`network = "127.0.0.2"`:                   "",
		`network = "::/0"`:                        "",
		`unix = true`:                             "",
		named("web"):                              "web",
		named("web.test"):                         "web",
		named("we"):                               "",
		named("web") + "\nnetwork = '127.0.0.1'":  "web",
		named("web") + "\nnetwork = '10.0.0.0/8'": "",
	} {
		s := start(t, rule(who, "*", "produce"))
		for name, c := range map[string]*testbed.Client{"plain": s.Dial(), "web": s.as("web", "web.test"), "other": s.as("other")} {
			if line, _ := c.Do(put); (line != denied) != strings.Contains(want, name) {
				t.Errorf("under %q, the client %s got %s", who, name, line)
			}
		}
	}
}

func TestTheUnixSocketIsInNoNetwork(t *testing.T) {
	t.Parallel()
	config := rule("unix = true", "local", "produce") + rule(`network = "0.0.0.0/0"`, "*", "produce") + rule(`network = "::/0"`, "*", "produce")
	address := "unix:" + filepath.Join(t.TempDir(), "s")
	testbed.Spawn(t, exec.Command(testbed.Binary(t), "-l", address, "--config", testbed.File(t, "b.toml", config))).AwaitLog("serving")
	c := testbed.Dial(t, address)
	c.Expect(put, denied)
	c.Expect("use local", "USING local")
	c.Expect(put, "INSERTED 1")
}

func TestADeniedPutsBodyIsSkipped(t *testing.T) {
	t.Parallel()
	s := start(t, root+rule(named("worker"), "*", "consume"), "-z", "2000000")
	s.as("root").Put(0, 0, 60, "kept")
	c := s.as("worker")
	for _, repeats := range []int{1, 100_000} { // in one read, and in many
		c.Expect(testbed.PutCommand(0, 0, 60, strings.Repeat("\r\ndelete 1", repeats)), denied)
		c.Expect("peek 1", "FOUND 1 4")
	}
	c.Expect("peek 2", "NOT_FOUND")
	s.AwaitLog(`reason="needs the right to produce the tube default"`)
	s.AwaitLog(`certificate=["worker"]`)
}

func TestAnIDObeysItsJobsTube(t *testing.T) {
	t.Parallel()
	s := start(t, root+team)
	keeper, c := s.as("root"), s.as("team")
	keeper.Put(0, 0, 60, "x")
	c.Expect("use mine", "USING mine")
	c.Expect("peek 1", denied)
	keeper.Expect("move-job 1 mine", "MOVED")
	c.Expect("use default", "USING default")
	c.Expect("peek 1", "FOUND 1 1")
	c.Expect("peek 2", "NOT_FOUND")
	s.as("stranger").Expect("peek 2", denied)
}

func TestJobsCannotBeMovedInOrOut(t *testing.T) {
	t.Parallel()
	s := start(t, root+team+"[[tube]]\nmatch = 'default'\nmax_attempts = 1\ndead_letter = 'mine'\n")
	keeper, c := s.as("root"), s.as("team")
	keeper.Put(0, 0, 60, "x")
	c.Expect("move-job 1 mine", denied)
	c.Expect("move-jobs default ready mine", denied)
	keeper.Expect("reserve", "RESERVED 1 1")
	keeper.Do("release 1 0 0")
	c.Expect("peek 1", "FOUND 1 1") // now a dead letter
	for _, command := range []string{"move-job 1 default", "move-jobs mine ready default", "return-job 1", "return-jobs mine"} {
		c.Expect(command, denied)
	}
	keeper.Expect("return-job 1", "MOVED")
}

func TestReservePassesOverTheDefaultTube(t *testing.T) {
	t.Parallel()
	s := start(t, root+team)
	keeper, c := s.as("root"), s.as("team")
	keeper.Put(0, 0, 60, "x")
	c.Expect("reserve-with-timeout 0", denied)
	c.Expect("watch mine", "WATCHING 2")
	c.Expect("reserve-with-timeout 0", "TIMED_OUT")
	c.Expect("ignore default", "WATCHING 1")
	c.Expect("watch default", "WATCHING 2")

	c.Send("reserve\r\n")
	testbed.Eventually(t, "the reserve", func() bool { return keeper.Stats("stats")["current-waiting"] == "1" })
	keeper.Put(0, 0, 60, "x")
	keeper.Expect("use mine", "USING mine")
	keeper.Put(9, 0, 60, "x")
	if line, _ := c.Reply(); line != "RESERVED 3 1" {
		t.Errorf("the worker got %q", line)
	}
}

func TestListsShowOnlyPermittedTubes(t *testing.T) {
	t.Parallel()
	s := start(t, root+team+`
[[tube]]
match = "mine"
[[tube]]
match = "secret"
[[schedule]]
name = "a"
cron = "@yearly"
tube = "mine"
[[schedule]]
name = "b"
cron = "@yearly"
tube = "secret"
`)
	keeper, c := s.as("root"), s.as("team")
	c.Expect("watch mine", "WATCHING 2")
	for command, hidden := range map[string]string{"list-tubes": "secret", "scan-tubes": "secret", "list-schedules": "secret", "list-tubes-watched": "default"} {
		if _, list := keeper.Do(command); !strings.Contains(list, hidden) {
			t.Errorf("%s hides %s from all: %q", command, hidden, list)
		}
		if _, list := c.Do(command); !strings.Contains(list, "mine") || strings.Contains(list, hidden) {
			t.Errorf("%s gave %q", command, list)
		}
	}
	// Whether a tube exists is hidden too.
	c.Expect("stats-tube secret", denied)
	c.Expect("stats-tube missing", denied)
}

func TestAReloadAppliesToOpenConnections(t *testing.T) {
	t.Parallel()
	s := start(t, "")
	keeper, c := s.as("root"), s.as("team")
	c.Send("reserve\r\n")
	testbed.Eventually(t, "the reserve", func() bool { return keeper.Stats("stats")["current-waiting"] == "1" })
	bystander := s.Dial()

	write(t, s.config, root)
	reload(t, s.Process, "reloaded the config file")
	bystander.Expect("stats", denied)
	keeper.Put(0, 0, 60, "x")
	if state := keeper.Stats("stats-job 1")["state"]; state != "ready" {
		t.Errorf("the job is %s, though the waiting worker lost its right", state)
	}

	write(t, s.config, "[[access]]\n")
	reload(t, s.Process, "cannot reload the config file")
	bystander.Expect("stats", denied)

	write(t, s.config, "")
	reload(t, s.Process, "reloaded the config file")
	if line, _ := c.Reply(); line != "RESERVED 1 1" {
		t.Errorf("with its right back, the worker got %q", line)
	}
	bystander.Expect(put, "INSERTED 2")
}

func TestHTTPIsNoWayRoundTheRules(t *testing.T) {
	t.Parallel()
	code, output := testbed.Run(t, "-l", "127.0.0.1", "-p", "0", "--http", "127.0.0.1:0", "--config", testbed.File(t, "b.toml", root))
	if code != 1 || !strings.Contains(output, "needs a password") {
		t.Errorf("exited with %d and %q", code, output)
	}
}
