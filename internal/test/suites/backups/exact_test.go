package backups

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"testing"

	"beanpole/internal/test/testbed"
)

// One client changes the jobs of a backlog in a random order, and puts a numbered mark after each
// change. A copy of one moment has exactly the changes up to its highest mark, and perhaps part of
// the next. A copy that took each job as it came to it would miss about half of them.
func TestBackupIsOfOneMoment(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) (worker, source *testbed.Server){
		"log":            single("-F"),
		"bodies on disk": single("-F", "--body-cache", "64kB", "-s", "262144"),
		"in memory":      single("--in-memory"),
		"follower": func(t *testing.T) (_, _ *testbed.Server) {
			leader := testbed.StartCluster(t, 3, "-s", "1048576").Nodes[0].Leader()
			awaitBackups(t, leader.Server)
			return leader.Server, leader.Others()[0].Server
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			worker, source := start(t)
			c := worker.Dial()
			fill(t, c)
			order := rand.New(rand.NewPCG(1, 2)).Perm(backlog)
			x, made := begin(t, source.Addr), 0
			for err := error(nil); !errors.Is(err, io.EOF); err = x.read(128 << 10) {
				check(t, err)
				change(c, order[made]+1)
				c.Put(9, 0, 60, "mark")
				made++
			}

			restored := testbed.Start(t, "-b", restore(t, x.file.Bytes())).Dial()
			marks := 0
			for ; ; marks++ {
				if line, _ := restored.Do(fmt.Sprint("peek ", backlog+marks+1)); line == "NOT_FOUND" {
					break
				}
			}
			if marks < 20 {
				t.Fatalf("only %d of %d changes came before the backup's moment, which shows nothing", marks, made)
			}
			for i, index := range order {
				if id := index + 1; i != marks {
					if got, want := stateOf(t, restored, id), wantedState(id, i < marks); got != want {
						t.Fatalf("with %d marks, the job of change %d is %q, want %q", marks, i, got, want)
					}
				}
			}
		})
	}
}

func single(flags ...string) func(*testing.T) (_, _ *testbed.Server) {
	return func(t *testing.T) (_, _ *testbed.Server) {
		s := testbed.Start(t, flags...)
		return s, s
	}
}

func change(c *testbed.Client, id int) {
	switch id % 4 {
	case 0:
		c.Expect(fmt.Sprint("delete ", id), "DELETED")
	case 1:
		c.Do(fmt.Sprint("move-job ", id, " other"))
	case 2:
		c.Do(fmt.Sprint("reserve-job ", id))
		c.Expect(fmt.Sprint("bury ", id, " 7"), "BURIED")
	case 3:
		c.Do(fmt.Sprint("reserve-job ", id))
		c.Expect(fmt.Sprint("release ", id, " 8 9999"), "RELEASED")
	}
}

func wantedState(id int, changed bool) string {
	if !changed {
		return "default ready 5 0"
	}
	return [...]string{"gone", "other ready 5 0", "default buried 7 1", "default delayed 8 1"}[id%4]
}

func stateOf(t *testing.T, c *testbed.Client, id int) string {
	t.Helper()
	if line, body := c.Do("peek " + strconv.Itoa(id)); line == "NOT_FOUND" {
		return "gone"
	} else if body != bodyOf(id) {
		t.Fatalf("job %d has another body", id)
	}
	job := c.Stats("stats-job " + strconv.Itoa(id))
	return fmt.Sprint(job["tube"], " ", job["state"], " ", job["pri"], " ", job["reserves"])
}
