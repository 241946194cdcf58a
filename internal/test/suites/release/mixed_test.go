//go:build unix

package release_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

const mixedRules = `
[[tube]]
match = "a"
group_by = "customer"
group_concurrency = 1
group_max_jobs = 6
unique_by = "n"
max_attempts = 2
dead_letter = "b"

[[tube]]
match = "b"
group_by = "n"
ordered = true
unique = true

[[tube]]
match = "awaited"
group_by = "customer"
max_attempts = 2
dead_letter = "b"
`

// A mixed is a cluster whose first node is of the release. It has a client on each node,
// which answers from its own copy.
type mixed struct {
	t       *testing.T
	nodes   []*testbed.Node
	clients []*testbed.Client
	random  *rand.Rand
	replies map[string]int // by their first word
}

// startBesideRelease starts three nodes, of which the first runs the release.
func startBesideRelease(t *testing.T, flags ...string) []*testbed.Node {
	t.Helper()
	cluster := testbed.NewCluster(t, 3, flags...)
	cluster.Nodes[0].StartAs(testbed.Released(t))
	return cluster.Start().Nodes
}

func TestACopyOfTheReleaseStaysEqual(t *testing.T) {
	t.Parallel()
	nodes := startBesideRelease(t, "--config", testbed.File(t, "mixed.toml", mixedRules))
	m := &mixed{t: t, nodes: nodes, random: rand.New(rand.NewPCG(1, 0)), replies: map[string]int{}}
	for _, n := range m.nodes {
		c := n.Dial()
		c.Expect("watch a", "WATCHING 2")
		c.Expect("watch b", "WATCHING 3")
		m.clients = append(m.clients, c)
	}
	awaitStat(t, m.clients[0], "describe-tube a", "policy-max_attempts", `"2"`)

	for round := range 6 {
		for range 60 {
			m.change(m.clients[m.random.IntN(len(m.clients))])
		}
		m.wakeWorkers(round)
		m.compare()
	}
	for _, word := range []string{"INSERTED", "RESERVED", "RELEASED", "MOVED", "FLUSHED", "KICKED"} {
		if m.replies[word] == 0 {
			t.Errorf("no change was answered with %s: %v", word, m.replies)
		}
	}
}

func (m *mixed) do(c *testbed.Client, format string, args ...any) []string {
	line, _ := c.Do(fmt.Sprintf(format, args...))
	words := strings.Fields(line)
	if words[0] == "UNKNOWN_COMMAND" || words[0] == "BAD_FORMAT" {
		m.t.Fatalf("%q got %q", format, line)
	}
	if words[len(words)-1] != "0" {
		m.replies[words[0]]++
	}
	return words
}

func (m *mixed) change(c *testbed.Client) {
	from, to := "a", "b"
	if m.random.IntN(3) == 0 {
		from, to = to, from
	}
	grep := fmt.Sprintf(`grep="n":%d`, m.random.IntN(10))
	switch m.random.IntN(12) {
	case 0, 1, 2, 3, 4:
		customer := [...]string{`1`, `"1"`, `2`, `null`}[m.random.IntN(4)]
		c.Expect("use "+from, "USING "+from)
		m.do(c, "%s", testbed.PutCommand(m.random.IntN(2), 0, forever, fmt.Sprintf(`{"customer":%s,"n":%d}`, customer, m.random.IntN(25))))
	case 5, 6, 7:
		if words := m.do(c, "reserve-with-timeout 0"); words[0] == "RESERVED" {
			m.do(c, [...]string{"release %s 0 0", "release %s 1 0", "bury %s 0", "delete %s", "touch %s"}[m.random.IntN(5)], words[1])
		}
	case 8:
		m.do(c, "move-matching %s ready %s %s", from, to, grep)
	case 9:
		m.do(c, "flush-matching %s ready %s", from, grep)
	case 10:
		m.do(c, "kick-matching %s buried 2 grep=customer", from)
	case 11:
		m.do(c, "move-job %d %s", 1+m.random.IntN(1+m.replies["INSERTED"]), to)
	}
}

// wakeWorkers has a job use up its attempts with waiting workers of two nodes.
func (m *mixed) wakeWorkers(round int) {
	c := m.clients[round%3]
	var workers []*testbed.Client
	for i := range 2 {
		w := m.nodes[(round/2+i)%3].Dial()
		w.Expect("watch awaited", "WATCHING 2")
		w.Send("reserve\r\n")
		awaitStat(m.t, c, "stats-tube awaited", "current-waiting", fmt.Sprint(i+1))
		workers = append(workers, w)
	}
	body := fmt.Sprintf(`{"customer":7,"n":%d}`, 100+round)
	id := putTo(c, "awaited", body)
	for _, w := range workers {
		if line, got := w.Reply(); got != body {
			m.t.Fatalf("a waiting worker got %q and %q", line, got)
		}
		w.Expect("release "+id+" 0 0", "RELEASED")
		w.Expect("ignore awaited", "WATCHING 1")
	}
	expectStats(m.t, c, "stats-job "+id, map[string]string{"tube": "b", "reserves": "2"})
}

func (m *mixed) compare() {
	describe := func(c *testbed.Client) (lines []string) {
		for _, tube := range []string{"a", "b"} {
			lines = append(lines, tube+pick(c.Stats("describe-tube "+tube), tubeKeys))
			for _, job := range jobs(m.t, c, tube) {
				job["group"] = strings.Trim(job["group"], `"`)
				lines = append(lines, job["id"]+pick(job, jobKeys))
			}
		}
		return lines
	}
	want := describe(m.clients[0])
	for _, c := range m.clients[1:] {
		expectLines(m.t, describe(c), want)
	}
}
