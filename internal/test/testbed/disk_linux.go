package testbed

import (
	"fmt"
	"os/exec"
	"strconv"
	"testing"
)

// SmallDisk returns a directory on a tmpfs of the given size. It is mounted in the
// namespace of a process of its own, so it needs no root and goes with the test.
func SmallDisk(t testing.TB, size int) string {
	t.Helper()
	dir := t.TempDir()
	holder := Spawn(t, exec.Command(Program(t, "unshare"), "-rm", "sh", "-c",
		`mount -t tmpfs -o size="$1" tmpfs "$0" && echo ready && exec sleep 600`, dir, strconv.Itoa(size)))
	Eventually(t, "the mount", func() bool { return holder.Exited() || holder.Log() == "ready\n" })
	if holder.Exited() {
		t.Skipf("a tmpfs cannot be mounted here: %s", holder.Log())
	}
	return fmt.Sprintf("/proc/%d/root%s", holder.Pid(), dir)
}
