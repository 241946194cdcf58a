package daemon

import (
	"os"
	"os/signal"
	"syscall"

	"beanpole/internal/daemon/handover"
	"beanpole/internal/sys/host"
)

// signals are those that a server acts on and then goes on serving.
type signals struct {
	drain, reload, upgrade chan os.Signal
}

func catchSignals() *signals {
	signal.Ignore(syscall.SIGPIPE) // a closed standard error must not stop the queue
	s := &signals{make(chan os.Signal, 1), make(chan os.Signal, 1), make(chan os.Signal, 1)}
	s.catch()
	return s
}

func (s *signals) catch() {
	notify(s.drain, host.DrainSignals)
	notify(s.upgrade, handover.Signals)
	signal.Notify(s.reload, syscall.SIGHUP)
}

// ignoreReloads is for the moment in which a new program starts in this process.
// SIGHUP would then end it, and it is about to read all files anyway.
func (s *signals) ignoreReloads() { signal.Ignore(syscall.SIGHUP) }

// notify is signal.Notify, except that an empty list means no signal and not all.
func notify(c chan<- os.Signal, list []os.Signal) {
	for _, one := range list {
		signal.Notify(c, one)
	}
}
