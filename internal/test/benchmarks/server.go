package main

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"time"

	"beanpole/internal/cli/bench"
	"beanpole/protocol"
)

// A setup is how a server is started.
type setup struct {
	logged bool
	secure bool   // it has a port for TLS too
	config string // the text of its config file, if it has one
	flags  []string
	disk   int // the bytes of the log's file system, if it has one of its own
}

// A server is a running beanpole or beanstalkd.
type server struct {
	*lab
	command []string
	address string
	log     string   // its directory, if it has one
	files   []string // and directories, to be removed with it

	peerAddress   string // empty unless it is a node
	secureAddress string
	trust         *tls.Config // nil without TLS

	process *os.Process
	exited  chan struct{}
	output  bytes.Buffer // to be read once it has exited
	control *bench.Conn
	conns   []net.Conn // closed with the server
}

// with runs a measurement on a fresh server.
func with[T any](ctx context.Context, l *lab, program string, how setup, measure func(*server) (T, error)) (result T, err error) {
	addresses, err := freeAddresses(1)
	if err != nil {
		return result, err
	}
	s, err := l.newServer(program, addresses[0], how)
	if err != nil {
		return result, err
	}
	defer s.remove()
	if err = s.start(ctx); err == nil {
		result, err = measure(s)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", program, err)
	}
	return result, err
}

func freeAddresses(n int) (addresses []string, err error) {
	for range n {
		free, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer free.Close()
		addresses = append(addresses, free.Addr().String())
	}
	return addresses, nil
}

// newServer returns a server that has yet to start, and must be removed.
func (l *lab) newServer(program, address string, how setup) (s *server, err error) {
	host, port, _ := net.SplitHostPort(address)
	s = &server{lab: l, address: address, command: append([]string{program, "-l", host, "-p", port}, how.flags...)}
	if how.logged {
		s.log, err = os.MkdirTemp(l.dir, "beanpole-compare-")
		s.command, s.files = append(s.command, "-b", s.log), append(s.files, s.log)
	}
	if how.config != "" && err == nil {
		var path string
		path, err = s.writeFile([]byte(how.config))
		s.command = append(s.command, "--config", path)
	}
	if how.secure && err == nil {
		err = s.serveTLS()
	}
	if how.disk > 0 {
		s.command = onSmallDisk(s.log, how.disk, s.command...)
	}
	return s, err
}

// writeFile stores a file that lasts as long as the server, and returns its path.
func (s *server) writeFile(data []byte) (string, error) {
	f, err := os.CreateTemp(s.dir, "beanpole-compare-")
	if err != nil {
		return "", err
	}
	defer f.Close()
	s.files = append(s.files, f.Name())
	_, err = f.Write(data)
	return f.Name(), err
}

func (s *server) remove() {
	s.kill()
	for _, path := range s.files {
		_ = os.RemoveAll(path)
	}
}

// start returns once the server has answered a command.
func (s *server) start(ctx context.Context) error {
	if err := s.launch(ctx); err != nil {
		return err
	}
	return s.awaitAnswer(ctx)
}

func (s *server) launch(ctx context.Context) error {
	cmd := exec.CommandContext(ctx, s.command[0], s.command[1:]...)
	// As beanstalkd does, and the earlier builds that lack the flag, keep no log without -b.
	cmd.Env, cmd.Stderr = append(os.Environ(), "BEANPOLE_IN_MEMORY=true"), &s.output
	if err := cmd.Start(); err != nil {
		return err
	}
	s.process, s.exited = cmd.Process, make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(s.exited)
	}()
	return nil
}

func (s *server) awaitAnswer(ctx context.Context) error {
	return await(ctx, "the server to start", func() (bool, error) {
		select {
		case <-s.exited:
			return false, fmt.Errorf("it exited: %s", &s.output)
		default:
		}
		var err error
		if s.control, err = s.connect(ctx, 64<<10); err == nil {
			if _, err = s.control.Do("list-tube-used", protocol.Using); err != nil {
				_ = s.control.Close()
			}
		}
		return err == nil, nil
	})
}

// kill sends SIGKILL, and waits.
func (s *server) kill() {
	if s.process != nil {
		_ = s.process.Kill()
		<-s.exited
	}
	for _, conn := range s.conns {
		_ = conn.(*net.TCPConn).SetLinger(0) // leaves the port free for the next round
		_ = conn.Close()
	}
	s.conns = nil
}

func (s *server) dial(ctx context.Context) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", s.address)
}

// connect returns a connection that lasts as long as the server.
func (s *server) connect(ctx context.Context, expected int) (*bench.Conn, error) {
	conn, err := s.dial(ctx)
	if err != nil {
		return nil, err
	}
	s.conns = append(s.conns, conn)
	return bench.NewConn(conn, expected), nil
}

// resident returns the server's resident memory in MiB.
func (s *server) resident() (float64, error) {
	return procMiB(fmt.Sprintf("/proc/%d/status", s.process.Pid), "VmRSS")
}

// peak returns the most resident memory that the server has had, in MiB.
func (s *server) peak() (float64, error) {
	return procMiB(fmt.Sprintf("/proc/%d/status", s.process.Pid), "VmHWM")
}

// cpu returns the seconds of CPU that the server has used, its own and the kernel's.
func (s *server) cpu() (float64, error) {
	stats, err := s.control.Stats("stats")
	return stats["rusage-utime"] + stats["rusage-stime"], err
}

// awaitStat waits until a counter of stats has a value.
func (s *server) awaitStat(ctx context.Context, key string, want int) error {
	return await(ctx, fmt.Sprintf("%s to be %d", key, want), func() (bool, error) {
		stats, err := s.control.Stats("stats")
		return stats[key] == float64(want), err
	})
}

func await(ctx context.Context, what string, holds func() (bool, error)) error {
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if ok, err := holds(); ok || err != nil || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
	}
	return fmt.Errorf("gave up waiting for %s", what)
}

// pause sleeps, unless the run is interrupted.
func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
