package compat_test

import (
	"os/exec"
	"testing"
)

// serveMessenger serves the recipe with room for two jobs. It returns a function
// that runs steps of testdata/recipes/messenger.php in a new process.
func serveMessenger(t *testing.T, php phpStack) (service, func(steps ...string) string) {
	t.Helper()
	s := serveRecipe(t, "Symfony Messenger in a tube with a limit", "100000", "2", `"10.0.1.0/24"`, `"127.0.0.1"`)
	return s, func(steps ...string) string {
		return runToSuccess(t, exec.Command(php.interpreter, append([]string{"testdata/recipes/messenger.php", s.addr}, steps...)...))
	}
}

func TestRecipeSymfonyRetriesInAFullTube(t *testing.T) {
	onEachPHP(t, func(t *testing.T, php phpStack) {
		s, run := serveMessenger(t, php)
		expectEqual(t, run("flaky:1", "broken:3", "third"), "(refused) ")
		expectEqual(t, run("5"), "flaky broken flaky broken broken")
		s.expectStats(t, "stats", map[string]string{"current-jobs-ready": "1", "current-jobs-delayed": "0"})
		s.expectStats(t, "stats-tube failed", map[string]string{"current-jobs-ready": "1"})
	})
}

func TestRecipeSymfonyHandlerThatDispatchesToItsFullTube(t *testing.T) {
	onEachPHP(t, func(t *testing.T, php phpStack) {
		s, run := serveMessenger(t, php)
		run("parent:0:2", "next")
		for range 3 {
			expectEqual(t, run("1"), "(refused) ")
			s.awaitStat(t, "stats", "current-jobs-reserved", "0")
		}
		expectEqual(t, run("2"), "next follow-up")
	})
}
