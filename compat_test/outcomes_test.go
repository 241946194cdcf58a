package compat_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"beanpole/internal/cli/client"
	"beanpole/internal/test/testbed"
)

// story returns a job's story, and a line for each put and each end in it.
func (s service) story(t *testing.T, key string) (events []client.Event, lines string) {
	t.Helper()
	text := runToSuccess(t, exec.Command(testbed.Binary(t), "history", key, "--json", "--server", s.addr))
	if err := json.Unmarshal([]byte(text), &events); err != nil {
		t.Fatal(err)
	}
	for _, e := range events {
		switch e.Event {
		case "put":
			lines += fmt.Sprintf("%d put in %s from %d\n", e.Job, e.Tube, e.From)
		case "delete":
			lines += strings.TrimSpace(fmt.Sprintln(e.Job, e.Outcome, e.Reason)) + "\n"
		}
	}
	return events, lines
}

func TestSymfonysCopiesTellWhyAnAttemptFailed(t *testing.T) {
	onEachPHP(t, func(t *testing.T, php phpStack) {
		s := serve(t)
		runToSuccess(t, exec.Command(php.interpreter, "testdata/symfony/outcomes.php", s.addr))

		for _, key := range []string{"1", "4"} {
			events, lines := s.story(t, key)
			expectEqual(t, lines, `1 put in async from 0
2 put in async from 1
1 retried RuntimeException: doomed failed
3 put in async from 2
2 retried RuntimeException: doomed failed
4 put in failed from 3
3 failed RuntimeException: doomed failed
`)
			trace := events[len(events)-1].Trace
			if !strings.HasPrefix(trace, "Sent to the failure transport. Retries: 2.\nat ") || !strings.Contains(trace, "Messenger->handle(") {
				t.Errorf("the trace is %q", trace)
			}
		}
		// Job 6, which the handler has dispatched, is no copy. Nobody says that job 7 has succeeded.
		_, lines := s.story(t, "5")
		expectEqual(t, lines, "5 put in async from 0\n7 put in async from 5\n5 retried RuntimeException: flaky\uFFFD failed\n7 deleted\n")
		s.expectStats(t, "describe-tube async", map[string]string{"total-failed": "1", "total-retried": "3"})
	})
}

func TestLaravelsRetryOfAFailedJobIsTheSameStory(t *testing.T) {
	t.Parallel()
	s := serve(t)
	expectOneStory(t, s, newLaravelApp(t, s.addr), "deleted")
}

// expectOneStory has a job fail with an outcome, and queue:retry put it again.
func expectOneStory(t *testing.T, s service, app *laravelApp, outcome string) {
	t.Helper()
	app.push("a:throw", "b")
	app.work("--tries=1")
	uuid := app.eval(`echo json_decode(app('queue.failer')->all()[0]->payload)->uuid;`)
	app.artisan("queue:retry", "all")
	for _, key := range []string{uuid, "1", "3"} {
		_, lines := s.story(t, key)
		expectEqual(t, lines, "1 put in default from 0\n1 "+outcome+"\n3 put in default from 0\n")
	}
}
