package compat_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"testing"
	"time"

	"beanpole/internal/test/testbed"
)

func TestPackageTimesOutInTheMiddleOfACommand(t *testing.T) {
	withoutCluster(t)
	s, pid := serve(t), make(chan int, 1)
	r := startRelay(t, s.addr, func(line string) bool {
		if line == "use elsewhere" {
			_ = syscall.Kill(<-pid, syscall.SIGALRM)
			time.Sleep(1200 * time.Millisecond) // PHP could run the handler after each second of its wait
		}
		return true
	})
	app := newAppWithPackage(t, r.addr)
	app.eval(`Queue::push(new EndingJob("push"));`)
	worker := app.startWorker()
	pid <- worker.Pid()
	worker.Wait()
	r.expectReport(t, 1, "failed "+timedOut)
	s.expectEmpty(t)
	expectEqual(t, app.eval(`echo app("db")->table("failed_jobs")->count();`), "1")
}

func TestPackageReportsAfterAnUpgradeInPlace(t *testing.T) {
	withoutCluster(t)
	server, install := startUpgradable(t)
	// Each job takes a minute by the worker's clock.
	app := newAppWithPackage(t, server.Addr, `QUEUE_CONFIG="read_timeout" => 60`,
		`APP_BOOT=Queue::before(fn () => Illuminate\Support\Carbon::setTestNow(now()->addMinute()));`)
	app.push("a")
	app.startWorker()
	app.awaitRecord("a#1")

	install(testbed.Binary(t))
	server.Signal(syscall.SIGUSR2)
	server.AwaitLog("upgraded in place")
	app.push("b:throw")
	service{addr: server.Addr}.awaitStat(t, "describe-tube default", "total-failed", "1")
}

func TestPackageNoticesAFrozenServer(t *testing.T) {
	withoutCluster(t)
	server := testbed.Start(t)
	app := newAppWithPackage(t, server.Addr, `QUEUE_CONFIG="read_timeout" => 1`)
	stall(t, server.Process)
	expectFailure(t, app.command("push", "a"), "has not answered for 1 s")
	expectFailure(t, app.command("eval", "Queue::getPheanstalk()->reserveWithTimeout(1);"), "has not answered for 2 s")
	server.Signal(syscall.SIGCONT)
}

func TestTLSSocketWaitsAsLongAsAReserve(t *testing.T) {
	onEachPHP(t, func(t *testing.T, php phpStack) {
		t.Parallel()
		authority, port := testbed.NewAuthority(t), testbed.FreePort(t)
		server := testbed.Start(t, authority.Issue("server").Flags("127.0.0.1:"+port)...)
		admin := testbed.DialTLS(t, "127.0.0.1:"+port, authority.Trust())
		client := testbed.Spawn(t, exec.Command(php.interpreter, "-r", `require "Pheanstalk/autoload.php";
			require "../packaging/php/TlsSocket.php";
			$queue = App\TlsSocket::pheanstalk("127.0.0.1", (int) $argv[1], ["cafile" => $argv[2]], 0.5);
			echo $queue->reserve()->getData(), $queue->reserveWithTimeout(4000000)->getData();`, port, authority.Cert))
		for _, body := range []string{"a", "b"} {
			testbed.Eventually(t, "a reserve", func() bool { return admin.Stats("stats")["current-waiting"] == "1" })
			time.Sleep(1200 * time.Millisecond) // longer than any other reply may take
			expectKeepalive(t, client.Pid(), port)
			admin.Put(0, 0, 600, body)
		}
		expectSuccess(t, client)
		expectEqual(t, client.Log(), "ab")
		expectEqual(t, admin.Stats("stats")["cmd-reserve"], "1")
		server.Stop()
	})
}

// expectKeepalive requires that a process's connection to the port has the kernel's timer 2, due within 30 seconds.
func expectKeepalive(t *testing.T, pid int, port string) {
	t.Helper()
	number, _ := strconv.Atoi(port)
	row := regexp.MustCompile(fmt.Sprintf(`:%04X 01 \S+ 02:(\w+) +\S+ +\S+ +\S+ +(\d+) `, number))
	testbed.Eventually(t, "a keepalive timer", func() bool {
		descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
		for _, match := range row.FindAllStringSubmatch(readText(t, "/proc/net/tcp"), -1) {
			for _, descriptor := range descriptors {
				if target, _ := os.Readlink(descriptor); target == "socket:["+match[2]+"]" {
					hundredths, _ := strconv.ParseInt(match[1], 16, 64)
					return hundredths <= 3000
				}
			}
		}
		return false
	})
}
