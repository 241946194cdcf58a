package compat_test

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

// snippet returns the first block of code in a language under a heading of a page
// in docs, in which each old text is replaced with its new one.
func snippet(t *testing.T, page, heading, language string, oldNew ...string) string {
	t.Helper()
	found := regexp.MustCompile("(?s)\n#+ " + heading + "\n.*?```" + language + "\n(.*?)```").FindStringSubmatch(readText(t, "../docs/"+page))
	if found == nil {
		t.Fatalf("%s has no %s under %q", page, language, heading)
	}
	for pair := range slices.Chunk(oldNew, 2) {
		if !strings.Contains(found[1], pair[0]) {
			t.Fatalf("%s no longer has %q under %q", page, pair[0], heading)
		}
	}
	return strings.NewReplacer(oldNew...).Replace(found[1])
}

// serveRecipe starts a parallel test, and a server with a config from docs/recipes.md.
func serveRecipe(t *testing.T, heading string, oldNew ...string) service {
	t.Helper()
	t.Parallel()
	return serve(t, "--config", testbed.File(t, "recipe.toml", snippet(t, "recipes.md", heading, "toml", oldNew...)))
}

// checkSample returns the rows that check --sample prints for a job. Of two with one name, the last counts.
func (s service) checkSample(t *testing.T, config string, id int) map[string]string {
	t.Helper()
	cmd := exec.Command(testbed.Binary(t), "check", config, "--sample", "-")
	cmd.Stdin = strings.NewReader(s.body(t, strconv.Itoa(id)))
	rows := map[string]string{}
	for line := range strings.Lines(runToSuccess(t, cmd)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		rows[name] = strings.TrimSpace(value)
	}
	return rows
}

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestRecipeEndlessSync(t *testing.T) { onEachPHP(t, testEndlessSync) }

func testEndlessSync(t *testing.T, php phpStack) {
	s := serveRecipe(t, "Endless sync")
	loop := snippet(t, "recipes.md", "Endless sync", "php")
	if php.name == stablePHP.name {
		loop = snippet(t, "recipes.md", "Endless sync", "php", `new \Pheanstalk\Values\TubeName('sync')`, `'sync'`,
			`new \Pheanstalk\Values\TubeName('default')`, `'default'`)
	}
	cronRun := func(limit string) string {
		return runToSuccess(t, exec.Command(php.interpreter, "testdata/recipes/sync.php", s.addr, limit, loop))
	}
	connect := func() *testbed.Client {
		c := testbed.Dial(t, s.addr)
		c.Expect("use sync", "USING sync")
		return c
	}
	c := connect()
	for _, record := range []string{"a", "b", "gone", "c", "a", "d"} {
		c.Put(1024, 0, 60, record)
	}

	testbed.Dial(t, s.addr).Put(0, 0, 60, "not a record")

	// The first run is out of time early. A kick stands in for the backoff's end.
	expectEqual(t, cronRun("2"), "a b ")
	c.Expect("kick 100", "KICKED 2")
	s.crash()
	expectEqual(t, cronRun("100"), "gone c d a b ")
	expectEqual(t, cronRun("100"), "")
	connect().Expect("kick 100", "KICKED 4")
	expectEqual(t, cronRun("100"), "c d a b ")
}

func TestRecipeCronRobot(t *testing.T) {
	testbed.Program(t, "php")
	s := serveRecipe(t, "A cron robot without cron", "*/15 * * * *", "@every 1s")
	hold := testbed.File(t, "runs.hold", "")
	runs := strings.TrimSuffix(hold, ".hold")
	if err := os.WriteFile(runs, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	var workers []*testbed.Process
	for range 2 {
		workers = append(workers, testbed.Spawn(t, exec.Command(testbed.Binary(t),
			"work", "robot", "--server", s.addr, "--", "php", "testdata/recipes/payments.php", runs)))
	}

	// While one check runs, the other worker gets neither the next nor one that is put by hand.
	const started, ended = "start check_payments\n", "end\n"
	testbed.Eventually(t, "the first check", func() bool { return readText(t, runs) != "" })
	c := testbed.Dial(t, s.addr)
	c.Expect("use robot", "USING robot")
	c.Put(0, 0, 60, `{"type":"check_payments"}`)
	skips := func() string { return c.Stats("list-schedules")["  total-skips"] }
	for range 2 {
		before := skips()
		testbed.Eventually(t, "a run to be skipped", func() bool { return skips() != before })
	}
	s.expectStats(t, "stats-tube robot", map[string]string{"total-jobs": "2", "current-jobs-ready": "1"})
	expectEqual(t, readText(t, runs), started)

	if err := os.Remove(hold); err != nil {
		t.Fatal(err)
	}
	testbed.Eventually(t, "more checks", func() bool { return strings.Count(readText(t, runs), ended) >= 4 })
	for _, worker := range workers {
		expectEqual(t, worker.Stop(), 0)
	}
	expectEqual(t, strings.ReplaceAll(readText(t, runs), started+ended, ""), "")
}
