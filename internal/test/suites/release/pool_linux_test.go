package release_test

import (
	"os"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestAWorkerOfTheReleaseGetsOnlyItsOwnJobsOfANewPool(t *testing.T) {
	t.Parallel()
	const access = "[[access]]\nnetwork = '127.0.0.1'\nmatch = '*'\nallow = ['produce']\n" +
		"[[access]]\nnetwork = '127.0.0.1'\nmatch = 'a*'\nallow = ['consume']\n"
	config := testbed.File(t, "beanpole.toml", access)
	s, upgrade := startUpgradable(t, "--config", config)
	producer, worker := s.Dial(), s.Dial()
	for _, name := range []string{"secret", "allowed"} {
		producer.Expect("use "+name, "USING "+name)
		producer.Put(0, 0, 60, name)
	}
	worker.Expect("watch all", "WATCHING 2")
	worker.Send("reserve\r\n")
	awaitStat(t, producer, "stats", "current-waiting", "1")

	check(t, os.WriteFile(config, []byte(access+"[[pool]]\nname = 'all'\ntubes = ['secret', 'allowed']\n"), 0o600))
	upgrade()
	if line, body := worker.Reply(); body != "allowed" {
		t.Errorf("the worker got %s %q", line, body)
	}
}
