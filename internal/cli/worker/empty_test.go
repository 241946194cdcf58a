//go:build unix

package worker_test

import (
	"bufio"
	"fmt"
	"net"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

// serveHeldBack is a server that times out two reserves while its tube has a ready job, and
// then the third with none. It returns how many reserves it got.
func serveHeldBack(l net.Listener, reason string) (reserves int) {
	conn, err := l.Accept()
	if err != nil {
		return 0
	}
	defer conn.Close()
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		switch verb, _, _ := strings.Cut(lines.Text(), " "); verb {
		case "reserve-with-timeout":
			reserves++
			fmt.Fprint(conn, "TIMED_OUT\r\n")
		case "describe-tube":
			tube := fmt.Sprintf("---\nname: default\ncurrent-jobs-ready: %d\nheld-back: %s\n", max(0, 3-reserves), reason)
			fmt.Fprintf(conn, "OK %d\r\n%s\r\n", len(tube), tube)
		default:
			fmt.Fprint(conn, "WATCHING 1\r\n")
		}
	}
	return reserves
}

func TestUntilEmptyWaitsOnlyForTheServersOwnWork(t *testing.T) {
	for reason, want := range map[string]int{"regrouping": 3, "expiring": 3, "none": 3, "paused": 1, "rate": 1, "groups": 1} {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		reserves := make(chan int)
		go func() { reserves <- serveHeldBack(l, reason) }()
		code, output := testbed.Run(t, "work", "default", "--until-empty", "--server", l.Addr().String(), "--", "true")
		_ = l.Close()
		if got := <-reserves; code != 0 || got != want {
			t.Errorf("held back by %s, it exited with %d after %d reserves, want %d: %s", reason, code, got, want, output)
		}
	}
}

func TestUntilEmptyWorksWithBeanstalkd(t *testing.T) {
	s := testbed.Beanstalkd(t)
	c := s.Dial()
	for _, tube := range []string{"open", "paused"} {
		c.Expect("use "+tube, "USING "+tube)
		c.Put(0, 0, 60, tube)
	}
	c.Expect("pause-tube paused 600", "PAUSED")
	if code, output := testbed.Run(t, "work", "open", "paused", "--until-empty", "--server", s.Addr, "--", "true"); code != 0 {
		t.Fatalf("it exited with %d: %s", code, output)
	}
	c.Expect("peek 1", "NOT_FOUND")
	c.Expect("peek 2", "FOUND 2 6")
}
