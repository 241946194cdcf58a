package upgrade_test

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"beanpole/internal/test/testbed"
)

// Clients that do not read yet use up the memory for bodies, so the others' replies wait.
func TestRepliesThatWaitForTheirBodiesAreKept(t *testing.T) {
	t.Parallel()
	for name, program := range map[string]func(testing.TB) string{"this build": testbed.Binary, "the release": testbed.Released} {
		t.Run(name, func(t *testing.T) {
			// This build soon takes the memory from such clients, so a slow test can come too late.
			for range 10 {
				if upgradeWhileRepliesWait(t, program(t)) {
					return
				}
			}
			t.Fatal("each time all bodies had been read, so no reply waited")
		})
	}
}

// upgradeWhileRepliesWait reports whether some did.
func upgradeWhileRepliesWait(t *testing.T, program string) bool {
	const jobs, size = 8, 7_000_000
	bodyOf := func(id int) string { return strings.Repeat(fmt.Sprint(id), size) }
	web := "127.0.0.1:" + testbed.FreePort(t)
	s := startProgram(t, program, "-b", t.TempDir(), "-F", "-z", fmt.Sprint(size), "--body-cache", "64kB", "--max-memory", "32MiB", "--http", web)
	admin := s.Dial()
	for id := 1; id <= jobs; id++ {
		admin.Put(0, 0, 600, bodyOf(id))
	}
	type reply struct {
		word string
		id   int
	}
	replies := map[*testbed.Client]reply{}
	send := func(command, word string, id int) {
		c := s.Dial()
		c.Expect("use mine", "USING mine")
		c.Send(command + "\r\nlist-tube-used\r\n")
		replies[c] = reply{word, id}
	}
	for id := 1; id < jobs; id++ {
		send("reserve", "RESERVED", id)
		awaitStat(t, admin, "current-jobs-reserved", fmt.Sprint(id))
	}
	send(fmt.Sprint("reserve-job ", jobs), "RESERVED", jobs)
	for id := 1; id <= jobs; id++ {
		send(fmt.Sprint("peek ", id), "FOUND", id)
	}
	admin.Stats("stats")
	s.put(testbed.Binary(t))
	if testbed.Metrics(t, web)["beanpole_body_reads_total"] >= jobs {
		s.Kill()
		return false
	}
	s.upgrade()

	var reading sync.WaitGroup
	for c, r := range replies {
		check(t, c.SetReadDeadline(time.Now().Add(testbed.Patience)))
		reading.Go(func() {
			want := fmt.Sprintf("%s %d %d\r\n%s\r\nUSING mine\r\n", r.word, r.id, size, bodyOf(r.id))
			got := make([]byte, len(want))
			if _, err := io.ReadFull(c, got); err != nil || string(got) != want {
				t.Errorf("got %.40q (%v), want %.40q", got, err, want)
			}
		})
	}
	reading.Wait()
	for id := 1; id <= jobs; id++ {
		expectStat(t, admin, fmt.Sprint("stats-job ", id), "reserves", "1")
	}
	return true
}

// Each of these clients has the start of its reply, and the server has dropped the rest.
func TestRepliesWhoseBodiesWereDroppedAreKept(t *testing.T) {
	t.Parallel()
	const jobs, size = 20, 7_000_000
	bodyOf := func(id int) string { return strings.Repeat(fmt.Sprint(id%10), size) }
	s := startProgram(t, testbed.Binary(t), "-b", t.TempDir(), "-F", "-z", fmt.Sprint(size), "--body-cache", "64kB", "--max-memory", "32MiB")
	admin := s.Dial()
	for id := 1; id <= jobs; id++ {
		admin.Put(0, 0, 600, bodyOf(id))
	}
	expect := func(c *testbed.Client, want string) {
		t.Helper()
		check(t, c.SetReadDeadline(time.Now().Add(testbed.Patience)))
		got := make([]byte, len(want))
		if _, err := io.ReadFull(c, got); err != nil || string(got) != want {
			t.Fatalf("got %.40q (%v), want %.40q", got, err, want)
		}
	}
	var clients []*testbed.Client
	for id := 1; id <= jobs; id++ {
		c := s.Dial()
		c.Send("reserve\r\nlist-tube-used\r\n")
		expect(c, fmt.Sprintf("RESERVED %d %d\r\n", id, size))
		clients = append(clients, c)
	}
	s.put(testbed.Binary(t))
	s.upgrade()
	for i, c := range clients {
		expect(c, bodyOf(i+1)+"\r\nUSING default\r\n")
	}
}
