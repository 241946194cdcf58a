package server

import (
	"fmt"
	"strconv"
	"testing"

	"beanpole/internal/cli/bench"
	"beanpole/internal/config/rules"
	"beanpole/tube"
)

func TestPutsThatWaitForKeysCostAPassNoMoreThanOneDoes(t *testing.T) {
	const jobs, producers = 20_000, 2000
	r := newPassRig(t, hotServer(t, inMemory))
	put := func(n int) []byte { return bench.AppendPut(nil, 0, []byte(strconv.Itoa(n))) }
	var all []byte
	for id := 1; id <= jobs; id++ {
		all = append(all, put(id)...)
	}
	for r.send(all); r.server.engine.Queue().LastID() < jobs; {
		r.pass()
	}
	if err := r.server.setRules(rules.Set{Policies: []tube.Policy{{Match: "*", Unique: true}}}); err != nil {
		t.Fatal(err)
	}
	var links []*recordingLink
	for i := range producers {
		links = append(links, r.send(put(jobs-i)))
	}
	if r.pass(); len(r.server.waits.all) != 1 || len(r.server.runnable) != 0 || !r.server.engine.MayLackKeys() {
		t.Fatalf("a pass leaves %d conditions to check, and %d connections to run", len(r.server.waits.all), len(r.server.runnable))
	}
	r.server.conns[2].close() // the first that waits
	for range 30 {
		r.pass()
	}
	for i := 1; i < producers; i++ {
		if got := links[i].got.String(); got != fmt.Sprintf("INSERTED %d\r\n", jobs-i) {
			t.Fatalf("the duplicate of job %d got %q", jobs-i, got)
		}
	}
}
