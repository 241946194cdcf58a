package dump_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"beanpole/internal/cli/client"
	"beanpole/internal/cli/dump"
	"beanpole/internal/test/testbed"
)

// copied returns a client of a second server, into which the first one's dump was loaded.
func copied(t *testing.T, settings string, prepare func(*testbed.Client)) *testbed.Client {
	t.Helper()
	config := testbed.File(t, "c.toml", "[[tube]]\nmatch = 'default'\nordered = true\n"+settings)
	from, to := testbed.Start(t, "--config", config), testbed.Start(t, "--config", config)
	prepare(from.Dial())
	var text bytes.Buffer
	if _, _, err := dump.Dump(client.NewSession(from.Dial()), &text, nil, func(int, int) {}); err != nil {
		t.Fatal(err)
	}
	if _, err := dump.Load(t.Context(), client.NewSession(to.Dial()), bytes.NewReader(text.Bytes()), func(int, int) {}); err != nil {
		t.Fatal(err)
	}
	return to.Dial()
}

func TestAnOrderedTubeKeepsItsOrder(t *testing.T) {
	c := copied(t, "", func(c *testbed.Client) {
		for i, body := range strings.Split("abcdef", "") {
			c.Put(9-i, 0, 600, body)
		}
		c.Expect("reserve-job 5", "RESERVED 5 1")
		c.Expect("bury 5 0", "BURIED")
		c.Expect("reserve-job 3", "RESERVED 3 1")
		c.Expect("bury 3 0", "BURIED")
		c.Expect("move-job 2 away", "MOVED")
		c.Expect("move-job 2 default", "MOVED")
		c.Expect("reserve", "RESERVED 1 1")
		c.Expect("release 1 99 600", "RELEASED")
	})
	c.Expect("reserve-with-timeout 0", "TIMED_OUT")
	c.Expect("kick 9", "KICKED 2")
	c.Expect("kick 9", "KICKED 1")
	for want := range strings.SplitSeq("abcdef", "") {
		line, body := c.Do("reserve-with-timeout 0")
		if body != want {
			t.Fatalf("got %s %s, want %s", line, body, want)
		}
		c.Expect("delete "+strings.Fields(line)[1], "DELETED")
	}
}

func TestAnOrderedUniqueTubeKeepsABuriedTwin(t *testing.T) {
	c := copied(t, "unique = true", func(c *testbed.Client) {
		c.Put(0, 0, 600, "a")
		c.Expect("reserve", "RESERVED 1 1")
		c.Expect("reserve-job "+c.Put(0, 0, 600, "a"), "RESERVED 2 1")
		c.Expect("bury 2 0", "BURIED")
	})
	if stats := c.Stats("stats-tube default"); stats["current-jobs-ready"] != "1" || stats["current-jobs-buried"] != "1" {
		t.Errorf("the tube is %v", stats)
	}
}

func TestNoJobOvertakesARefusedOneInAnOrderedTube(t *testing.T) {
	s := testbed.Start(t, "--config", testbed.File(t, "c.toml", "[[tube]]\nmatch = 'few'\nordered = true\nmax_bytes = '10B'"))
	const text = `{"tube":"few","body":"first"}
{"tube":"few","body":"too long"}
{"tube":"few","body":"fits"}`
	n, err := dump.Load(t.Context(), client.NewSession(s.Dial()), strings.NewReader(text), func(int, int) {})
	const want = "line 2: the server answered \"OUT_OF_MEMORY\"\nthe lines before it were loaded: 1 of 3 jobs"
	if n != 1 || fmt.Sprint(err) != want {
		t.Errorf("%d jobs were loaded, and the error is:\n%v", n, err)
	}
}
