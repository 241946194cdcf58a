package packaging

import (
	"cmp"
	"os"
	"regexp"
	"strconv"
	"testing"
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
