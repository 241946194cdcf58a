// Package testbed gives tests real servers, a plain client, and the outside
// programs that they need.
package testbed

import (
	"cmp"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"
)

// Patience bounds every wait. It is no measure of speed: only a test that is
// failing uses it up.
const Patience = 30 * time.Second

// Need skips the test if something from outside the project is missing, or
// fails it if BEANPOLE_TEST_ALL is set, as scripts/test does.
func Need(t testing.TB, name string, present bool) {
	t.Helper()
	switch {
	case present:
	case os.Getenv("BEANPOLE_TEST_ALL") != "":
		t.Fatalf("%s is missing", name)
	default:
		t.Skipf("%s is missing; scripts/test installs it", name)
	}
}

// Program returns the path of a program that the test needs.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	Need(t, name, err == nil)
	return path
}

// built is in Go's build cache, so nothing is left to clean up.
var built = sync.OnceValues(func() ([]byte, error) {
	cmd := exec.Command("go", "tool", "-n", "beanpole")
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr // as a release is built
	return cmd.Output()
})

// Binary returns the path of beanpole: BEANPOLE_BINARY, or else BEANPOLE_PLAIN_BINARY,
// or else a fresh build. A test that must not have the race detector clears the first.
func Binary(t testing.TB) string {
	t.Helper()
	if path := cmp.Or(os.Getenv("BEANPOLE_BINARY"), os.Getenv("BEANPOLE_PLAIN_BINARY")); path != "" {
		return path
	}
	path, err := built()
	if err != nil {
		t.Fatalf("cannot build beanpole: %v", err)
	}
	return strings.TrimSpace(string(path))
}

// Eventually waits until a condition holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
