package packaging

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"beanpole/internal/config/options"
)

func TestGraceEndsBeforeTheSupervisorKills(t *testing.T) {
	const dockersTimeout = 10
	for _, file := range []string{"beanpole.service", "compose.yaml", "../Dockerfile"} {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		seconds := func(pattern string) (n int) {
			if match := regexp.MustCompile(pattern).FindSubmatch(text); match != nil {
				n, _ = strconv.Atoi(string(match[1]))
			}
			return n
		}
		grace := seconds(`BEANPOLE_SHUTDOWN_GRACE(?:=|: )(\d+)s`)
		timeout := cmp.Or(seconds(`(?:TimeoutStopSec=|stop_grace_period: )(\d+)`), dockersTimeout)
		if grace == 0 || grace >= timeout {
			t.Errorf("%s has a grace of %d seconds, and a timeout of %d", file, grace, timeout)
		}
	}
}

func TestTheServiceLeavesANodeItsDefaultGrace(t *testing.T) {
	o := options.Defaults()
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	o.Register(flags)
	if err := errors.Join(flags.Parse([]string{"-b", t.TempDir(), "--node", "a", "--peers", "a=127.0.0.1:11401"}), o.Complete(flags, "beanpole")); err != nil {
		t.Fatal(err)
	}
	unit, err := os.ReadFile("beanpole.service")
	if want := fmt.Sprintf("BEANPOLE_SHUTDOWN_GRACE=%.0fs", o.ShutdownGrace.Seconds()); err != nil || !strings.Contains(string(unit), want) {
		t.Errorf("the unit lacks %s (%v)", want, err)
	}
}
