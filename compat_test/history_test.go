package compat_test

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"beanpole/internal/cli/client"
	"beanpole/internal/test/testbed"
)

func TestLaravelsFailedJobIsFinishedAndCanBePutAgain(t *testing.T) {
	if *through != "" {
		t.Skip("this is about Laravel, which cannot tell a cluster from a single server")
	}
	s := serve(t, "--config", testbed.File(t, "c.toml", "[[tube]]\nmatch = '*'\nkeep_finished = '1h'"))
	beanpole := func(args ...string) string {
		return runToSuccess(t, exec.Command(testbed.Binary(t), append(args, "--json", "--server", s.addr)...))
	}
	app := newLaravelApp(t, s.addr)
	app.push("a:throw,throw")
	app.work("--tries=2")
	app.expectRecord("a#1", "a#2", "a failed")

	var events []client.Event
	if err := json.Unmarshal([]byte(beanpole("history", "1")), &events); err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, event := range events {
		names = append(names, event.Event)
	}
	expectEqual(t, strings.Join(names, " "), "put reserve release reserve delete")
	if classes := beanpole("classes", "default"); !strings.Contains(classes, `ScriptedJob"`) || !strings.Contains(classes, `"finished":1,"failed":0,"retried":1,`) {
		t.Errorf("the classes are %s", classes)
	}

	beanpole("put-again", "1")
	app.work("--tries=3")
	app.expectRecord("a#1", "a#2", "a failed", "a#1", "a#2", "a#3")
}
