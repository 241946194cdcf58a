package tcp

import (
	"cmp"
	"time"

	"github.com/rs/zerolog"
)

// Config describes a Transport.
type Config struct {
	Security Security
	Timing   Timing
	Log      zerolog.Logger
}

// Timing holds a transport's intervals and timeouts. A field that is zero takes
// the default that its comment gives. All nodes of a cluster need the same values.
type Timing struct {
	// Dial (3 s) bounds the opening of a connection.
	Dial time.Duration
	// Redial (50 ms) is the pause after a failure to open or accept one.
	Redial time.Duration
	// Greeting (5 s) bounds the TLS handshake and the greeting.
	Greeting time.Duration
	// Stall (15 s) is how long a write or a call may make no progress.
	Stall time.Duration
	// Keepalive (500 ms) is how often a receiver shows that its link still works.
	Keepalive time.Duration
	// Silence (3 s) is how long a sender waits for a keepalive before it closes the
	// link. TCP alone would back off for minutes after a partition.
	Silence time.Duration
	// Idle (1 min) is how long a sender keeps a link that it has no use for.
	Idle time.Duration
}

func (t Timing) withDefaults() Timing {
	return Timing{
		Dial:      cmp.Or(t.Dial, 3*time.Second),
		Redial:    cmp.Or(t.Redial, 50*time.Millisecond),
		Greeting:  cmp.Or(t.Greeting, 5*time.Second),
		Stall:     cmp.Or(t.Stall, 15*time.Second),
		Keepalive: cmp.Or(t.Keepalive, 500*time.Millisecond),
		Silence:   cmp.Or(t.Silence, 3*time.Second),
		Idle:      cmp.Or(t.Idle, time.Minute),
	}
}
