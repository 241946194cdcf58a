package testbed

import (
	"strconv"
	"strings"
	"testing"
)

// Check ends the test if there is an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Number ends the test if a text is not a whole number.
func Number(t testing.TB, text string) int {
	t.Helper()
	n, err := strconv.Atoi(text)
	Check(t, err)
	return n
}

// ExpectRun requires beanpole to end with an exit code, and a text in its output.
func ExpectRun(t testing.TB, wantCode int, want string, args ...string) {
	t.Helper()
	if code, output := Run(t, args...); code != wantCode || !strings.Contains(output, want) {
		t.Fatalf("%v exited %d, with %q; want %d and %q", args, code, output, wantCode, want)
	}
}

// AwaitStat waits until a key of the server's stats has a value.
func AwaitStat(t testing.TB, c *Client, key, want string) {
	t.Helper()
	Eventually(t, "stats to have "+key+": "+want, func() bool { return c.Stats("stats")[key] == want })
}
