package daemon

import (
	"os"
	"os/signal"
	"slices"
	"syscall"

	"beanpole/internal/handover"
	"beanpole/internal/host"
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

// ignore is for the moment in which a new program starts in this process, since any
// of the signals would then end it.
func (s *signals) ignore() {
	signal.Ignore(slices.Concat(host.DrainSignals, handover.Signals, []os.Signal{syscall.SIGHUP})...)
}

// notify is signal.Notify, except that an empty list means no signal and not all.
func notify(c chan<- os.Signal, list []os.Signal) {
	for _, one := range list {
		signal.Notify(c, one)
	}
}
