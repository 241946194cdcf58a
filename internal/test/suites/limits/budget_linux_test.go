package limits_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

// forJobs sends a command for each id up to jobs, and returns how many replies
// start with the word.
func forJobs(c *testbed.Client, jobs int, word string, command func(id int) string) (n int) {
	var batch []string
	for id := 1; id <= jobs; id++ {
		if batch = append(batch, command(id)); len(batch) == 1000 || id == jobs {
			n += pipeline(c, batch, word)
			batch = nil
		}
	}
	return n
}

func TestMovesToNewTubesCount(t *testing.T) {
	t.Parallel()
	s := startCapped(t, 32)
	c := s.Dial()
	jobs := s.fill(c, 20)
	own := func(id int) string { return fmt.Sprint(strings.Repeat("t", 190), id) }
	moved := forJobs(c, jobs, "MOVED", func(id int) string { return fmt.Sprint("move-job ", id, " ", own(id)) })
	if moved < 1000 || moved == jobs {
		t.Errorf("%d of %d jobs were moved to tubes of their own", moved, jobs)
	}
	c.Expect("move-jobs default ready another", refused)

	// Moves to a tube that exists go on, and so do workers.
	c.Expect(fmt.Sprint("move-job ", jobs, " ", own(1)), "MOVED")
	worker := secure(s.server)
	worker.Expect("watch emails", "WATCHING 2")
	worker.Expect("watch reports", "WATCHING 3")
	c.Expect("move-jobs default ready emails", fmt.Sprint("MOVED ", jobs-moved-1))
}

func TestALargeJobIsHeldOnceAndGivenBack(t *testing.T) {
	t.Parallel()
	const size = 100 * mib
	body := strings.Repeat("0123456789abcdef", size/16)
	s := startCapped(t, 104, "-z", fmt.Sprint(size), "-b", t.TempDir(), "-F")
	c := s.Dial()
	// The second put arrives in the buffer that the first job keeps.
	c.Send(testbed.PutCommand(0, 0, 60, body) + "\r\nput 0 0 60 5\r\nsm")
	c.Expect("all", "INSERTED 1")
	if line, _ := c.Reply(); line != "INSERTED 2" {
		t.Fatalf("the second put got %q", line)
	}
	if c.Expect("peek 2", "FOUND 2 5") != "small" || c.Expect("reserve", fmt.Sprint("RESERVED 1 ", size)) != body {
		t.Error("a body has changed")
	}
	c.Expect("delete 1", "DELETED")
	testbed.Eventually(t, "the memory to come back", func() bool { return s.MiB("RssAnon") < 30 })
}

func TestAWorkerCanRetryAtTheLimit(t *testing.T) {
	t.Parallel()
	const size = 300_000 // more than one read brings
	s := startCapped(t, 8)
	producer, worker := s.Dial(), s.Dial()
	jobs := s.fill(producer, size)
	jobs += s.fill(producer, 30_000)
	for id := 1; id <= 20; id++ {
		worker.Expect("reserve", fmt.Sprint("RESERVED ", id, " ", size))
		producer.Expect(put(size), refused)
		worker.Expect(put(size), fmt.Sprint("INSERTED ", jobs+id))
		worker.Expect(put(size), refused)
		worker.Expect(fmt.Sprint("delete ", id), "DELETED")
	}

	// A worker that never deletes the original gets only its part of the headroom.
	for copies := 0; ; copies++ {
		worker.Do("reserve")
		if line, _ := worker.Do(put(size)); line == refused {
			break
		} else if copies*size > 4*mib {
			t.Fatalf("%d copies were accepted", copies)
		}
	}
	secure(s.server).Expect("watch other", "WATCHING 2")
}

func TestReturnsToVanishedTubesCount(t *testing.T) {
	t.Parallel()
	const jobs = 8000
	config := testbed.File(t, "beanpole.toml", "[[tube]]\nmatch = 't*'\nmax_attempts = 1\ndead_letter = 'failed'\n")
	s := startCapped(t, 4, "--config", config)
	c := s.Dial()
	released := 0
	for first := 1; first <= jobs; first += 200 {
		var commands []string
		for id := first; id < first+200; id++ {
			commands = append(commands, fmt.Sprint("use t", id), put(0), fmt.Sprint("reserve-job ", id), fmt.Sprint("release ", id, " 0 0"))
		}
		c.Send(strings.Join(commands, "\r\n") + "\r\n")
		for range commands {
			if line, _ := c.Reply(); line == "RELEASED" || line == "BURIED" {
				released++
			}
		}
	}
	if released != jobs {
		t.Fatalf("only %d jobs were released", released)
	}
	s.fill(s.Dial(), 1000)
	c.Expect("return-jobs failed", refused)
	if tubes, _ := strconv.Atoi(c.Stats("stats")["current-tubes"]); tubes < 1000 || tubes >= jobs {
		t.Errorf("%d of %d tubes came back", tubes, jobs)
	}
	c.Expect(fmt.Sprint("return-job ", jobs-1), refused)
}
