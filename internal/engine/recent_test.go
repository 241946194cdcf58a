package engine

import (
	"bufio"
	"bytes"
	"fmt"
	"strings"
	"testing"

	"beanpole/protocol"
	"beanpole/tube"
)

const laravelBody = `{"uuid":"a","displayName":"Slow","job":"b","maxTries":1,"timeout":5,"data":{}}`

func (c *client) putAndReserve(id int, body string) {
	c.t.Helper()
	c.expect(fmt.Sprintf("put 0 0 1 %d|%s|", len(body), body), fmt.Sprintf("INSERTED %d|", id))
	c.expect("reserve|", fmt.Sprintf("RESERVED %d %d|%s|", id, len(body), body))
}

func TestOnlyTheLaravelJobJustDeletedHasStats(t *testing.T) {
	e := New(nil, LatestLevel, 0)
	c, other := connect(t, e, nil), connect(t, e, nil)
	remembers := func(want uint64) {
		t.Helper()
		for id := range uint64(5) {
			if got := e.scheduler.Describe(id) == nil && e.describeOrDeleted(c.session, id) != nil; got != (id == want && id != 0) {
				t.Errorf("job %d is remembered: %t", id, got)
			}
		}
	}
	for i, body := range []string{laravelBody, "plain", laravelBody} {
		c.putAndReserve(i+1, body)
	}
	for _, step := range [][2]uint64{{1, 1}, {2, 0}, {3, 3}} {
		c.expect(fmt.Sprintf("delete %d|", step[0]), "DELETED|")
		remembers(step[1])
	}
	other.expect("stats-job 3|", "NOT_FOUND|")
	c.expect("delete 3|", "NOT_FOUND|")
	c.expect("reserve-with-timeout 0|", "TIMED_OUT|")
	remembers(0)
}

func TestOnlyALateDeleteIsReported(t *testing.T) {
	e := New(nil, LatestLevel, 0)
	var late []string
	e.SetLateDeletes(func(o *Overrun, took tube.Time) {
		late = append(late, fmt.Sprint(o.Job, " ", o.Tube, " ", o.Class, " ", (o.Until-o.From)/tube.Second, " ", took/tube.Second))
	})
	c, next := connect(t, e, nil), connect(t, e, nil)
	c.putAndReserve(1, laravelBody)
	e.Advance(20*tube.Second+tube.Second/2, 10)
	next.expect("delete 1|", "DELETED|")
	c.expect("delete 1|", "NOT_FOUND|")
	c.putAndReserve(2, "x")
	e.Advance(30*tube.Second, 10)
	c.expect("reserve|", "RESERVED 2 1|x|")
	c.expect("delete 2|", "DELETED|")
	if got := strings.Join(late, ", "); got != "1 default Slow 15 20" {
		t.Errorf("the late deletes are: %s", got)
	}
}

func TestADrainAdmitsABoundedNumberOfAWorkersPuts(t *testing.T) {
	for level, want := range map[Level]int{SecondLevel: 0, ThirdLevel: int(WhileRunning)} {
		e := New(nil, level, 0)
		c := connect(t, e, nil)
		c.putAndReserve(1, "x")
		c.expect("drain-cluster on|", "DRAINING|")
		c.expect("use other|", "USING other|")
		for range WhileRunning + 1 {
			e.Apply(Input{Kind: Command, Session: c.session, Command: &protocol.Command{Verb: protocol.Put}})
		}
		if got := bytes.Count(c.replies, []byte(protocol.Inserted)); got != want {
			t.Errorf("level %d admits %d puts, want %d", level, got, want)
		}
	}
}

// A job has its timeout from the third level on, whether or not its node has restored a snapshot.
func TestCopiesAgreeOnAJobsTimeout(t *testing.T) {
	for level, want := range map[Level]tube.Time{SecondLevel: tube.Second, ThirdLevel: 15 * tube.Second} {
		e := New(nil, level, 0)
		connect(t, e, nil).expect(fmt.Sprintf("put 0 0 1 %d|%s|", len(laravelBody), laravelBody), "INSERTED 1|")
		var stored bytes.Buffer
		if err := e.Save(&stored, nil); err != nil {
			t.Fatal(err)
		}
		copied := New(nil, FirstLevel, 0)
		restored, err := copied.Load(bufio.NewReader(&stored), nil)
		if err != nil {
			t.Fatal(err)
		}
		copied.Install(restored)
		for _, one := range []*Engine{e, copied} {
			one.RaiseLevel(ThirdLevel)
			connect(t, one, nil).expect("reserve|", fmt.Sprintf("RESERVED 1 %d|%s|", len(laravelBody), laravelBody))
			if left := one.scheduler.Describe(1).At - one.scheduler.Now(); left != want {
				t.Errorf("a job of level %d has %d ns", level, left)
			}
		}
		if e.Digest() != copied.Digest() {
			t.Errorf("the copies of level %d differ", level)
		}
	}
}
