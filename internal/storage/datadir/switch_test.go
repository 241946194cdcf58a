package datadir

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

// churn leaves jobs in every state, by commands that beanstalkd logs. It
// returns the last id, and the last jobs that it buried.
func churn(c *testbed.Client, random *rand.Rand) (last int, buried []string) {
	for last = 1; last <= 600; last++ {
		c.Do("use " + []string{"default", "a-b/c;(d)", strings.Repeat("t", 200)}[random.IntN(3)])
		data := make([]byte, []int{0, 1, 40, 300, 300, 5000}[random.IntN(6)])
		for i := range data {
			data[i] = "\x00\r\n\xffa"[random.IntN(5)]
		}
		id := c.Put(random.IntN(3)<<30, random.IntN(2)*5000, 100+random.IntN(900), string(data))
		for range random.IntN(4) {
			c.Do("reserve-job " + id)
			c.Do(fmt.Sprintf([]string{"release %s 7 9000", "bury %s 2000"}[random.IntN(2)], id))
			if random.IntN(2) == 0 {
				c.Do("kick-job " + id)
			}
		}
		if random.IntN(10) > 0 {
			c.Expect("delete "+id, "DELETED")
		}
	}
	c.Do("use graveyard")
	for range 5 {
		buried = append(buried, c.Put(0, 0, 60, "x"))
	}
	slices.Reverse(buried)
	for _, id := range buried {
		c.Do("reserve-job " + id)
		c.Expect("bury "+id+" 0", "BURIED")
	}
	return last + 4, buried
}

// describe returns each job's stats and body, and apart from those its age and time left.
func describe(t *testing.T, c *testbed.Client, last int) (jobs map[int]map[string]string, times map[int][2]int) {
	t.Helper()
	jobs, times = map[int]map[string]string{}, map[int][2]int{}
	for id, found := range pipeline(c, last, peek) {
		if found.line != "NOT_FOUND" {
			stats := c.Stats(fmt.Sprint("stats-job ", id))
			times[id] = [2]int{number(t, stats["age"]), number(t, stats["time-left"])}
			stats["body"], stats["age"], stats["time-left"], stats["file"] = found.body, "", "", ""
			jobs[id] = stats
		}
	}
	return jobs, times
}

var number = testbed.Number

func TestSwitchKeepsEveryJob(t *testing.T) {
	for seed := range uint64(3) {
		dir := t.TempDir()
		old := testbed.Beanstalkd(t, "-b", dir, "-s", fmt.Sprint(8192<<seed), "-F")
		c := old.Dial()
		last, buried := churn(c, rand.New(rand.NewPCG(seed, 0)))
		if stats := c.Stats("stats"); stats["binlog-records-migrated"] == "0" || stats["binlog-oldest-index"] == "1" {
			t.Fatal("beanstalkd has not compacted")
		}
		want, wantTimes := describe(t, c, last)
		old.Kill()
		originals := snapshot(t, dir)

		s := testbed.Start(t, "-b", dir, "-s", "8192", "-z", "10")
		for start := range 2 {
			if imported := strings.Contains(s.Log(), "imported"); imported != (start == 0) || strings.Contains(s.Log(), "WRN") {
				t.Errorf("start %d says: %s", start, s.Log())
			}
			got, times := describe(t, s.Dial(), last)
			if len(got) != len(want) {
				t.Errorf("%d jobs, want %d", len(got), len(want))
			}
			for id := range want {
				if !maps.Equal(got[id], want[id]) {
					t.Fatalf("job %d is %.40q, want %.40q", id, got[id], want[id])
				}
				// What a delayed job gains in age it loses in time left, give or take the rounding.
				aged, waited := times[id][0]-wantTimes[id][0], wantTimes[id][1]-times[id][1]
				if want[id]["state"] == "delayed" && (aged-waited > 1 || waited-aged > 1) || aged < 0 || aged > 1000 {
					t.Errorf("job %d has the age and time left %v, and had %v", id, times[id], wantTimes[id])
				}
			}
			s.Stop() // a crash would skip ids
			s = testbed.Start(t, "-b", dir, "-s", "8192", "-z", "10")
		}

		c = s.Dial()
		c.Do("use graveyard")
		for _, id := range buried {
			c.Expect("peek-buried", "FOUND "+id+" 1")
			c.Expect("kick 1", "KICKED 1")
		}
		if id := c.Put(0, 0, 60, "new"); number(t, id) != last+1 {
			t.Errorf("the next id is %s, want %d", id, last+1)
		}
		wantFiles(t, filepath.Join(dir, "beanstalkd.1"), originals)
	}
}

func TestEachServerKeepsTheOtherOut(t *testing.T) {
	dir := t.TempDir()
	old := testbed.Beanstalkd(t, "-b", dir, "-s", "4096")
	old.Dial().Put(0, 0, 60, body(1))
	originals := snapshot(t, dir)
	run(t, serveCommand(t, dir), 10, "in use")
	run(t, repairCommand(t, dir), 10, "in use")
	wantFiles(t, dir, originals)
	old.Kill()

	s := testbed.Start(t, "-b", dir)
	run(t, exec.Command(testbed.Program(t, "beanstalkd"), "-l", "127.0.0.1", "-p", testbed.FreePort(t), "-b", dir), 10, "lock")
	wantJobs(t, s.Dial(), 1)
}

func TestATornBinlogIsOrdinary(t *testing.T) {
	dir := filled(t, testbed.Beanstalkd, 30)
	edit(t, dir, 30, func(data []byte, at int) { clear(data[at+5:]) })
	s := testbed.Start(t, "-b", dir)
	s.AwaitLog("left unfinished")
	c := s.Dial()
	wantJobs(t, c, 30, 30)
	c.Expect(testbed.PutCommand(0, 0, 60, "new"), "INSERTED 31")
}

func TestABodyThatLacksOnlyItsEndingIsKept(t *testing.T) {
	dir := filled(t, testbed.Beanstalkd, 3)
	edit(t, dir, 3, func(data []byte, at int) { clear(data[at+len(body(3)):]) })
	wantJobs(t, testbed.Beanstalkd(t, "-b", clone(t, dir), "-s", "4096").Dial(), 3)
	wantJobs(t, testbed.Start(t, "-b", dir).Dial(), 3)
}

func TestBeanstalkdRunsAgainAfterTheSwitch(t *testing.T) {
	dir := filled(t, testbed.Beanstalkd, 3)
	s := testbed.Start(t, "-b", dir)
	s.Stop()

	// Left idle, it is no reason to refuse.
	old := testbed.Beanstalkd(t, "-b", dir, "-s", "4096")
	old.Dial().Expect("peek 1", "NOT_FOUND")
	old.Kill()
	s.Restart()
	s.AwaitLog("hold no jobs")
	s.Stop()

	old.Restart()
	c := old.Dial()
	c.Expect(testbed.PutCommand(0, 0, 60, body(4)), "INSERTED 1")
	c.Expect(testbed.PutCommand(0, 0, 60, body(5)), "INSERTED 2")
	old.Kill()
	originals := snapshot(t, dir)
	run(t, serveCommand(t, dir), 1, "beanstalkd has run here", "beanpole repair "+dir)
	wantFiles(t, dir, originals)

	run(t, repairCommand(t, dir), 0, "binlog: 2. Their ids are raised by 3.", "Jobs saved: 5. The next id is 6.")
	s.Restart()
	c = s.Dial()
	wantJobs(t, c, 5)
	for id := 1; id <= 5; id++ {
		c.Expect("reserve", fmt.Sprint("RESERVED ", id, " ", len(body(id))))
	}
}

// A sentJob is a put that beanstalkd may or may not have got to.
type sentJob struct {
	body         string
	acknowledged bool
	deleted      bool // a delete was sent right after the put
	inFlight     bool // the kill may have come before that delete was written
}

// killInBurst kills beanstalkd amid puts and deletes, and adds them to sent.
func killInBurst(t *testing.T, old *testbed.Server, dir string, round int, sent map[int]*sentJob) {
	t.Helper()
	c := old.Dial()
	first := number(t, c.Put(0, 0, 60, body(round*1000)))
	sent[first] = &sentJob{body: body(round * 1000), acknowledged: true}
	var burst strings.Builder
	for i := 1; i < 200; i++ {
		job := &sentJob{body: body(round*1000 + i), deleted: i%20 != 0}
		sent[first+i] = job
		burst.WriteString(testbed.PutCommand(0, 0, 60, job.body) + "\r\n")
		if job.deleted {
			fmt.Fprintf(&burst, "delete %d\r\n", first+i)
		}
	}
	c.Send(burst.String())
	const answered = 50
	for id := first + 1; id <= first+answered; id++ {
		wantReply(t, c, fmt.Sprint("INSERTED ", id))
		if sent[id].acknowledged = true; sent[id].deleted {
			wantReply(t, c, "DELETED")
		}
	}
	old.Kill()

	// Commands are written in order, so only the last put can lack its delete.
	stored := storedBodies(t, dir)
	for id := first + 199; id > first+answered; id-- {
		if stored[sent[id].body] {
			sent[id].inFlight = true
			break
		}
	}
}

func wantReply(t *testing.T, c *testbed.Client, want string) {
	t.Helper()
	if line, _ := c.Reply(); line != want {
		t.Fatalf("got %q, want %q", line, want)
	}
}

var wholeBody = regexp.MustCompile(`<body of job \d+>0{200}`)

// storedBodies finds the whole bodies in a directory, without reading any record.
func storedBodies(t *testing.T, dir string) map[string]bool {
	t.Helper()
	stored := map[string]bool{}
	for _, data := range snapshot(t, dir) {
		for _, found := range wholeBody.FindAllString(data, -1) {
			stored[found] = true
		}
	}
	return stored
}

// The kills fall in the midst of beanstalkd's writes, and its restarts take in
// whatever they left. What it then serves cannot say which jobs are right: it takes
// a record that is cut before its state for a delete, and serves a torn body even
// over a whole copy.
func TestSwitchFromAKilledBeanstalkd(t *testing.T) {
	dir := t.TempDir()
	old := testbed.Beanstalkd(t, "-b", dir, "-s", "32768", "-F")
	sent := map[int]*sentJob{}
	for kills := 1; kills <= 10; kills++ {
		killInBurst(t, old, dir, kills, sent)
		stored, copied := storedBodies(t, dir), clone(t, dir)
		old.Restart()
		s := testbed.Start(t, "-b", copied)
		ours, _ := describe(t, s.Dial(), len(sent))
		theirs, _ := describe(t, old.Dial(), len(sent))
		s.Kill()

		destroyed := 0
		for id, job := range sent {
			got, served := ours[id], theirs[id]
			wanted := stored[job.body] && (!job.deleted || job.inFlight && (served != nil || got != nil))
			if wanted != (got != nil) || wanted && got["body"] != job.body {
				t.Fatalf("job %d is %.40q; it was sent as %+v, and wanted is %v", id, got, job, wanted)
			}
			if wanted && served != nil {
				if served["body"] = job.body; !maps.Equal(got, served) {
					t.Fatalf("job %d is %.40q, want %.40q", id, got, served)
				}
			}
			if job.acknowledged && !job.deleted && !wanted {
				destroyed++
			}
		}
		// A kill can cost beanstalkd two: its compaction removes a file before it copies the
		// last job in it, and it takes a copy that is cut within the id for another job's delete.
		if destroyed > 2*kills {
			t.Fatalf("%d acknowledged jobs are in no file after %d kills", destroyed, kills)
		}
	}
}
