package backlog_test

import (
	"testing"

	"beanpole/internal/test/testbed"
)

func TestADirectoryOpensWithAndWithoutTheCache(t *testing.T) {
	t.Parallel()
	q := start(t, "", "--body-cache", "0")
	q.put(300)
	q.restart("--body-cache", "64kB")
	q.expectAbsent(250)
	q.work(1, 100)
	q.fill(300)
	q.restart("--body-cache", "0")
	q.get("overview", 200, `"body_cache":null`)
	q.work(101, 300)
	q.work(q.last-299, q.last)
}

func TestADirectoryOfTheFirstReleaseOpensWithTheCache(t *testing.T) {
	t.Parallel()
	q := &queue{t: t, dir: t.TempDir(), web: "127.0.0.1:" + testbed.FreePort(t), size: 2000}
	released := testbed.StartProgram(t, testbed.FirstRelease(t), "-b", q.dir, "-s", "262144")
	q.c = released.Dial()
	q.put(300)
	released.Kill()

	q.Server = testbed.Start(t, "-b", q.dir, "-s", "262144", "--http", q.web, "--body-cache", "64kB")
	q.c = q.Dial()
	q.expectAbsent(250)
	q.work(1, 100)
	q.compact()
	q.work(101, 300)
}

func TestTheFlagIsRefusedWhereItCannotWork(t *testing.T) {
	t.Parallel()
	code, output := testbed.Run(t, "--in-memory", "-l", "127.0.0.1", "-p", "0", "--body-cache", "1MB")
	if expectTexts(t, "the refusal", output, "--body-cache needs a log"); code != 5 {
		t.Errorf("the server exited with %d", code)
	}
}

func TestTheVariableAppliesOnlyWhereTheFlagWould(t *testing.T) {
	t.Setenv("BEANPOLE_BODY_CACHE", "1MB")
	limit := func(flags ...string) float64 {
		web := "127.0.0.1:" + testbed.FreePort(t)
		testbed.Start(t, append(flags, "--http", web)...)
		return testbed.Metrics(t, web)["beanpole_body_cache_limit_bytes"]
	}
	for _, c := range []struct {
		flags []string
		want  float64
	}{
		{[]string{"-b", t.TempDir()}, 1e6},
		{[]string{"-b", t.TempDir(), "--body-cache", "2MB"}, 2e6},
		{[]string{"-b", t.TempDir(), "--body-cache", "0"}, 0},
		{[]string{"-b", t.TempDir(), "--max-memory", "2MB"}, 5e5},
		{[]string{"-b", t.TempDir(), "--in-memory"}, 0},
	} {
		if got := limit(c.flags...); got != c.want {
			t.Errorf("%q has a cache of %v bytes, want %v", c.flags, got, c.want)
		}
	}

	t.Setenv("BEANPOLE_BODY_CACHE", "lots")
	code, output := testbed.Run(t, "-l", "127.0.0.1", "-p", "0", "-b", t.TempDir())
	if expectTexts(t, "the refusal", output, `BEANPOLE_BODY_CACHE is "lots": want a size`); code != 5 {
		t.Errorf("it exited with %d", code)
	}
}
