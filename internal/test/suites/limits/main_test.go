package limits_test

import (
	"flag"
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	// That binary may have the race detector, which multiplies memory and never returns it.
	// The plain build also has the real timeouts.
	_ = os.Unsetenv("BEANPOLE_BINARY")
	// The longest tests only wait, so they should not take turns.
	_ = flag.Set("test.parallel", "16")
	m.Run()
}
