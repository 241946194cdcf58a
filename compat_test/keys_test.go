package compat_test

import (
	"os/exec"
	"testing"

	"beanpole/internal/payload"
	"beanpole/internal/test/testbed"
)

func serveUniqueBy(t *testing.T, paths string) service {
	t.Helper()
	t.Parallel()
	return serve(t, "--config", testbed.File(t, "keys.toml", "[[tube]]\nmatch = '*'\nunique_by = "+paths))
}

func (s service) body(t *testing.T, id string) string {
	t.Helper()
	return runToSuccess(t, exec.Command(testbed.Binary(t), "peek", id, "--body", "--server", s.addr))
}

func expectAtPaths(t *testing.T, body string, want map[string]string) {
	t.Helper()
	for path, value := range want {
		if got, err := payload.Try([]byte(body), path); got != value {
			t.Errorf("%s is %s (%v), want %s, in %s", path, got, err, value, body)
		}
	}
}

func TestKeysOfLaravelJobs(t *testing.T) {
	onEachPHP(t, func(t *testing.T, php phpStack) {
		s := serveUniqueBy(t, `["data.commandName", "data.command.tenantId", "data.command.customer"]`)
		php.newLaravelApp(t, s.addr).eval(`require "testdata/keys/Import.php";
			$next = new Import("next.csv", 1, [], Customer::withId(1));
			Queue::push((new Import("Zoë.csv", 42, ["mode" => "full"], Customer::withId(7)))->chain([$next]));
			Queue::push(new Import("first.csv", 42, [], Customer::withId(7)));
			Queue::push(new Import("same.csv", 42, [], Customer::withId(7)->setRelation("parent", Customer::withId(1))));
			Queue::push(new Import("a.csv", 43, [], Customer::withId(7)));
			Queue::push(new Import("a.csv", 42, [], Customer::withId(8)));`)
		s.expectStats(t, "stats", map[string]string{"cmd-put": "5", "current-jobs-ready": "4"})
		expectAtPaths(t, s.body(t, "1"), map[string]string{
			"data.command.file":           "Zoë.csv",
			"data.command.tenantId":       "42",
			"data.command.options.mode":   "full",
			"data.command.customer.id":    "7",
			"data.command.customer":       `App\Customer(7,"sqlite")`,
			"data.command.chained.0.file": "next.csv",
		})
	})
}

func TestKeysOfSymfonyMessages(t *testing.T) {
	onEachPHP(t, func(t *testing.T, php phpStack) {
		s := serveUniqueBy(t, `"body.message.name"`)
		// A name that is not UTF-8 makes Symfony encode the envelope in base64.
		runToSuccess(t, exec.Command(php.interpreter, "testdata/recipes/messenger.php", s.addr, `Zoë's "\0"`, "\xff:1", `Zoë's "\0":2`, "\xff:2", "\xfe"))
		s.expectStats(t, "stats", map[string]string{"cmd-put": "5", "current-jobs-ready": "3"})
		expectAtPaths(t, s.body(t, "1"), map[string]string{"body.message.name": `"Zoë's \"\\0\""`})
		expectAtPaths(t, s.body(t, "2"), map[string]string{"body.message": `Task{"name":"\xff","failures":1,"followUps":0}`})
	})
}

func TestKeysOfWhatPHPSerializes(t *testing.T) {
	onEachPHP(t, func(t *testing.T, php phpStack) {
		expectAtPaths(t, runToSuccess(t, exec.Command(php.interpreter, "testdata/keys/values.php")), map[string]string{
			"v.text":             `"Zoë 🙂\";}\x00\\"`,
			"v.floats":           `["0":1.0,"1":-1.5E-30,"2":INF,"3":NAN]`,
			"v.child.name":       "child",
			"v.child.inherited":  "3",
			"v.samePlan":         "Plan::Free",
			"v.sameFirst":        `stdClass{"id":1}`,
			"v.sameShared":       "shared",
			"v.wrapper.first.id": "1",
			"v.sameSecond.id":    "2",
			"v.sameThird.id":     "3",
		})
	})
}
