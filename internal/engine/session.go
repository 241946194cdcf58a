package engine

import (
	"beanpole/internal/config/access"
	"beanpole/internal/engine/diagnosis"
	"beanpole/tube"
)

// A Session is the engine's part of one client's connection. In a cluster every
// node has a session for every client, but only the client's own node replies.
//
// The fields down to noWait are shared state, and belong in the snapshot and the digest.
type Session struct {
	origin Origin
	permit *access.Permit
	opened tube.Time
	client *tube.Client // nil before Connect and after Disconnect
	sweep  *sweep       // the command under way, if it takes many steps
	puts   int          // since the last reservation; see IsWorkersPut
	byID   bool         // its postponed reservation is from reserve-job
	told   Told         // what it has said of itself and its jobs
	ended  Ended        // its last delete, release or bury
	noWait bool         // its reserves time out at once, since the client has hung up

	out     Output // nil if nobody in this process wants the replies
	awaited Awaited
	listing *listing // the reply under way, if it is long
	search  *search  // likewise
	census  *census  // likewise
	recent  *Recent  // nil until there is something to remember
	label   string   // its name in the history, once that has needed it

	polls *diagnosis.Polls // nil until a poll has found nothing; see symptoms
	lost  loss

	unlogged unlogged

	local    bool      // its client is or was connected to this process, which audits it
	changing *changing // the command under way, if it is audited
	imports  *Change   // the jobs that it has imported since its last line in the audit
}

// An Origin tells where a session's client is connected.
type Origin struct {
	Node string // empty outside a cluster
	Conn uint64 // the connection's number there
	Peer access.Peer
}

// NewSession returns a session that is ready for its Connect. The output may be nil.
func NewSession(origin Origin, out Output) *Session {
	return &Session{origin: origin, out: out, local: out != nil}
}

// SetLocal has a session audited although it has no output, since its client has already left.
func (s *Session) SetLocal() { s.local = true }

// Origin returns where the session's client is connected.
func (s *Session) Origin() Origin { return s.origin }

// SetNode names the node that the client is connected to. It must precede Connect.
func (s *Session) SetNode(name string) { s.origin.Node = name }

// Attach gives a restored session its output.
func (s *Session) Attach(out Output) {
	if s.out, s.local = out, true; s.Held() > 0 {
		s.needRecent() // an earlier release has not noted what kind its jobs are
	}
}

// Detach discards the session's replies from now on.
func (s *Session) Detach() { s.out = nil }

// Client returns the id that the session has in the queue. It must be connected.
func (s *Session) Client() uint64 { return s.client.ID() }

// Used returns the tube of the session's puts.
func (s *Session) Used() string {
	if s.unlogged.Used != "" {
		return s.unlogged.Used
	}
	return s.loggedUsed()
}

// Waiting reports whether the session is in a reserve that has no answer yet.
func (s *Session) Waiting() bool { return s.client != nil && s.client.Waiting() }

// Suspended reports whether the session has had a Suspend, and no Resume since.
func (s *Session) Suspended() bool { return s.client != nil && s.client.Suspended() }

// Held returns how many jobs the session has reserved.
func (s *Session) Held() int {
	if s.client == nil {
		return 0
	}
	count, _ := s.client.Held()
	return count
}

// NeedsStep reports whether the session's last command goes on with a Step.
func (s *Session) NeedsStep() bool { return s.sweep != nil || s.Unconfirmed() != 0 }

// Busy reports whether the session NeedsStep, is Replying or is Awaiting.
func (s *Session) Busy() bool { return s.NeedsStep() || s.Replying() || s.awaited.Job != 0 }

// WatchCount returns the length of the watch list.
func (s *Session) WatchCount() int {
	switch {
	case s.unlogged.Watched != nil:
		return len(s.unlogged.Watched)
	case s.client == nil:
		return 1
	}
	return s.client.WatchCount()
}
