package server

import (
	"fmt"
	"strings"
	"testing"
)

// However long a sync takes, a worker's command takes one pass, as it does without one.
func TestWorkersKeepTheirSpeedDuringASync(t *testing.T) {
	const jobs = 100
	r := newSyncRig(t)
	r.send([]byte(strings.Repeat(smallPut, jobs)))
	worker := r.send(nil)
	r.pass()
	r.endSync()

	producer := r.send([]byte(smallPut))
	r.pass()
	ask := func(command, reply string) {
		t.Helper()
		r.read = append(r.read, func() { r.server.conns[2].Receive([]byte(command), false) })
		r.send([]byte(smallPut))
		r.pass()
		r.expect(worker, reply)
	}
	for id := 1; id <= jobs; id++ {
		ask("reserve\r\n", fmt.Sprintf("RESERVED %d 2\r\nhi\r\n", id))
		ask(fmt.Sprintf("delete %d\r\n", id), "DELETED\r\n")
	}
	r.expect(producer, "")
}

func TestPipelinedPutsShareSyncs(t *testing.T) {
	const passes, each = 20, 50
	r := newSyncRig(t)
	producer := r.send(nil)
	for range passes {
		r.read = append(r.read, func() { r.server.conns[1].Receive([]byte(strings.Repeat(smallPut, each)), false) })
		r.pass()
	}
	for _, want := range []int{each, passes * each} {
		r.endSync()
		if got := strings.Count(producer.got.String(), "INSERTED"); got != want {
			t.Fatalf("after %d syncs, %d puts are answered, want %d", r.syncs.Load(), got, want)
		}
	}
}
