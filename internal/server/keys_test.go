package server

import (
	"strconv"
	"testing"

	"github.com/rs/zerolog"

	"beanpole/internal/cli/bench"
	"beanpole/internal/config/access"
	"beanpole/internal/config/rules"
	"beanpole/internal/server/transport"
	"beanpole/tube"
)

// A keptLink keeps the last bytes that were written to it.
type keptLink struct {
	hotLink
	last string
}

func (l *keptLink) Write(p transport.Pieces) (int, error) {
	l.last = string(p[0])
	return p.Len(), nil
}

func TestOnlyItsOwnProducersWaitForATubesKeys(t *testing.T) {
	const jobs = 20_000
	s, err := New(t.Context(), Config{MaxJobSize: 100, Log: zerolog.Nop(), Portable: true})
	if err != nil {
		t.Fatal(err)
	}
	s.transport = hotWire{s.transport, func() {}}
	pass := func() {
		if err := s.pass(); err != nil {
			t.Fatal(err)
		}
	}
	var waiting, other keptLink
	producer, _ := acceptor{s}.Accept(&waiting, access.Peer{})
	bystander, _ := acceptor{s}.Accept(&other, access.Peer{})
	put := func(n int) []byte { return bench.AppendPut(nil, 0, []byte(strconv.Itoa(n))) }
	for i := range jobs {
		producer.Receive(put(i+1), false)
		pass()
	}
	if err := s.setRules(rules.Set{Policies: []tube.Policy{{Match: "*", Unique: true}}}); err != nil {
		t.Fatal(err)
	}

	waiting.last = ""
	whole := put(jobs)
	producer.Receive(whole[:len(whole)-3], false)
	producer.Receive(whole[len(whole)-3:], false)
	bystander.Receive(append([]byte("delete 1\r\nuse other\r\n"), put(1)...), false)
	if pass(); waiting.last != "" || other.last != "DELETED\r\nUSING other\r\nINSERTED 20001\r\n" {
		t.Fatalf("after one pass the producer has %q, and the other client %q", waiting.last, other.last)
	}
	for range 20 {
		pass()
	}
	if waiting.last != "INSERTED 20000\r\n" || s.engine.MayLackKeys() {
		t.Errorf("in the end the producer has %q", waiting.last)
	}
}
