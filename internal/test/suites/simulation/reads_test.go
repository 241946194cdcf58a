package simulation_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/beanstalkd/go-beanstalk"
)

// A talker sends the protocol's own lines.
type talker struct {
	*world
	net.Conn
	replies *bufio.Reader
}

func (w *world) talk(peer int) talker {
	conn := w.dial(peer)
	return talker{w, conn, bufio.NewReader(conn)}
}

// ask returns a whole reply, or nothing if the node has closed the connection.
func (c talker) ask(command string) string {
	fmt.Fprint(c, command, "\r\n")
	return c.reply()
}

func (c talker) reply() string {
	line, _ := c.replies.ReadString('\n')
	words, size := strings.Fields(line), 0
	if len(words) < 2 || !slices.Contains([]string{"OK", "RESERVED", "FOUND"}, words[0]) {
		return strings.TrimSpace(line)
	}
	_, _ = fmt.Sscan(words[len(words)-1], &size)
	body := make([]byte, size+2)
	_, _ = io.ReadFull(c.replies, body)
	return line + string(body)
}

func (c talker) expect(command, part string) {
	c.t.Helper()
	if got := c.ask(command); !strings.Contains(got, part) {
		c.t.Fatalf("%q got %q, which lacks %q", command, got, part)
	}
}

// pollRound is one round of an idle Laravel worker.
func (c talker) pollRound(tubes ...string) {
	c.t.Helper()
	for _, name := range tubes {
		c.expect("watch "+name, "WATCHING")
		for line := range strings.Lines(c.ask("list-tubes-watched")) {
			if other, ok := strings.CutPrefix(strings.TrimSpace(line), "- "); ok && other != name {
				c.expect("ignore "+other, "WATCHING")
			}
		}
		c.expect("reserve-with-timeout 0", "TIMED_OUT")
	}
}

func (w *world) lastApplied() (index uint64) {
	for i := range w.copies.hashes {
		index = max(index, i)
	}
	return index
}

func (w *world) startAtTheLatestLevel() {
	w.startAll()
	w.sleep(5 * time.Second)
}

func TestAnIdleWorkerAndObserversWriteNothing(t *testing.T) {
	scenario(t, "", func(w *world) {
		w.startAtTheLatestLevel()
		worker := w.talk(w.allBut(w.leader())[0])
		defer worker.Close()
		idle := func() {
			worker.pollRound("high", "low")
			for _, peer := range w.allBut() {
				observer := w.talk(peer)
				observer.expect("stats", "current-workers: 1\n")
				observer.expect("stats-tube high", "current-watching: 1\n")
				observer.expect("list-connections", `watching: ["high", "low"]`)
				observer.Close()
			}
			w.sleep(time.Second)
		}
		for range 3 {
			worker.pollRound("high", "low")
		}
		w.sleep(time.Second)
		idle()

		// A read that is held up on its way takes the log instead.
		const rounds, readsInRound = 20, 2 + 3*3
		before := w.lastApplied()
		for range rounds {
			idle()
		}
		if written := w.lastApplied() - before; written > rounds*readsInRound/4 {
			w.t.Errorf("%d rounds wrote %d entries", rounds, written)
		}

		for range 8 {
			worker.pollRound("low")
		}
		observer := w.talk(w.leader())
		defer observer.Close()
		observer.expect("stats-tube high", "NOT_FOUND")
	})
}

func TestANodeThatIsCutOffAnswersNoRead(t *testing.T) {
	for _, read := range []string{"stats-job 1", "reserve-with-timeout 0", "peek 1", "stats-tube default"} {
		scenario(t, read, func(w *world) {
			w.startAtTheLatestLevel()
			lonely := w.leader()
			if len(w.peers) > 3 {
				lonely = w.allBut(lonely)[0]
			}
			worker, operator := w.talk(lonely), w.talk(w.allBut(lonely)[0])
			defer worker.Close()
			defer operator.Close()
			worker.expect("put 0 0 600 1\r\nx", "INSERTED 1")
			worker.expect("reserve-with-timeout 0", "RESERVED 1")
			worker.expect("stats-job 1", "state: reserved")

			for _, other := range w.peers {
				w.network.cut[[2]string{w.peers[lonely].Address, other.Address}] = true
				w.network.cut[[2]string{other.Address, w.peers[lonely].Address}] = true
			}
			operator.expect("release-job 1", "RELEASED")
			if got := worker.ask(read); got != "" {
				w.t.Errorf("the node answered %q", got)
			}
			w.network.heal()
		})
	}
}

// The nodes' clocks differ by seconds, and the last entry is long ago.
func TestAReadSeesTheLeadersTime(t *testing.T) {
	scenario(t, "", func(w *world) {
		w.startAtTheLatestLevel()
		for i, peer := range w.allBut() {
			c, stats := w.talk(peer), fmt.Sprint("stats-job ", i+1)
			c.expect("put 0 0 600 1\r\nx", "INSERTED")
			c.expect(fmt.Sprint("reserve-job ", i+1), "RESERVED")
			w.sleep(30 * time.Second)
			if got := c.ask(stats); !strings.Contains(got, "age: 3") || !strings.Contains(got, "time-left: 56") {
				w.t.Errorf("after 30 s: %s", got)
			}
			c.expect(fmt.Sprint("release ", i+1, " 0 3"), "RELEASED")
			w.sleep(3 * time.Second)
			c.expect(stats, "state: ready")
			c.Close()
		}
	})
}

func TestPipelinedCommandsKeepTheirOrder(t *testing.T) {
	scenario(t, "", func(w *world) {
		w.startAtTheLatestLevel()
		c := w.talk(w.allBut(w.leader())[0])
		defer c.Close()
		steps := [][2]string{
			{"use a", "USING a"}, {"put 0 0 60 1\r\nx", "INSERTED 1"}, {"peek-ready", "FOUND 1"}, {"use default", "USING default"},
			{"stats-tube a", "current-using: 0"}, {"peek-ready", "NOT_FOUND"}, {"watch a", "WATCHING 2"}, {"stats-tube a", "current-watching: 1"},
			{"ignore default", "WATCHING 1"}, {"ignore a", "NOT_IGNORED"}, {"reserve-with-timeout 0", "RESERVED 1"},
			{"stats-job 1", "reserves: 1"}, {"delete 1", "DELETED"}, {"stats-job 1", "NOT_FOUND"}, {"stats", "cmd-stats-job: 2\n"},
		}
		var all strings.Builder
		for _, step := range steps {
			all.WriteString(step[0] + "\r\n")
		}
		fmt.Fprint(c, all.String())
		for _, step := range steps {
			if got := c.reply(); !strings.Contains(got, step[1]) {
				w.t.Fatalf("%q got %q", step[0], got)
			}
		}
	})
}

// goRound is work by a client that also polls another tube, as Laravel does. Its own tube must
// still be the one that it reserves from, and a job that it holds must be shown so.
func (c *connection) goRound() bool {
	if c.Standard.TubeSet = *beanstalk.NewTubeSet(c.Standard, c.tube); !c.do(reserve, job{}) {
		return false
	}
	id, _, err := beanstalk.NewTubeSet(c.Standard, "empty").Reserve(0)
	if err == nil {
		c.t.Errorf("a tube without jobs gave job %d", id)
	}
	if !c.answered(err) {
		return false
	}
	for _, j := range c.held {
		stats, err := c.Standard.StatsJob(j.id)
		if !c.answered(err) {
			return false
		}
		if stats["state"] != "reserved" {
			c.t.Errorf("job %d is held, and has the statistics %v: %v", j.id, stats, err)
		}
	}
	if len(c.held) > 1 {
		j := c.held[0]
		c.held = c.held[1:]
		return c.do(remove, j)
	}
	return c.work()
}

func TestWorkersThatGoRoundAmongFaults(t *testing.T) {
	for seed := range max(1, *seeds-2) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			simulateWith(t, seed, func(w *world) []porcupine.Operation {
				w.startAll()
				clients := w.newCrowd()
				defer clients.cancel()
				for range 2 {
					clients.add((*connection).goRound, recordedTubes...)
				}
				w.causeFaults()
				clients.stop()
				return w.finish()
			})
		})
	}
}
