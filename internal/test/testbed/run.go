package testbed

import (
	"os/exec"
	"testing"
)

// Run runs beanpole to its end, and returns its exit code and both its outputs.
func Run(t testing.TB, args ...string) (code int, output string) {
	t.Helper()
	p := Spawn(t, exec.Command(Binary(t), args...))
	code = p.Wait()
	return code, p.Log()
}
