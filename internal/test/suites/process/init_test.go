package process_test

import (
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"testing"

	"beanpole/internal/test/testbed"
)

// What a package builds as it starts costs every server and every command, used or not.
func TestNoPackageStartsWithLargeTables(t *testing.T) {
	t.Setenv("BEANPOLE_BINARY", "") // it may have the race detector, which makes pools allocate
	cmd := exec.CommandContext(t.Context(), testbed.Binary(t), "-v")
	cmd.Env = append(os.Environ(), "GODEBUG=inittrace=1")
	trace, err := cmd.CombinedOutput()
	packages := regexp.MustCompile(`init (\S+) .* (\d+) bytes`).FindAllStringSubmatch(string(trace), -1)
	if err != nil || len(packages) == 0 {
		t.Fatalf("%v: %s", err, trace)
	}
	for _, p := range packages {
		if size, _ := strconv.Atoi(p[2]); size > 512<<10 {
			t.Errorf("%s allocates %d bytes", p[1], size)
		}
	}
}
