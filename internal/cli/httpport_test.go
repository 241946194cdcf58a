package cli_test

import (
	"os/exec"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestAnHTTPPortIsNamedAsSuch(t *testing.T) {
	t.Parallel()
	web := "127.0.0.1:" + testbed.FreePort(t)
	s := testbed.Start(t, "--http", web)
	for _, line := range []string{
		"tubes --server WEB", "stats --server WEB", "bench --server WEB", "work t --server WEB -- true",
		"import --from WEB --server QUEUE", "import --from QUEUE --server WEB",
	} {
		args := strings.Fields(strings.NewReplacer("WEB", web, "QUEUE", s.Addr).Replace(line))
		p := testbed.Spawn(t, exec.Command(testbed.Binary(t), args...))
		p.AwaitLog(web + " serves HTTP, not the queue")
		p.Kill()
	}
}
