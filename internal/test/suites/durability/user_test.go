package durability_test

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"beanpole/internal/test/testbed"
)

// A job is what a user knows of one. The zero job does not exist.
type job struct {
	body, state                                 string
	priority, reserves, releases, buries, kicks int
}

func (j job) String() string {
	return fmt.Sprintf("{%.20q of %d bytes, %s, pri %d, counters %d}",
		j.body, len(j.body), j.state, j.priority, []int{j.reserves, j.releases, j.buries, j.kicks})
}

func (j job) restarted() job {
	if j.state == "reserved" {
		j.state, j.reserves = "ready", j.reserves-1
	}
	return j
}

// A step is a command, the start of its reply, and what it makes of a job.
type step struct {
	command, reply string
	id             int // zero for a put
	result         job
}

// A user works alone on one tube, and so knows what must be in it.
type user struct {
	tube         string
	random       *rand.Rand
	acknowledged *atomic.Int64

	jobs              map[int]job
	puts              int
	inserted, deleted []int // since the last check
	unanswered        step  // sent, and not answered
}

func (u *user) set(id int, j job) {
	if u.jobs[id] = j; j == (job{}) {
		delete(u.jobs, id)
		u.deleted = append(u.deleted, id)
	}
}

// work sends commands until the connection breaks, which is no error.
func (u *user) work(conn *testbed.Client) error {
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(2 * testbed.Patience))
	replies := bufio.NewReader(conn)
	send := func(command string) (line string, alive bool) {
		_, _ = io.WriteString(conn, command+"\r\n") // the read fails too
		line, err := replies.ReadString('\n')
		if err == nil && strings.HasPrefix(line, "RESERVED") {
			_, _ = replies.ReadString('\n')
		}
		return line, err == nil
	}

	for u.unanswered = (step{command: "use " + u.tube, reply: "USING"}); ; u.unanswered = u.next() {
		line, alive := send(u.unanswered.command)
		if !alive {
			return nil
		}
		if !strings.HasPrefix(line, u.unanswered.reply) {
			return fmt.Errorf("%.40q got %q", u.unanswered.command, line)
		}
		id := u.unanswered.id
		if _, err := fmt.Sscanf(line, "INSERTED %d", &id); err == nil {
			u.inserted = append(u.inserted, id)
		}
		if id != 0 {
			u.set(id, u.unanswered.result)
			u.acknowledged.Add(1)
		}
	}
}

func (u *user) next() step {
	if len(u.jobs) <= u.random.IntN(30) {
		u.puts++
		repeats := u.random.IntN(100)
		if u.random.IntN(100) == 0 {
			repeats = 3000 // more than a segment
		}
		j := job{body: strings.Repeat(fmt.Sprintf("%s:%06d ", u.tube, u.puts), 1+repeats), state: "ready", priority: math.MaxInt32 - u.puts}
		return step{testbed.PutCommand(j.priority, 0, 3600, j.body), "INSERTED", 0, j}
	}

	// Old jobs are chosen least, so that compaction has to carry them along.
	ids := slices.Sorted(maps.Keys(u.jobs))
	id := ids[max(u.random.IntN(len(ids)), u.random.IntN(len(ids)))]
	j := u.jobs[id]
	switch choice := u.random.IntN(4); {
	case choice == 0:
		return step{fmt.Sprint("delete ", id), "DELETED", id, job{}}
	case j.state == "ready":
		j.state, j.reserves = "reserved", j.reserves+1
		return step{fmt.Sprint("reserve-job ", id), "RESERVED", id, j}
	case j.state != "reserved":
		j.state, j.kicks = "ready", j.kicks+1
		return step{fmt.Sprint("kick-job ", id), "KICKED", id, j}
	case choice == 1:
		j.state, j.priority, j.buries = "buried", j.priority+1, j.buries+1
		return step{fmt.Sprintf("bury %d %d", id, j.priority), "BURIED", id, j}
	}
	j.state, j.priority, j.releases = "delayed", j.priority+1, j.releases+1
	return step{fmt.Sprintf("release %d %d 86400", id, j.priority), "RELEASED", id, j}
}
