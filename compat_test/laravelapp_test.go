package compat_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

// A laravelApp is an installation of the application in testdata/laravel. An
// error from its queue driver fails the test.
type laravelApp struct {
	t       *testing.T
	php     string
	storage string
	env     []string
}

// newLaravelApp points the application at HOST:PORT, whatever serves there.
// Its settings are listed in testdata/laravel/artisan.
func newLaravelApp(t *testing.T, addr string, settings ...string) *laravelApp {
	t.Helper()
	return stablePHP.newLaravelApp(t, addr, settings...)
}

func (p phpStack) newLaravelApp(t *testing.T, addr string, settings ...string) *laravelApp {
	t.Helper()
	p.need(t)
	app := &laravelApp{t: t, php: p.interpreter, storage: t.TempDir()}
	app.env = append([]string{"QUEUE_ADDRESS=" + addr, "APP_STORAGE=" + app.storage}, settings...)
	for _, name := range []string{"record", "database.sqlite"} {
		if err := os.WriteFile(filepath.Join(app.storage, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return app
}

func (a *laravelApp) command(args ...string) *exec.Cmd {
	cmd := exec.Command(a.php, append([]string{"testdata/laravel/artisan"}, args...)...)
	cmd.Env = append(os.Environ(), a.env...)
	return cmd
}

// artisan runs a command to its end, and returns its output.
func (a *laravelApp) artisan(args ...string) string {
	a.t.Helper()
	return strings.TrimSpace(runToSuccess(a.t, a.command(args...)))
}

// eval runs PHP statements in the application's namespace, and returns their output.
func (a *laravelApp) eval(code string) string {
	a.t.Helper()
	return a.artisan("eval", code)
}

// push takes jobs as NAME or NAME:STEP,STEP, one step an attempt, and the flags
// --queue, --delay and --bulk. ScriptedJob.php lists the steps.
func (a *laravelApp) push(args ...string) {
	a.t.Helper()
	a.artisan(append([]string{"push"}, args...)...)
}

// startWorker runs queue:work in the background.
func (a *laravelApp) startWorker(flags ...string) *testbed.Process {
	a.t.Helper()
	worker := testbed.Spawn(a.t, a.command(append([]string{"queue:work", "--sleep=0.02"}, flags...)...))
	a.t.Cleanup(func() {
		if worker.Exited() && worker.Wait() > 0 {
			a.t.Errorf("queue:work exited with %d", worker.Wait())
		}
	})
	return worker
}

// work runs queue:work until no job is ready.
func (a *laravelApp) work(flags ...string) {
	a.t.Helper()
	expectSuccess(a.t, a.startWorker(append([]string{"--stop-when-empty"}, flags...)...))
}

// record returns what jobs have done so far: "NAME#ATTEMPT" or "NAME failed".
func (a *laravelApp) record() []string {
	a.t.Helper()
	text, err := os.ReadFile(filepath.Join(a.storage, "record"))
	if err != nil {
		a.t.Fatal(err)
	}
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

// expectRecord requires the whole record.
func (a *laravelApp) expectRecord(want ...string) {
	a.t.Helper()
	if got := a.record(); !slices.Equal(got, want) {
		a.t.Fatalf("the jobs recorded %q, want %q", got, want)
	}
}

// awaitRecord waits until the record holds the event.
func (a *laravelApp) awaitRecord(event string) {
	a.t.Helper()
	testbed.Eventually(a.t, "a job to record "+event, func() bool { return slices.Contains(a.record(), event) })
}
