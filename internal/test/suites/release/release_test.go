//go:build unix

// Package release_test holds the current build to the two promises of a release:
// a program written against it keeps working, and the data that it stored opens
// whole. The tests see only what a user sees: the program, its sockets and its files.
package release_test

import (
	"flag"
	"testing"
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
