package compat_test

import (
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

const crashRecipe = "Laravel jobs that crash"

var shortBackoff = []string{`["10s", "1m"]`, `["20ms"]`}

// triesFlag returns the --tries of a recipe's worker.
func triesFlag(t *testing.T, heading string) string {
	t.Helper()
	return regexp.MustCompile(`--tries=\d+`).FindString(snippet(t, "recipes.md", heading, "sh"))
}

func (a *laravelApp) countFailedJobs() string {
	a.t.Helper()
	return a.eval(`echo app("db")->table("failed_jobs")->count();`)
}

// failJob works the only job, a, until Laravel gives up on it. Each of its tries takes the step.
func failJob(t *testing.T, s service, app *laravelApp, step string) {
	t.Helper()
	tries := triesFlag(t, crashRecipe)
	if step == "crash" {
		for range 3 {
			expectEqual(t, app.startWorker(tries).Wait(), -1)
			s.awaitStat(t, "stats", "current-jobs-reserved", "0") // or the restart, not the worker, would end the reservation
			s.crash()
		}
	}
	worker := app.startWorker(tries)
	app.awaitRecord("a failed")
	expectEqual(t, worker.Stop(), 0)
	expectEqual(t, app.countFailedJobs(), "1")
	s.expectEmpty(t)
}

func TestRecipeLaravelFailsAJobAndEndsItsBatch(t *testing.T) {
	t.Parallel()
	for _, step := range []string{"throw", "crash"} {
		t.Run(step, func(t *testing.T) {
			onEachLaravel(t, crashRecipe, shortBackoff, func(t *testing.T, s service, app *laravelApp) {
				app.eval(fmt.Sprintf(`\Illuminate\Support\Facades\Bus::batch([new BatchedJob("a", %q)])->finally(new BatchCallback())->dispatch();`,
					strings.Repeat(step+",", 9)))
				failJob(t, s, app, step)
				app.expectRecord("a#1", "a#2", "a#3", "batch ended", "a failed")
			})
		})
	}
}

func TestRecipeLaravelFailsAJobAndFreesItsLock(t *testing.T) {
	t.Parallel()
	for _, step := range []string{"throw", "crash"} {
		t.Run(step, func(t *testing.T) {
			onEachPHP(t, func(t *testing.T, php phpStack) {
				s := serveRecipe(t, crashRecipe, shortBackoff...)
				app := php.newLaravelApp(t, s.addr)
				dispatchTwice := strings.Repeat(fmt.Sprintf(`dispatch(new UniqueJob("a", %q));`, strings.Repeat(step+",", 9)), 2)
				app.eval(dispatchTwice)
				failJob(t, s, app, step)
				app.expectRecord("a#1", "a#2", "a#3", "a failed")
				app.eval(dispatchTwice)
				s.expectStats(t, "stats", map[string]string{"current-jobs-ready": "1"})
			})
		})
	}
}

func TestRecipeLaravelWorksOnDuringTheBackoff(t *testing.T) {
	s := serveRecipe(t, crashRecipe, `["10s", "1m"]`, `["1h"]`)
	app, tries := newLaravelApp(t, s.addr), triesFlag(t, crashRecipe)
	app.push("fatal:crash,crash", "a", "b")
	expectEqual(t, app.startWorker(tries).Wait(), -1)
	app.work(tries)
	app.expectRecord("fatal#1", "a#1", "b#1")
	s.expectStats(t, "stats-job 1", map[string]string{"tube": "default", "state": "delayed"})
}

// The middleware releases without a delay here, and clearing the cache ends its limit.
func TestRecipeLaravelRunsAJobThatMiddlewareHeldBack(t *testing.T) {
	t.Parallel()
	tries := triesFlag(t, crashRecipe)
	for middleware, arguments := range map[string]string{"RateLimited": `"api"`, "ThrottlesExceptions": "1, 600"} {
		t.Run(middleware, func(t *testing.T) {
			onEachLaravel(t, crashRecipe, shortBackoff, func(t *testing.T, s service, app *laravelApp) {
				app.env = append(app.env, `APP_BOOT=class PatientJob extends App\ScriptedJob {`+snippet(t, "recipes.md", crashRecipe, "php")+`}
					class Limiter extends Illuminate\Queue\Middleware\`+middleware+` { function getTimeUntilNextRetry($key) { return 0; } }
					app(Illuminate\Cache\RateLimiter::class)->for("api", fn () => Illuminate\Cache\RateLimiting\Limit::perHour(1));`)
				app.eval(`dispatch((new \PatientJob("a", "throw"))->through([new \Limiter(` + arguments + `)]));`)
				worker, c := app.startWorker(tries), testbed.Dial(t, s.addr)
				releases := func() int {
					n, _ := strconv.Atoi(c.Stats("stats")["cmd-release"])
					return n
				}
				testbed.Eventually(t, "more releases than tries", func() bool { return releases() > 5 })
				expectEqual(t, worker.Stop(), 0)
				app.expectRecord("a#1")

				lastTry := "a#" + strconv.Itoa(releases()+1)
				app.eval(`app("cache")->flush();`)
				app.startWorker(tries)
				s.awaitStat(t, "stats", "cmd-delete", "1")
				app.expectRecord("a#1", lastTry)
			})
		})
	}
}

func TestRecipeFlushWarnsOfWhatLaravelShows(t *testing.T) {
	onEachLaravel(t, crashRecipe, nil, func(t *testing.T, s service, app *laravelApp) {
		app.eval(`class TimedJob extends ScriptedJob implements \Illuminate\Contracts\Queue\ShouldBeUnique { public $uniqueFor = 60; }
			\Illuminate\Support\Facades\Bus::batch([new BatchedJob("a")])->dispatch();
			dispatch(new BatchedJob("in no batch"));
			dispatch(new TimedJob("b"));
			dispatch(new UniqueJob("c"));`)
		locks := 2
		if app.php == stablePHP.interpreter {
			locks = 1
		}
		output, err := exec.Command(testbed.Binary(t), "flush", "default", "--dry-run", "--server", s.addr).CombinedOutput()
		want := fmt.Sprintf(`batch.*\(1 of the 4 jobs inspected\)\n.*ShouldBeUnique.*\(%d of the 4 jobs inspected\)`, locks)
		if err != nil || !regexp.MustCompile(want).Match(output) {
			t.Errorf("flush said %s (%v), want %s", output, err, want)
		}

		// The warning is true.
		testbed.Dial(t, s.addr).Expect("flush-tube default", "FLUSHED 4")
		expectEqual(t, app.eval(`dispatch(new UniqueJob("c")); echo app("db")->table("job_batches")->value("pending_jobs");`), "1")
		s.expectEmpty(t)
	})
}
