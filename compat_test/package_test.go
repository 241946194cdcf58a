package compat_test

import (
	"bufio"
	"io"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"beanpole/internal/test/testbed"
)

// The tests in package_*_test.go are of the Composer package in this directory.
const laravelPackage = "../clients/laravel"

// plainMessages replaces Laravel's formatting of a command's messages, which needs an extension that this PHP lacks.
const plainMessages = `APP_BOOT=use Illuminate\Console\View\Components\Factory;
	$app->bind(Factory::class, fn ($_, $with) => new class($with["output"]) extends Factory { public function info($text) { echo $text; } });`

func newAppWithPackage(t *testing.T, addr string, settings ...string) *laravelApp {
	t.Helper()
	return currentPHP.newLaravelApp(t, addr, append(settings, "APP_PACKAGE="+laravelPackage)...)
}

// withoutCluster starts a parallel test that would show nothing new on a cluster.
func withoutCluster(t *testing.T) {
	t.Helper()
	if t.Parallel(); *through != "" {
		t.SkipNow()
	}
}

// A relay passes its clients' lines on to a server, and remembers them.
type relay struct {
	addr string

	mu    sync.Mutex
	lines []string
}

// startRelay asks pass before each line. If it says no, the server gets nothing more from that client.
func startRelay(t *testing.T, to string, pass func(line string) bool) *relay {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	r := &relay{addr: listener.Addr().String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go r.serve(client, to, pass)
		}
	}()
	return r
}

func (r *relay) serve(client net.Conn, to string, pass func(line string) bool) {
	defer client.Close()
	server, err := net.Dial("tcp", to)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		defer func() { _ = server.(*net.TCPConn).CloseWrite() }()
		for lines := bufio.NewScanner(client); lines.Scan() && pass(lines.Text()); {
			r.mu.Lock()
			r.lines = append(r.lines, lines.Text())
			r.mu.Unlock()
			_, _ = io.WriteString(server, lines.Text()+"\r\n")
		}
	}()
	_, _ = io.Copy(client, server)
}

func passAll(string) bool { return true }

// sent returns what followed the prefix in each line that began with it.
func (r *relay) sent(prefix string) (rests []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, line := range r.lines {
		if rest, ok := strings.CutPrefix(line, prefix); ok {
			rests = append(rests, rest)
		}
	}
	return rests
}

func expectContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func TestPackageIsValidPHP(t *testing.T) {
	withoutCluster(t)
	currentPHP.need(t)
	files, _ := filepath.Glob(laravelPackage + "/src/*.php")
	output := runToSuccess(t, exec.Command(currentPHP.interpreter, slices.Concat([]string{"-d", "error_reporting=-1", "-l"}, files)...))
	expectEqual(t, output, "No syntax errors detected in "+strings.Join(files, "\nNo syntax errors detected in ")+"\n")
}

func TestPackageHasTheSourceOfTlsSocket(t *testing.T) {
	withoutCluster(t)
	if runToSuccess(t, exec.Command(testbed.Program(t, "bash"), "../scripts/generate-tls-socket")) != readText(t, "../packaging/php/TlsSocket.php") {
		t.Error("run scripts/generate-tls-socket >packaging/php/TlsSocket.php")
	}
}

func TestPackageLeavesAnApplicationsOwnParts(t *testing.T) {
	withoutCluster(t)
	r := startRelay(t, serve(t).addr, passAll)
	app := newAppWithPackage(t, r.addr, `APP_BOOT=
		$app->instance(Illuminate\Queue\CallQueuedHandler::class, new class($app[Illuminate\Bus\Dispatcher::class], $app) extends Illuminate\Queue\CallQueuedHandler {
			public function call($job, array $data) { echo "own handler"; parent::call($job, $data); }
		});`)
	app.push("a")
	expectContains(t, app.artisan("queue:work", "--once"), "own handler")
	app.expectRecord("a#1")
	expectEqual(t, len(r.sent("report-job ")), 0)

	expectEqual(t, app.eval(`Queue::extend("beanstalkd", fn () => new \Illuminate\Queue\Connectors\BeanstalkdConnector());
		echo Queue::connection()::class;`), `Illuminate\Queue\BeanstalkdQueue`)
}

func TestPackageWithOlderServers(t *testing.T) {
	withoutCluster(t)
	work := func(t *testing.T, server *testbed.Server) *laravelApp {
		t.Helper()
		r := startRelay(t, server.Addr, passAll)
		app := newAppWithPackage(t, r.addr)
		app.push("a", "b:throw", "c:throw,throw", "d:release=0")
		app.work("--tries=2")
		app.expectRecord("a#1", "b#1", "b#2", "c#1", "c#2", "c failed", "d#1", "d#2")
		service{addr: server.Addr}.expectEmpty(t)
		expectEqual(t, len(r.sent("report-job ")), 0)
		app.push("e")
		return app
	}
	t.Run("beanstalkd", func(t *testing.T) {
		t.Parallel()
		app := work(t, testbed.Beanstalkd(t))
		expectContains(t, app.artisan("queue:monitor", "default,none", "--json"), `"size":1`, `"size":0`, `"oldest_pending":null`)
		expectFailure(t, app.command("queue:clear", "--force"), "beanstalkd cannot do it")
		expectFailure(t, app.command("eval", "Queue::pendingJobs();"), "beanstalkd cannot do it")
	})
	t.Run("the latest release", func(t *testing.T) {
		t.Parallel()
		app := work(t, testbed.StartProgram(t, testbed.Released(t)))
		expectEqual(t, app.eval(`echo Queue::pendingJobs()->sole()->name, " ", Queue::clear(null);`), `App\ScriptedJob 1`)
	})
}
