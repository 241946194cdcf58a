package backups

import (
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"beanpole/internal/test/testbed"
)

// BenchmarkMillion backs up a million jobs of 200 bytes while another client gives one command after
// another. Beside that client's longest wait, it reports the most CPU time that the server has used
// during one, which other work on the machine does not lengthen.
func BenchmarkMillion(b *testing.B) {
	for name, start := range map[string]func(*testing.B) *testbed.Server{
		"memory": func(b *testing.B) *testbed.Server { return testbed.Start(b, "-F", "--body-cache", "1GiB") },
		"disk":   func(b *testing.B) *testbed.Server { return testbed.Start(b, "-F", "--body-cache", "1MiB") },
		"node":   func(b *testing.B) *testbed.Server { return testbed.StartCluster(b, 3).Nodes[0].Leader().Server },
	} {
		b.Run(name, func(b *testing.B) {
			s := start(b)
			c := s.Dial()
			puts := strings.Repeat(testbed.PutCommand(0, 0, 60, strings.Repeat("x", 200))+"\r\n", 1000)
			for range 1000 {
				for c.Send(puts); ; {
					if line, _ := c.Reply(); strings.HasSuffix(line, "000") {
						break
					}
				}
			}
			time.Sleep(3 * time.Second) // for the history, snapshots and the collector to come to rest
			before, peak := s.MiB("VmRSS"), 0.0
			var usual, wait, work time.Duration
			for end := time.Now().Add(2 * time.Second); time.Now().Before(end); {
				began := time.Now()
				c.Expect("use default", "USING default")
				usual = max(usual, time.Since(began))
			}
			var tool *exec.Cmd
			for b.Loop() {
				tool = exec.Command(testbed.Binary(b), "backup", filepath.Join(b.TempDir(), "queue.backup"), "--server", s.Addr)
				p := testbed.Spawn(b, tool)
				for !p.Exited() {
					began, used := time.Now(), cpuTime(s.Pid())
					c.Expect("use default", "USING default")
					wait, work = max(wait, time.Since(began)), max(work, cpuTime(s.Pid())-used)
					peak = max(peak, s.MiB("VmRSS"))
				}
				if p.Wait() != 0 {
					b.Fatal(p.Log())
				}
			}
			b.ReportMetric(usual.Seconds()*1000, "wait-before-ms")
			b.ReportMetric(wait.Seconds()*1000, "wait-ms")
			b.ReportMetric(work.Seconds()*1000, "wait-cpu-ms")
			b.ReportMetric(peak-before, "server-growth-MiB")
			b.ReportMetric(float64(tool.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "tool-MiB")
		})
	}
}

func cpuTime(pid int) time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(int32(^pid<<3|2), &t) // what clock_getcpuclockid gives
	return time.Duration(t.Nano())
}
