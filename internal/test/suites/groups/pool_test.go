package groups_test

import (
	"os"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

const (
	poolSection = "[[pool]]\nname = 'all'\ntubes = ['high', 'tenant-*']\nweights = [2, 1]\n"
	// partOfThePool lets clients consume all but tenant-b.
	partOfThePool = `
[[access]]
network = "127.0.0.1"
match = "*"
allow = ["produce", "administer"]
[[access]]
network = "127.0.0.1"
match = "*a*l"
allow = ["consume"]
[[access]]
network = "127.0.0.1"
match = "tenant-a*"
allow = ["consume"]
`
)

// fillPool puts the jobs of each letter into its tube.
func fillPool(t *testing.T, address, names string) {
	t.Helper()
	producer := testbed.Dial(t, address)
	defer producer.Close()
	for name := range strings.FieldsSeq(names) {
		tube := "tenant-" + name[:1]
		if name[0] == 'h' {
			tube = "high"
		}
		producer.Expect("use "+tube, "USING "+tube)
		producer.Put(10, 0, 600, bodyOf(name))
	}
}

func rewrite(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestAPoolsFigures(t *testing.T) {
	t.Parallel()
	address := "127.0.0.1:" + testbed.FreePort(t)
	server := testbed.Start(t, "-b", t.TempDir(), "--http", address, "--config", testbed.File(t, "pool.toml", poolSection))
	fillPool(t, server.Addr, "a1 a2 b1 h1")
	server.Restart()
	w := connect(t, server.Addr, "all")
	w.put("o1")
	if got := w.Expect("list-tubes-watched", "OK 10"); got != "---\n- all\n" {
		t.Errorf("it watches %q", got)
	}
	w.take("h1")
	w.expectStat("stats-tube all", "current-jobs-ready", "4")
	w.expectStat("stats-tube all", "current-jobs-reserved", "1")
	w.expectStat("stats-tube all", "current-watching", "1")
	w.expectStat("describe-tube all", "current-jobs-ready", "1")
	w.expectStat("describe-tube tenant-a", "current-watching", "1")
	w.expectStat("stats", "current-jobs-ready", "4")
	metrics := testbed.Metrics(t, address)
	for _, series := range []string{`beanpole_tube_watchers{tube="tenant-b"}`, `beanpole_tube_jobs{state="ready",tube="all"}`} {
		if metrics[series] != 1 {
			t.Errorf("%s is %v, want 1", series, metrics[series])
		}
	}
}

func TestAPoolKeepsToTheAccessRules(t *testing.T) {
	t.Parallel()
	config := testbed.File(t, "pool.toml", partOfThePool)
	server := testbed.Start(t, "--config", config)
	fillPool(t, server.Addr, "h1 b1 a1 a2")
	w, operator := connect(t, server.Addr, "all"), server.Dial()
	w.Send("reserve\r\n")
	testbed.Eventually(t, "the worker to wait", func() bool { return operator.Stats("stats")["current-waiting"] == "1" })

	rewrite(t, config, poolSection+partOfThePool)
	operator.Stats("reload")
	w.receive("a1")
	w.expectWork("a2")
	w.expectStat("stats-tube all", "current-jobs-ready", "2")

	rewrite(t, config, poolSection+strings.Replace(partOfThePool, `"*"`, `"high"`, 1))
	operator.Stats("reload")
	w.Expect("stats-tube all", "INTERNAL_ERROR")
	server.AwaitLog("needs a right to all tubes of the pool all")
}

func TestAPoolInACluster(t *testing.T) {
	t.Parallel()
	config := testbed.File(t, "pool.toml", "")
	leader := testbed.StartCluster(t, 3, "--config", config).Nodes[0].Leader()
	node := leader.Others()[0]
	w := connect(t, node.Addr, "all")
	fillPool(t, leader.Addr, "a1 a2 b1 h1 h2 h3 h4")
	rewrite(t, config, poolSection)
	testbed.Dial(t, leader.Addr).Stats("reload")
	w.take("h1")
	w.take("a1")
	leader.Kill()
	w.expectWork("h2 b1 h3 h4 a2")
}
