package dump_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
	"testing"

	"beanpole/internal/cli/client"
	"beanpole/internal/cli/dump"
	"beanpole/internal/test/testbed"
)

func TestALiveDumpHasEachLastingJobOnce(t *testing.T) {
	const jobs = 6000 // odd ids last, and even ones may go
	s := testbed.Start(t)
	c := s.Dial()
	for id := 1; id <= jobs; id++ {
		c.Put(0, 0, 600, "job "+strconv.Itoa(id))
	}
	random := rand.New(rand.NewPCG(1, 2))
	stir := func(_, total int) {
		changes := 1
		if total == 0 { // between the pages of the scan
			changes = 400
		}
		for range changes {
			id := 1 + 2*random.IntN(jobs/2)
			c.Do(fmt.Sprintf("delete %d", id+1))
			c.Do(fmt.Sprintf([]string{
				"reserve-job %d", "release %d 0 0", "release %d 9 600", "bury %d 0", "kick-job %d", "move-job %d a", "move-job %d z",
			}[random.IntN(7)], id))
		}
		if total == 0 {
			c.Put(0, 0, 600, "new")
		}
	}
	var text bytes.Buffer
	if _, _, err := dump.Dump(client.NewSession(s.Dial()), &text, nil, stir); err != nil {
		t.Fatal(err)
	}
	seen := map[string]int{}
	for line := range strings.Lines(text.String()) {
		_, body, _ := strings.Cut(line, `"body":"job `)
		seen[strings.TrimSuffix(body, "\"}\n")]++
	}
	for id := 1; id <= jobs; id++ {
		if n := seen[strconv.Itoa(id)]; n > 1 || n == 0 && id%2 == 1 {
			t.Fatalf("job %d is in the dump %d times", id, n)
		}
	}
}

func TestBuriedJobsAreLoadedPastAWaitingWorker(t *testing.T) {
	for name, start := range map[string]func(testing.TB, ...string) *testbed.Server{
		"beanpole": testbed.Start, "beanstalkd": testbed.Beanstalkd,
	} {
		t.Run(name, func(t *testing.T) {
			const jobs = 50
			s := start(t)
			c, worker := s.Dial(), s.Dial()
			worker.Send("reserve\r\n")
			testbed.Eventually(t, "the worker to wait", func() bool { return c.Stats("stats")["current-waiting"] == "1" })
			var text strings.Builder
			for i := range jobs {
				fmt.Fprintf(&text, `{"tube":"default","state":"buried","priority":%d,"body":"%d"}`+"\n", jobs-i, i)
			}
			text.WriteString(`{"tube":"default","body":"ready"}`)
			if _, err := dump.Load(t.Context(), client.NewSession(s.Dial()), strings.NewReader(text.String()), func(int, int) {}); err != nil {
				t.Fatal(err)
			}
			if _, body := worker.Reply(); body != "ready" {
				t.Errorf("the worker got the buried job %q", body)
			}
			for i := range jobs {
				line, body := c.Do("peek-buried")
				if body != strconv.Itoa(i) {
					t.Fatalf("buried job %d is %q", i, body)
				}
				c.Expect("delete "+strings.Fields(line)[1], "DELETED")
			}
		})
	}
}

func TestAStoppedLoadNamesTheLineToGoOnFrom(t *testing.T) {
	s := testbed.Start(t)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	text := strings.Repeat(`{"tube":"default","state":"buried","body":""}`+"\n", 5)
	_, err := dump.Load(ctx, client.NewSession(s.Dial()), strings.NewReader(text), func(done, total int) {
		if done == 2 && total > 0 {
			stop()
		}
	})
	if text := fmt.Sprint(err); !strings.HasPrefix(text, "line 4: ") || !strings.HasSuffix(text, "3 of 5 jobs") {
		t.Errorf("the error is %q", text)
	}
	if stats := s.Dial().Stats("stats"); stats["total-jobs"] != "3" || stats["current-jobs-buried"] != "3" {
		t.Errorf("the server has %v", stats)
	}
}

func TestDumpSkipsWhatGoesAfterItsScan(t *testing.T) {
	for _, limit := range []string{"65535", "100000000"} { // in one batch, and singly
		s := testbed.Start(t, "-z", limit)
		c := s.Dial()
		for _, body := range []string{"NOT_FOUND\r\n", "gone", ""} {
			c.Put(0, 0, 60, body)
		}
		var text strings.Builder
		n, _, err := dump.Dump(client.NewSession(s.Dial()), &text, nil, func(int, int) { c.Do("delete 2") })
		const want = `{"id":1,"tube":"default","state":"ready","priority":0,"ttr":60,"body":"NOT_FOUND\r\n"}
{"id":3,"tube":"default","state":"ready","priority":0,"ttr":60,"body":""}
`
		if n != 2 || err != nil || text.String() != want {
			t.Errorf("with -z %s: %d jobs, %v:\n%s", limit, n, err, text.String())
		}
	}
}

func TestAFailedLoadSaysExactlyWhichLinesWereLoaded(t *testing.T) {
	// A full tube still answers a duplicate, so some lines after the refused one succeed.
	s := testbed.Start(t, "--config", testbed.File(t, "beanpole.toml", "[[tube]]\nmatch = \"few\"\nmax_jobs = 300\nunique = true\n"))
	var text strings.Builder
	for line := 1; line <= 1000; line++ {
		body := line
		if line == 303 || line >= 310 && line <= 312 || line == 900 { // the last is past the batch
			body = 1
		}
		fmt.Fprintf(&text, `{"tube":"few","body":"%d"}`+"\n", body)
	}
	n, err := dump.Load(t.Context(), client.NewSession(s.Dial()), strings.NewReader(text.String()), func(int, int) {})
	const want = `line 301: the server answered "OUT_OF_MEMORY"
the lines before it were loaded, and after it only lines 303, 310-312: 304 of 1000 jobs`
	if n != 304 || fmt.Sprint(err) != want {
		t.Errorf("%d jobs were loaded, and the error is:\n%v", n, err)
	}
	if puts := s.Dial().Stats("stats")["cmd-put"]; puts != "512" {
		t.Errorf("the server got %s puts, so a batch followed the refusal", puts)
	}
}

func TestALoadThatLosesItsServerNamesTheLinesInDoubt(t *testing.T) {
	s := testbed.Start(t)
	lines := strings.Repeat(`{"tube":"default","body":""}`+"\n", 1000)
	session, visited := client.NewSession(s.Dial()), 0
	_, err := dump.Load(t.Context(), session, strings.NewReader(lines), func(_, total int) {
		if visited += min(total, 1); visited == 600 {
			session.Close()
		}
	})
	text := fmt.Sprint(err)
	if !strings.HasPrefix(text, "line 257: ") || !strings.HasSuffix(text, "256 of 1000 jobs\nthe server did not answer, and may have loaded lines 257-512") {
		t.Errorf("the error is %q", text)
	}
}

// A deafConn gets no reply once it has sent a put.
type deafConn struct {
	net.Conn
	deaf bool
}

func (c *deafConn) Write(p []byte) (int, error) {
	c.deaf = c.deaf || bytes.HasPrefix(p, []byte("put "))
	return c.Conn.Write(p)
}

func (c *deafConn) Read(p []byte) (int, error) {
	if c.deaf {
		return 0, io.EOF
	}
	return c.Conn.Read(p)
}

func TestABuriedJobWhosePutGetsNoReplyIsInDoubt(t *testing.T) {
	session := client.NewSession(&deafConn{Conn: testbed.Start(t).Dial()})
	_, err := dump.Load(t.Context(), session, strings.NewReader(`{"tube":"default","state":"buried","body":""}`), func(int, int) {})
	if text := fmt.Sprint(err); !strings.HasSuffix(text, "0 of 1 jobs\nthe server did not answer, and may have loaded line 1") {
		t.Errorf("the error is %q", text)
	}
}
