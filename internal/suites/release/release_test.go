//go:build unix

// Package release_test holds the current build to the two promises of a release:
// a program written against it keeps working, and the data that it stored opens
// whole. The tests see only what a user sees: the program, its sockets and its files.
package release_test

import (
	"flag"
	"testing"

	"beanpole/internal/testbed"
)

// forever is a number of seconds, over a century, that no test outlasts.
const forever = 4_000_000_000

// TestMain runs more tests at once than there may be cores, since they mostly wait.
func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expectStats requires some of a command's keys to have certain values.
func expectStats(t *testing.T, c *testbed.Client, command string, want map[string]string) {
	t.Helper()
	got := c.Stats(command)
	for key, value := range want {
		if got[key] != value {
			t.Fatalf("%s has %s: %s, want %s", command, key, got[key], value)
		}
	}
}

func awaitStat(t *testing.T, c *testbed.Client, command, key, want string) {
	t.Helper()
	testbed.Eventually(t, command+" to have "+key+": "+want, func() bool { return c.Stats(command)[key] == want })
}
