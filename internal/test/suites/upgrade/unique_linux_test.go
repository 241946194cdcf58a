package upgrade_test

import (
	"testing"

	"beanpole/internal/test/testbed"
)

func TestAConsoleMovesAJobAcrossAnUpgrade(t *testing.T) {
	s := start(t, "--config", testbed.File(t, "c.toml", "[[tube]]\nmatch = \"*\"\nunique = true\n"))
	console := s.Dial()
	console.Put(0, 0, 60, "a")
	console.Put(0, 600, 60, "b")
	console.Expect("peek-delayed", "FOUND 2 1")
	console.Expect("peek-ready", "FOUND 1 1")
	s.upgrade()
	for range 2 {
		if id := console.Put(0, 0, 60, "b"); id != "3" {
			t.Fatalf("the copy got the id %s, want 3", id)
		}
	}
}
