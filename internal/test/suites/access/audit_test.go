//go:build unix

package access_test

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"beanpole/internal/test/testbed"
)

var (
	auditLine = regexp.MustCompile(`(?m) INF audit (.*)$`)
	peerPort  = regexp.MustCompile(`(peer=127.0.0.1):\d+`)
)

// wantAudit waits for as many lines as it is given, and compares their fields without ports.
func wantAudit(t *testing.T, p *testbed.Process, want ...string) {
	t.Helper()
	var got []string
	testbed.Eventually(t, "the audit's lines", func() bool {
		got = nil
		for _, match := range auditLine.FindAllStringSubmatch(p.Log(), -1) {
			got = append(got, peerPort.ReplaceAllString(match[1], "$1"))
		}
		return len(got) >= len(want)
	})
	if !slices.Equal(got, want) {
		t.Fatalf("the audit has\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestTheAuditSaysWhoDidWhat(t *testing.T) {
	t.Parallel()
	const oddName = "ops\nINF audit \x1b[0m"
	s := start(t, root+rule(`network = "127.0.0.1"`, "*", "administer"))
	worker := s.as("root")
	worker.Expect("use mail", "USING mail")
	for range 4 {
		worker.Put(0, 0, 60, "private")
	}
	worker.Send("reserve-job 1\r\ndelete 1\r\nreserve-job 2\r\nbury 2 0\r\n")
	for range 4 {
		worker.Reply()
	}

	worker.Expect("kick 5", "KICKED 1")
	s.Dial().Expect("delete 2", "DELETED")
	s.as(oddName).Expect("flush-matching mail grep=private", "FLUSHED 2")
	want := []string{
		`certificate=["root"] command=kick count=1 peer=127.0.0.1 tube=mail`,
		`command=delete count=1 job=2 peer=127.0.0.1 tube=mail`,
		`certificate=["ops\nINF audit \u001b[0m"] command=flush-matching count=2 filters=["grep"] peer=127.0.0.1 tube=mail`,
	}
	// This is more than any limit on the log's rate lets through.
	for range 150 {
		worker.Expect("pause-tube mail 0", "PAUSED")
		want = append(want, `certificate=["root"] command=pause-tube count=0 peer=127.0.0.1 seconds=0 tube=mail`)
	}
	s.Signal(syscall.SIGUSR1)
	wantAudit(t, s.Process, append(want, "command=drain count=0 on=true signal=SIGUSR1")...)
}

func fetch(t *testing.T, method, url, token string) (status int, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func TestReloadsReplaceTokensAndShowInTheAuditAndTheMetrics(t *testing.T) {
	t.Parallel()
	const old, renewed = "secret-of-last-year", "secret-of-this-year"
	site, file := freeAddress(t), testbed.File(t, "tokens", "ci read-write "+old)
	s := start(t, root, "--http", site, "--http-token-file", file, "-VV")
	wantMetric := func(token, line string) {
		t.Helper()
		if _, body := fetch(t, "GET", "http://"+site+"/metrics", token); !strings.Contains(body, "\nbeanpole_"+line+"\n") {
			t.Errorf("the metrics lack %s:\n%s", line, body)
		}
	}
	ca := s.authority.Pair.Leaf
	wantMetric(old, fmt.Sprintf(`certificate_expiry_timestamp_seconds{port="clients",role="authority",serial="%x",subject="%s"} %s`,
		ca.SerialNumber, ca.Subject, strconv.FormatFloat(float64(ca.NotAfter.Unix()), 'g', -1, 64)))
	wantMetric(old, "last_reload_successful 1")

	write(t, file, "ci "+renewed)
	reload(t, s.Process, "command=reload")
	wantMetric(old, "last_reload_successful 0")

	write(t, file, "ci read-write "+renewed)
	reload(t, s.Process, "command=reload")
	wantMetric(renewed, "last_reload_successful 1")
	for token, want := range map[string]int{old: 401, renewed: 200} {
		if status, body := fetch(t, "POST", "http://"+site+"/api/v1/jobs?tube=a", token); status != want {
			t.Errorf("%s got %d %s", token, status, body)
		}
	}
	wantAudit(t, s.Process, `command=reload count=0 failed=["token file"] signal=SIGHUP`, "command=reload count=0 signal=SIGHUP",
		"command=put count=1 job=1 peer=127.0.0.1 token=ci tube=a via=http")
	if strings.Contains(s.Log(), "secret-of") {
		t.Error("the log has a secret")
	}
}

func TestAnObserverCanUseTheCommandLine(t *testing.T) {
	t.Parallel()
	s := start(t, root+rule(`network = "127.0.0.1"`, "*", "observe")+"[[tube]]\nmatch = 'default'\nkeep_finished = '1h'\n")
	s.as("root").Put(0, 0, 60, "hello")
	for command, want := range map[string]string{
		"dump": "hello", "jobs default": "hello", "peek 1": "hello", "peek --tube default": "hello",
		"tubes": "default", "connections": "producer", "stats": "1",
		"history 1": "root (", "jobs default --grep ell": "hello",
	} {
		if code, output := testbed.Run(t, append(strings.Fields(command), "--server", s.Addr)...); code != 0 || !strings.Contains(output, want) {
			t.Errorf("%s exited %d with %q", command, code, output)
		}
	}
	if code, output := testbed.Run(t, "delete", "1", "--server", s.Addr); code == 0 {
		t.Errorf("delete succeeded with %q", output)
	}
	wantAudit(t, s.Process)
}
