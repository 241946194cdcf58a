//go:build linux

package compat_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

// produce dispatches to both queues until the file "enough" exists, and records the
// outcome of each dispatch. With PER_DISPATCH it connects anew for each, as under PHP-FPM.
const produce = `
for ($i = 0; !file_exists(storage_path('enough')); $i++) {
    $name = env('PRODUCER')."-$i";
    $queue = env('PER_DISPATCH') ? (fn () => $this->resolve('beanstalkd'))->call(app('queue')) : Queue::connection();
    $queue->setContainer(app());
    try {
        $queue->push(new ScriptedJob($name, $i % 10 ? '' : 'work=300'), '', $i % 2 ? 'high' : 'low');
        $outcome = 'sent';
    } catch (\Throwable $e) {
        $outcome = 'threw';
    }
    file_put_contents(storage_path('dispatches'), "$name $outcome\n", FILE_APPEND | LOCK_EX);
    usleep(40_000);
}`

// A loadedApp has producers and workers with Laravel's defaults, with and without the package.
type loadedApp struct {
	*laravelApp // the one without, whose storage they share
	drivers     map[string]*laravelApp
	workers     map[string]*testbed.Process
	producers   []*testbed.Process
}

func startLoadedApp(t *testing.T, addr string) *loadedApp {
	t.Helper()
	stock := currentPHP.newLaravelApp(t, addr, "APP_CARRY_ON=1", "QUEUE_BLOCK_FOR=5")
	stock.eval("touch(storage_path('dispatches'));") // also creates the tables
	a := &loadedApp{laravelApp: stock, workers: map[string]*testbed.Process{}}
	a.drivers = map[string]*laravelApp{"stock": stock, "package": stock.with("APP_PACKAGE=" + laravelPackage)}
	a.supervise()
	for name, app := range a.drivers {
		for _, producer := range []*laravelApp{app.with("PRODUCER=" + name + ".lasting"), app.with("PRODUCER="+name+".brief", "PER_DISPATCH=1")} {
			a.producers = append(a.producers, testbed.Spawn(t, producer.command("eval", produce)))
		}
	}
	return a
}

// with returns the same installation with more settings.
func (a *laravelApp) with(settings ...string) *laravelApp {
	other := *a
	other.env = slices.Concat(a.env, settings)
	return &other
}

// supervise keeps two workers of each driver running. Laravel ends one whose connection was reset.
func (a *loadedApp) supervise() {
	for name, app := range a.drivers {
		for _, queues := range []string{"high,low", "low,high"} {
			if worker := a.workers[name+queues]; worker == nil || worker.Exited() {
				a.workers[name+queues] = app.startWorker("--queue="+queues, "--sleep=3")
			}
		}
	}
}

func (a *loadedApp) await(what string, holds func() bool) {
	a.t.Helper()
	testbed.Eventually(a.t, what, func() bool {
		a.supervise()
		return holds()
	})
}

// dispatched returns the names of the jobs whose dispatch has had this outcome.
func (a *loadedApp) dispatched(outcome string) (names []string) {
	a.t.Helper()
	text, err := os.ReadFile(filepath.Join(a.storage, "dispatches"))
	if err != nil {
		a.t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if name, ok := strings.CutSuffix(line, " "+outcome+"\n"); ok {
			names = append(names, name)
		}
	}
	return names
}

// awaitLoad waits until every producer has dispatched again, and a job has run.
func (a *loadedApp) awaitLoad() {
	a.t.Helper()
	sent, ran := len(a.dispatched("sent")), len(a.record())
	a.await("all producers and a worker to be busy", func() bool {
		busy := map[string]bool{}
		for _, name := range a.dispatched("sent")[sent:] {
			producer, _, _ := strings.Cut(name, "-")
			busy[producer] = true
		}
		return len(busy) == len(a.producers) && len(a.record()) > ran
	})
}

// finish stops the producers, and waits until the queue is empty.
func (a *loadedApp) finish(server *testbed.Server) {
	a.t.Helper()
	if err := os.WriteFile(filepath.Join(a.storage, "enough"), nil, 0o600); err != nil {
		a.t.Fatal(err)
	}
	for _, producer := range a.producers {
		expectSuccess(a.t, producer)
	}
	client := server.Dial()
	// Workers are slower on a busy machine, so only a lack of progress is a failure.
	for left := ""; left != "0 0"; {
		before := left
		a.await("the workers to make progress", func() bool {
			stats := client.Stats("stats")
			left = fmt.Sprint(stats["current-jobs-ready"], " ", stats["current-jobs-reserved"])
			return left != before
		})
	}
}

func TestClusterRunsEachLaravelJobOnceThroughARollingRestart(t *testing.T) {
	withoutCluster(t)
	c := testbed.NewCluster(t, 3)
	c.DefaultGrace = true
	_, addr := c.StartBehindHAProxy("../packaging/haproxy.cfg")
	for _, n := range c.Nodes {
		n.AwaitLog("feature level has risen")
	}
	app := startLoadedApp(t, addr)
	for _, n := range c.Nodes {
		app.awaitLoad()
		if code := n.Stop(); code != 0 {
			t.Fatalf("node %s exited with %d", n.Name, code)
		}
		n.Restart()
		n.AwaitService() // as an operator would, who does not ask HAProxy
	}
	app.awaitLoad()
	app.finish(c.Nodes[0].Server)

	// A job that failed, ran twice, or ran although its dispatch threw, would be an extra line.
	runs := map[string]int{}
	for _, event := range app.record() {
		runs[event]++
	}
	for _, name := range app.dispatched("sent") {
		runs[name+"#1"]--
	}
	for event, extra := range runs {
		if extra != 0 {
			t.Errorf("the record has %q %+d times", event, extra)
		}
	}
	// The stock driver learns only from a failed dispatch that its connection has closed.
	threw := app.dispatched("threw")
	if len(threw) > len(c.Nodes) || slices.ContainsFunc(threw, func(name string) bool { return !strings.HasPrefix(name, "stock.lasting") }) {
		t.Errorf("these dispatches threw: %q", threw)
	}
	t.Logf("%d jobs ran, and these dispatches threw: %q", len(app.record()), threw)
}
