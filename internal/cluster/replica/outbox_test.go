package replica

import (
	"slices"
	"testing"

	"beanpole/internal/engine"
	"beanpole/protocol"
	"beanpole/tube"
)

// A sender is an outbox that has joined, and has sent one batch of some size.
type sender struct {
	outbox
	t   *testing.T
	now tube.Time
}

func newSender(t *testing.T, size int) *sender {
	s := &sender{outbox: newOutbox(1), t: t}
	s.wantSent(0)
	s.applied(s.now)
	s.open = make([]byte, size)
	s.seal()
	s.wantSent(1)
	return s
}

func (s *sender) proposals() (numbers []uint64) {
	s.send(s.now, func(number uint64, _ []byte) { numbers = append(numbers, number) })
	return numbers
}

func (s *sender) wantSent(want ...uint64) {
	s.t.Helper()
	if got := s.proposals(); !slices.Equal(got, want) {
		s.t.Fatalf("sent the batches %v, want %v", got, want)
	}
}

// probe lets the time run out, and returns the probe that is then sent.
func (s *sender) probe() uint64 {
	s.t.Helper()
	s.now = s.nextSend()
	sent := s.proposals()
	if len(sent) != 1 || sent[0] < firstProbe {
		s.t.Fatalf("sent the batches %v, want one probe", sent)
	}
	return sent[0]
}

func TestASmallBatchIsSentAgainAfterAWhile(t *testing.T) {
	s := newSender(t, maxBlindResend)
	s.wantSent()
	s.now = s.nextSend()
	s.wantSent(1)
}

func TestALargeBatchIsSentAgainOnlyIfAProbeOvertakesIt(t *testing.T) {
	s := newSender(t, maxBlindResend+1)
	first, second := s.probe(), s.probe()
	s.wantSent()
	s.passedOver(first)
	s.wantSent(1)

	s.passedOver(second) // it left before the copy did
	s.wantSent()
	s.passedOver(s.probe())
	s.wantSent(1)
}

func TestAProbeSaysNothingOfLaterBatches(t *testing.T) {
	s := newSender(t, maxBlindResend+1)
	probe := s.probe()
	s.open = make([]byte, maxBlindResend+1)
	s.seal()
	s.wantSent(2)
	s.applied(s.now)
	s.passedOver(probe)
	s.wantSent()
}

func TestALargePutThatIsLostStillRunsOnce(t *testing.T) {
	l := newLeader(t, nil)
	l.Submit(engine.Input{Kind: engine.Command, Session: l.session, Command: &protocol.Command{Verb: protocol.Put, Body: make([]byte, 1<<20)}})
	l.Replica.Propose(l.now, l.now)
	l.proposals = nil
	if l.settle(); string(l.replies) != "INSERTED 1\r\n" {
		t.Errorf("the put got %q", l.replies)
	}
}
