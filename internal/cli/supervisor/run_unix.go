//go:build unix

package supervisor

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"beanpole/internal/cli/child"
)

// A supervisor carries out its planner's decisions, on one goroutine.
type supervisor struct {
	*Settings
	planner   planner
	monitor   monitor
	watchdog  *child.Watchdog
	output    output
	processes map[int]*process // by the planner's ids
	exits     chan exit
	readings  chan *reading

	reached, away bool // whether a poll has ever succeeded, and whether the last has failed
}

type exit struct {
	id    int
	state *os.ProcessState
}

// Run supervises until SIGTERM or SIGINT, and returns once its workers have gone.
func Run(ctx context.Context, settings *Settings) error {
	if _, err := exec.LookPath(settings.Command[0]); err != nil {
		return fmt.Errorf("cannot run the command: %w", err)
	}
	stops, hangups := make(chan os.Signal, 2), make(chan os.Signal, 1)
	signal.Notify(stops, os.Interrupt, syscall.SIGTERM)
	signal.Notify(hangups, syscall.SIGHUP)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a closed output must not kill the workers
	watchdog, err := child.StartWatchdog(settings.WatchdogCommand)
	if err != nil {
		return fmt.Errorf("cannot start the watchdog: %w", err)
	}
	defer watchdog.Stop()
	s := &supervisor{
		Settings: settings, planner: planner{Limits: settings.Limits}, monitor: monitor{Settings: settings, id: rand.Text()[:10]},
		watchdog: watchdog, processes: map[int]*process{}, exits: make(chan exit), readings: make(chan *reading),
	}
	abort, kill := context.WithCancel(ctx)
	defer kill()
	s.publish(s.planner.status())
	go s.monitor.run(abort, s.readings)
	err = s.supervise(abort, stops, hangups)
	return errors.Join(err, s.stopAll(stops, kill))
}

func (s *supervisor) supervise(abort context.Context, stops, hangups <-chan os.Signal) error {
	ticker := time.NewTicker(pollEvery) // a frozen server yields no readings
	defer ticker.Stop()
	for {
		select {
		case <-stops:
			return nil
		case <-hangups:
			s.Log.Info().Int("workers", len(s.processes)).Msg("replacing the workers")
			s.planner.replaceAll()
		case r := <-s.readings:
			if errors.Is(r.err, errUnfit) && !s.reached {
				return r.err
			}
			s.follow(r)
		case e := <-s.exits:
			s.noteExit(e)
		case <-ticker.C:
		}
		for _, id := range s.planner.starts(time.Now()) {
			s.start(abort, id)
		}
		s.publish(s.planner.status())
	}
}

func (s *supervisor) publish(own status) {
	s.monitor.own.Store(&own)
	s.monitor.hasWorkers.Store(len(s.processes) > 0)
}

func (s *supervisor) follow(r *reading) {
	switch away := r.err != nil; {
	case away && !s.away:
		s.Log.Warn().Err(r.err).Msg("cannot read the server, so the number of workers stays")
	case !away && (s.away || !s.reached):
		s.Log.Info().Strs("tubes", s.Tubes).Msg("following the server")
	}
	s.away, s.reached = r.err != nil, s.reached || r.err == nil
	now, level, stalled := time.Now(), s.planner.level, s.planner.stall.periods > 0
	if s.planner.follow(now, s.monitor.id, r); s.planner.level != level {
		s.Log.Info().Int("workers", s.planner.level).Int("servable", r.servable).Int("reserved", r.reserved).
			Int("supervisors", 1+len(r.others)).Msg("scaling")
	}
	if !stalled && s.planner.stall.periods > 0 {
		s.Log.Warn().Int("servable", r.servable).Msg("jobs wait although a worker holds none: it may hang, or watch other tubes")
	}
	workers := newInspection(r)
	s.killOverstaying(workers)
	if r.holders == nil && !s.away {
		return // the next list will tell which workers are idle
	}
	busy := func(id int) bool { return workers.seemsBusy(s.processes[id]) }
	for _, id := range s.planner.stops(now, busy) {
		s.Log.Info().Int("pid", s.processes[id].pid()).Msg("stopping a worker")
		s.processes[id].stop()
	}
}

// killOverstaying ends the workers that were told to stop, and stay on without a job.
func (s *supervisor) killOverstaying(workers inspection) {
	if workers.census == nil && workers.err == nil {
		return
	}
	for _, w := range s.planner.workers {
		p := s.processes[w.id]
		// A young worker is traced too, since it may have lost its connection when it hangs.
		if w.stopping() || time.Since(w.started) < provenAfter {
			workers.trace(p)
		}
		var v verdict
		if w.stopping() && workers.provesIdle(p) {
			v = p.overstay.idleIn(workers.census, time.Now(), s.KillAfter)
		} else {
			v = p.overstay.mayHoldJob()
		}
		switch v {
		case leave:
		case suspend:
			p.signalGroup(syscall.SIGSTOP)
		case resume:
			p.signalGroup(syscall.SIGCONT)
		case kill:
			p.signalGroup(syscall.SIGKILL)
			s.Log.Warn().Int("pid", p.pid()).Stringer("after", s.KillAfter).Msg("killing a worker that holds no job and does not heed SIGTERM")
		}
	}
}

func (s *supervisor) start(abort context.Context, id int) {
	p, err := startProcess(abort, s.Command, &s.output)
	if err != nil {
		s.planner.exited(time.Now(), id, false)
		s.Log.Error().Err(err).Msg("cannot start a worker")
		return
	}
	forget, err := s.watchdog.Watch(p.cmd)
	if err != nil {
		s.Log.Warn().Err(err).Msg("the watchdog is gone: if this supervisor is killed, its workers will run on")
	}
	s.processes[id] = p
	s.Log.Info().Int("pid", p.pid()).Msg("started a worker")
	go func() {
		state := p.wait(abort)
		forget()
		s.exits <- exit{id, state}
	}()
}

func (s *supervisor) noteExit(e exit) {
	delete(s.processes, e.id)
	now := time.Now()
	if !s.planner.exited(now, e.id, e.state.Success()) {
		s.Log.Info().Int("pid", e.state.Pid()).Stringer("result", e.state).Msg("a worker has ended")
		return
	}
	event, text := s.Log.Warn, "a worker has crashed"
	if s.planner.crashes >= 3 {
		event, text = s.Log.Error, "workers keep crashing"
	}
	event().Int("pid", e.state.Pid()).Stringer("result", e.state).
		Stringer("backoff", max(0, s.planner.notBefore.Sub(now)).Round(time.Millisecond)).Msg(text)
}

func (s *supervisor) stopAll(stops <-chan os.Signal, kill func()) (err error) {
	if len(s.processes) > 0 {
		s.Log.Info().Int("workers", len(s.processes)).Msg("waiting for the workers; another signal kills them")
	}
	s.publish(status{}) // so that the other supervisors take over while the last jobs end
	for _, w := range s.planner.active() {
		w.stopped = time.Now()
		s.processes[w.id].stop()
	}
	for len(s.processes) > 0 {
		select {
		case e := <-s.exits:
			s.noteExit(e)
		case r := <-s.readings:
			s.killOverstaying(newInspection(r))
		case <-stops:
			err = errors.New("aborted by a second signal")
			kill()
		}
	}
	return err
}
