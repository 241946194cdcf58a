package replica

import (
	"bytes"
	"errors"
	"testing"

	"beanpole/internal/engine"
	"beanpole/protocol"
)

func TestAnUnsentReservationIsTakenBackFromTheThirdLevelOn(t *testing.T) {
	for level, want := range map[engine.Level]int{engine.SecondLevel: 1, engine.ThirdLevel: 0} {
		l, copied := newLeader(t, nil, int(level)), newLeader(t, nil)
		l.expect(protocol.Command{Verb: protocol.Put, TTR: 600, Body: []byte("a")}, "INSERTED 1")
		before := l.engine.Queue().Now()
		l.input(engine.Input{Kind: engine.Command, Command: &protocol.Command{Verb: protocol.Reserve}})
		l.input(engine.Input{Kind: engine.Command, Command: &protocol.Command{Verb: protocol.Put, Seconds: 600}})
		l.input(engine.Input{Kind: engine.HangUp, UnsentFrom: before + 1})
		var stored bytes.Buffer
		write, err := l.Machine().Snapshot()
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(write(&stored), copied.Machine().Restore(&stored)); err != nil || copied.Digest() != l.Digest() {
			t.Errorf("at level %d the copy differs (%v)", level, err)
		}
		l.input(engine.Input{Kind: engine.Disconnect})
		if got := l.engine.Export().Scheduler().Describe(1).Reserves; int(got) != want {
			t.Errorf("at level %d the job has %d reserves, want %d", level, got, want)
		}
	}
}
