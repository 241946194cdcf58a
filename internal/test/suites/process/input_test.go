package process_test

import (
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"beanpole/internal/test/testbed"
)

func TestNetcatGetsAnswers(t *testing.T) {
	c := testbed.Start(t).Dial()
	c.Send("put 0 0 60 5\nhello\nreserve\r\ndelete 1\nhelp\nquit\n")
	want := regexp.MustCompile(`(?s)^INSERTED 1\r\nRESERVED 1 5\r\nhello\r\nDELETED\r\n.*reserve-with-timeout.*pause-tube`)
	if got := readToEnd(t, c); !want.MatchString(got) {
		t.Errorf("got %q", got)
	}
}

func TestAMalformedPutsBodyIsNotRun(t *testing.T) {
	c := testbed.Start(t).Dial()
	c.Put(0, 0, 60, "kept")
	c.Expect("put 0 -1 60 8", "BAD_FORMAT")
	c.Expect("delete 1\r\npeek 1", "FOUND 1 4")
}

func readToEnd(t *testing.T, c *testbed.Client) string {
	t.Helper()
	_ = c.SetReadDeadline(time.Now().Add(testbed.Patience))
	text, err := io.ReadAll(c)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestNoiseDisturbsNobody(t *testing.T) {
	s := testbed.Start(t, "-b", t.TempDir())
	bystander := s.Dial()
	bystander.Put(0, 0, 600, "mine")
	bystander.Expect("reserve", "RESERVED 1 4")

	// No word makes a job, or changes one that another client holds.
	words := []string{
		"put 0 0 ", "put x 0 1 9\r\n", "delete ", "release ", "bury 1 1", "reserve", "reserve-job ", "touch ", "kick ", "watch ", "ignore ",
		"stats", "-job ", "1", "1 ", "-1", "18446744073709551616", "\r\n", "\r\n", "\r\n", "\n", "\r", "\x00", "\xff", strings.Repeat("x", 200),
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 200 {
		var noise strings.Builder
		for range random.IntN(200) {
			noise.WriteString(words[random.IntN(len(words))])
		}
		c := s.Dial()
		c.Send(noise.String())
		if socket := c.Conn.(*net.TCPConn); i%2 == 0 {
			_ = socket.SetLinger(0) // so that the close is a reset
		} else {
			_ = socket.CloseWrite()
			readToEnd(t, c)
		}
		_ = c.Close()
	}
	testbed.Eventually(t, "the others to be gone", func() bool { return bystander.Stats("stats")["current-connections"] == "1" })
	wantStats(t, bystander, "stats-job 1", "state: reserved", "reserves: 1")
	bystander.Expect("delete 1", "DELETED")
}

// sendUntilBlocked repeats a line until the server takes no more, and returns
// how many bytes it sent.
func sendUntilBlocked(t *testing.T, c *testbed.Client, line string) (sent int) {
	t.Helper()
	const most = 64 << 20 // more than the kernel's buffers hold
	chunk := []byte(strings.Repeat(line, 4096))
	for sent < most {
		_ = c.SetWriteDeadline(time.Now().Add(100 * time.Millisecond))
		n, err := c.Write(chunk)
		if sent += n; errors.Is(err, os.ErrDeadlineExceeded) {
			return sent
		} else if err != nil {
			t.Fatal(err)
		}
	}
	t.Fatalf("the server took %d bytes from a client that reads nothing", sent)
	return sent
}

func TestAClientThatDoesNotReadIsHeldUpAndLosesNothing(t *testing.T) {
	s := testbed.Start(t)
	slow, other := s.Dial(), s.Dial()
	name := strings.Repeat("n", 200)
	line := "use " + name + "\r\n"
	sent := sendUntilBlocked(t, slow, line)
	work(other)
	for range sent / len(line) {
		if reply, _ := slow.Reply(); reply != "USING "+name {
			t.Fatalf("got %q", reply)
		}
	}
	slow.Send(line[sent%len(line):])
	slow.Reply()
	slow.Expect("peek-ready", "NOT_FOUND")
}

// Fairness is counted in commands, which no pause of the test's own can add to.
// The client sends more than one turn's worth, between two stats.
func TestAFloodStarvesNobody(t *testing.T) {
	const (
		turn  = 1024
		turns = 8
	)
	s := testbed.Start(t)
	flooder, c := s.Dial(), s.Dial()
	var flood sync.WaitGroup
	defer flood.Wait()
	defer flooder.Close()
	_ = flooder.SetDeadline(time.Now().Add(testbed.Patience))
	flood.Go(func() { _, _ = io.Copy(io.Discard, flooder) })
	flood.Go(func() {
		chunk := []byte(strings.Repeat("peek 9\r\n", 1<<16))
		for err := error(nil); err == nil; {
			_, err = flooder.Write(chunk)
		}
	})
	testbed.Eventually(t, "the flood", func() bool { return c.Stats("stats")["cmd-peek"] != "0" })

	counter := regexp.MustCompile(`\ncmd-peek: (\d+)`)
	flooded := func() int {
		_, stats := c.Reply()
		n, _ := strconv.Atoi(counter.FindStringSubmatch(stats)[1])
		return n
	}
	for range 10 {
		c.Send("stats\r\n" + strings.Repeat("x\r\n", turns*turn) + "stats\r\n")
		before := flooded()
		for range turns * turn {
			c.Reply()
		}
		if n := flooded() - before; n > 4*turns*turn {
			t.Fatalf("the flooder ran %d commands while another client ran %d", n, turns*turn)
		}
		work(c)
	}
}
