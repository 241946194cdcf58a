package metrics

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"beanpole/internal/cluster"
	"beanpole/internal/cluster/replica"
	"beanpole/internal/config"
	"beanpole/internal/engine"
	"beanpole/internal/server"
	"beanpole/internal/storage/bodies"
	"beanpole/internal/storage/journal"
	"beanpole/internal/sys/certs"
	"beanpole/internal/test/testbed"
	"beanpole/tube"
)

// A state is a source whose counters the test sets.
type state struct {
	overview server.Overview
	tubes    []server.Tube
}

func (s *state) Overview(context.Context) (*server.Overview, error) { return &s.overview, nil }

func (s *state) Tubes(_ context.Context, visit func(*server.Tube)) error {
	for _, t := range s.tubes {
		visit(&t)
	}
	return nil
}

func holding(name string, ready int) server.Tube {
	t := server.Tube{Name: name}
	t.Jobs.ByState[tube.Ready] = ready
	return t
}

func crowd(tubes, ready int) *state {
	s := &state{}
	for i := range tubes {
		s.tubes = append(s.tubes, holding(fmt.Sprint("t", i), ready))
	}
	return s
}

// everything has every metric that there is.
func everything(t *testing.T) *state {
	t.Helper()
	rules, err := config.Load("testdata/rules.toml", 100)
	if err != nil {
		t.Fatal(err)
	}
	mail := holding("a/../b;$(c)", 3)
	mail.Policy, mail.Gate, mail.Waited = &rules.Policies[0], tube.AtRate, 90*tube.Second
	mail.Oldest, mail.Expired, mail.Groups, mail.KeylessJobs, mail.Keyless = 95*tube.Second, 4, 2, 1, 6
	mail.Bytes = 700
	cache := bodies.Stats{Limit: 100, Bytes: 50, Absent: 3, Damaged: 1, Hits: 8, Misses: 2, Reads: 9, ReadBytes: 900, FoundDamaged: 4}
	yearly := engine.Schedule{Schedule: rules.Schedules[0], Next: epoch}
	return &state{
		server.Overview{
			MaxMemory: 1 << 20, Refusals: map[string]uint64{"memory": 2}, Commands: map[string]uint64{"put": 3},
			Log: &journal.Stats{Bytes: 4096}, Bodies: &cache,
			DiskFree: new(int64(5000)), Schedules: []engine.Schedule{yearly},
			Node: &replica.Status{Status: cluster.Status{Name: "a", Role: "follower", Term: 7, Leader: 2, Lag: 5}, RulesDiffer: true},
		},
		[]server.Tube{mail, holding("..", 0)},
	}
}

func scrapeOf(t *testing.T, e *Exporter, s *state) string {
	t.Helper()
	e.SetFiles(Files{LastGood: epoch, Certificates: map[string][]certs.Expiry{"nodes": {{Role: "own", Subject: `CN=a\"b`, Serial: "1f", At: epoch}}}})
	w := httptest.NewRecorder()
	if err := e.Serve(w, httptest.NewRequest(http.MethodGet, "/metrics", nil), s); err != nil || w.Code != http.StatusOK {
		t.Fatalf("got %v, %d %s", err, w.Code, w.Body)
	}
	return w.Body.String()
}

func wantLines(t *testing.T, text string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if !strings.Contains(text, "\nbeanpole_"+line+"\n") {
			t.Errorf("there is no line beanpole_%s", line)
		}
	}
}

func promtool(t *testing.T, input string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testbed.Program(t, "promtool"), args...)
	cmd.Stdin = strings.NewReader(input)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("promtool %s: %v\n%s", args, err, out)
	}
}

func TestValues(t *testing.T) {
	wantLines(t, scrapeOf(t, NewExporter(), everything(t)),
		`tube_jobs{state="ready",tube="a/../b;$(c)"} 3`,
		`tube_held_back{reason="rate",tube="a/../b;$(c)"} 1`,
		`tube_held_back{reason="paused",tube=".."} 0`,
		`tube_next_job_wait_seconds{tube="a/../b;$(c)"} 90`,
		`tube_oldest_job_wait_seconds{tube="a/../b;$(c)"} 95`, `tube_expired_total{tube="a/../b;$(c)"} 4`,
		`tube_groups{tube="a/../b;$(c)"} 2`, `tube_held_back{reason="groups",tube="a/../b;$(c)"} 0`,
		`tube_keyless_jobs{tube="a/../b;$(c)"} 1`, `tube_keyless_puts_total{tube="a/../b;$(c)"} 6`,
		`tube_policy_info{backoff="",concurrency="",dead_letter="failed",expire_after="",expire_to="",`+
			`group_by="",group_concurrency="",group_max_jobs="",group_rate="",hold_for="",keep_finished="1h",match="a*",max_attempts="5",`+
			`max_bytes="",max_jobs="",named_groups="",ordered="",rate="100/1m",release_to_back="",tube="a/../b;$(c)",unique="",unique_by=""} 1`,
		`schedule_info{cron="@yearly",schedule="a \"b\" \\",timezone="UTC",tube="robot"} 1`,
		`refusals_total{cause="memory"} 2`, `memory_limit_bytes 1.048576e+06`, `log_bytes 4096`,
		`tube_bytes{tube="a/../b;$(c)"} 700`, `disk_free_bytes 5000`, `damaged_jobs 1`,
		`body_cache_limit_bytes 100`, `body_cache_bytes 50`, `body_cache_absent_jobs 3`, `body_cache_hits_total 8`,
		`body_cache_misses_total 2`, `body_reads_total 9`, `body_read_bytes_total 900`, `body_read_failures_total 4`,
		`cluster_role{role="follower"} 1`, `cluster_role{role="leader"} 0`, `cluster_term 7`, `cluster_lag_entries 5`,
		`cluster_has_leader 1`, `cluster_ready 0`, `cluster_rules_differ 1`,
	)
}

func TestPromtoolAcceptsTheMetrics(t *testing.T) {
	promtool(t, scrapeOf(t, NewExporter(), everything(t)), "check", "metrics")
}

func TestAlertsFire(t *testing.T) {
	promtool(t, "", "check", "rules", "--lint-fatal", "../../../packaging/alerts.yml")
	promtool(t, "", "test", "rules", "testdata/alerts.yml")
}

func TestDocsAndAlertsNameTheRealMetrics(t *testing.T) {
	exported := map[string]bool{}
	for _, m := range regexp.MustCompile(`# TYPE (beanpole_\w+)`).FindAllStringSubmatch(scrapeOf(t, NewExporter(), everything(t)), -1) {
		exported[m[1]] = true
	}
	read := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	docs := read("../../../docs/metrics.md")
	for name := range exported {
		if !strings.Contains(docs, "`"+name+"`") {
			t.Errorf("docs/metrics.md lacks %s", name)
		}
	}
	for _, m := range regexp.MustCompile(`(beanpole_\w+?)(_sum|_count|_bucket)?\b`).FindAllStringSubmatch(docs+read("../../../packaging/alerts.yml"), -1) {
		if !exported[m[1]] {
			t.Errorf("there is no metric %s", m[0])
		}
	}
}

func TestSeriesAreBounded(t *testing.T) {
	series := func(text string) int { return strings.Count(text, "\nbeanpole_") }
	s := crowd(100_000, 1)
	s.tubes[77_777] = holding("deep", 50)
	s.tubes[99_999].Waited = 3600 * tube.Second
	text := scrapeOf(t, NewExporter(), s)
	if got, want := series(text), series(scrapeOf(t, NewExporter(), crowd(exportedTubes, 1))); got != want {
		t.Errorf("there are %d series, want %d", got, want)
	}
	wantLines(t, text, `tubes_omitted 99500`, `tube_jobs{state="ready",tube="deep"} 50`, `next_job_wait_seconds 3600`)
}

func TestATubeKeepsItsSeriesUntilAnotherHasOverTwiceItsJobs(t *testing.T) {
	e, s := NewExporter(), crowd(exportedTubes, 10)
	scrapeOf(t, e, s)
	s.tubes = append(s.tubes, holding("near", 20), holding("far", 21))
	if text := scrapeOf(t, e, s); strings.Contains(text, `"near"`) || !strings.Contains(text, `"far"`) {
		t.Error("want series for the tube with 21 jobs, and none for that with 20")
	}
}

func TestATubeSeenTwiceIsExportedOnce(t *testing.T) {
	text := scrapeOf(t, NewExporter(), &state{tubes: []server.Tube{holding("a", 1), holding("a", 1)}})
	wantLines(t, text, `tube_jobs{state="ready",tube="a"} 1`)
}
