package testbed

import (
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A Server is a queue server's process, listening on loopback.
type Server struct {
	*Process
	Addr string // Host:Port
	Host string
	Port string

	program  string
	args     []string
	env      []string // beside the test's own
	stateDir string
}

// Start runs beanpole with the given flags on a free port, and waits until it serves.
func Start(t testing.TB, args ...string) *Server {
	t.Helper()
	return StartProgram(t, Binary(t), args...)
}

// Beanstalkd is Start for the real beanstalkd. Its total-connections counts
// the one that found it listening.
func Beanstalkd(t testing.TB, args ...string) *Server {
	t.Helper()
	return StartProgram(t, Program(t, "beanstalkd"), args...)
}

// StartProgram is Start for any build of beanpole, such as the Released one.
func StartProgram(t testing.TB, program string, args ...string) *Server {
	t.Helper()
	return startWith(t, nil, program, args)
}

func startWith(t testing.TB, env []string, program string, args []string) *Server {
	t.Helper()
	s := &Server{Host: "127.0.0.1", Port: FreePort(t), program: program, args: args, env: env, stateDir: t.TempDir()}
	s.Addr = net.JoinHostPort(s.Host, s.Port)
	s.launch(t)
	return s
}

// Restart kills the server if it is running, and starts it on the same port
// with the same flags and any more. It finds its log again, also without -b.
func (s *Server) Restart(more ...string) {
	s.t.Helper()
	s.Kill()
	s.args = slices.Concat(s.args, more)
	s.launch(s.t)
}

// RestartAs is Restart with another program, as in an upgrade.
func (s *Server) RestartAs(program string) {
	s.t.Helper()
	s.program = program
	s.Restart()
}

func (s *Server) launch(t testing.TB) {
	t.Helper()
	cmd := exec.Command(s.program, slices.Concat([]string{"-l", s.Host, "-p", s.Port}, s.args)...)
	cmd.Env = append(cmd.Environ(), s.env...)
	s.Process = spawn(t, cmd, s.stateDir)
	Eventually(t, "the server to start", func() bool {
		if s.Exited() {
			t.Fatalf("%s exited at its start", s.program)
		}
		if filepath.Base(s.program) != "beanstalkd" {
			return strings.Contains(s.Log(), "serving")
		}
		return listening(s.Addr)
	})
}

func listening(address string) bool {
	conn, err := net.Dial("tcp", address)
	return err == nil && conn.Close() == nil
}

// Dial connects a client to the server.
func (s *Server) Dial() *Client {
	s.t.Helper()
	return Dial(s.t, s.Addr)
}

// FreePort returns a port on 127.0.0.1 that stays the test's own while servers
// come and go on it. It lies below those that the system hands out, and a UDP
// socket of the same number keeps other tests off it.
func FreePort(t testing.TB) string {
	t.Helper()
	for port := 20000; port < 32000; port++ {
		address := "127.0.0.1:" + strconv.Itoa(port)
		claim, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		if l, err := net.Listen("tcp", address); err == nil && l.Close() == nil {
			t.Cleanup(func() { _ = claim.Close() })
			// A child that another test is forking holds the listener until its exec.
			Eventually(t, "the port to be let go", func() bool { return !listening(address) })
			return strconv.Itoa(port)
		}
		_ = claim.Close()
	}
	t.Fatal("no port is free")
	return ""
}
