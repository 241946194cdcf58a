//go:build unix

package release_test

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"

	"beanpole/internal/test/testbed"
)

// environment notes the variables that the program heeds, and those that it sets for a worker's command.
func (s survey) environment() {
	authority := testbed.NewAuthority(s)
	secure, web := "127.0.0.1:"+testbed.FreePort(s), "127.0.0.1:"+testbed.FreePort(s)
	serve := exec.Command(s.program, append(authority.Issue("queue").Flags(secure), "--tls-client-ca", authority.Cert, "--http", web)...)
	serve.Env = append(serve.Environ(), "BEANPOLE_HTTP_PASSWORD=secret")
	testbed.Spawn(s, serve).AwaitLog("serving")
	right, _, _ := s.request(web, "GET /metrics", "secret")
	if wrong, _, _ := s.request(web, "GET /metrics", "wrong"); right == http.StatusOK && wrong == http.StatusUnauthorized {
		s.note("variable BEANPOLE_HTTP_PASSWORD")
	}

	// The client gets through only with all three files. It relies on BEANPOLE_SERVER
	// only once its help shows that address, so it never tries the default port.
	own := authority.Issue("client")
	client := func(args ...string) (code int, output string) {
		cmd := exec.Command(s.program, args...)
		cmd.Env = []string{
			"PATH=" + os.Getenv("PATH"), "BEANPOLE_SERVER=tls:" + secure,
			"BEANPOLE_TLS_CA=" + authority.Cert, "BEANPOLE_TLS_CERT=" + own.Cert, "BEANPOLE_TLS_KEY=" + own.Key,
		}
		code, stdout, stderr := run(s.T, cmd)
		return code, stdout + stderr
	}
	if code, _ := client("put", "default", "body", "--server", "tls:"+secure); code == 0 {
		s.note("variable BEANPOLE_TLS_CA")
		s.note("variable BEANPOLE_TLS_CERT")
		s.note("variable BEANPOLE_TLS_KEY")
	}
	if _, help := client("stats", "--help"); strings.Contains(help, secure) {
		if code, _ := client("stats"); code == 0 {
			s.note("variable BEANPOLE_SERVER")
		}
	}
	_, inherited := client("work", "default", "--server", "tls:"+secure, "--until-empty", "--", "env")
	for _, match := range ownVariable.FindAllStringSubmatch(inherited, -1) {
		if name := match[1]; name != "BEANPOLE_SERVER" && !strings.HasPrefix(name, "BEANPOLE_TLS_") {
			s.note("variable", name, "for a worker's command")
		}
	}
}

var ownVariable = regexp.MustCompile(`(?m)^(BEANPOLE_\w+)=`)

// systemd notes the variables by which systemd passes a socket in, and hears that the server is ready.
func (s survey) systemd() {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(s.T, err)
	defer listener.Close()
	socket, err := listener.File()
	check(s.T, err)
	defer socket.Close()
	notices, err := net.ListenPacket("unixgram", socketPath(s.T))
	check(s.T, err)
	defer notices.Close()

	cmd := exec.Command("sh", "-c", `LISTEN_PID=$$ exec "$0" -l 127.0.0.1 -p 0`, s.program)
	cmd.Env = append(cmd.Environ(), "LISTEN_FDS=1", "NOTIFY_SOCKET="+notices.LocalAddr().String())
	cmd.ExtraFiles = []*os.File{socket}
	server := testbed.Spawn(s, cmd)
	server.AwaitLog("serving")
	if strings.Contains(server.Log(), listener.Addr().String()) {
		s.note("variable LISTEN_FDS")
		s.note("variable LISTEN_PID")
	}
	check(s.T, notices.SetReadDeadline(time.Now().Add(testbed.Patience)))
	notice := make([]byte, 1024)
	if n, _, _ := notices.ReadFrom(notice); strings.Contains(string(notice[:n]), "READY=1") {
		s.note("variable NOTIFY_SOCKET")
	}
}

func (s survey) exitCodes() {
	dir := s.TempDir()
	server := testbed.StartProgram(s, s.program, "-b", dir, "-s", "4096")
	unused := "127.0.0.1:" + testbed.FreePort(s)
	for cause, args := range map[string][]string{
		"when the version is asked for":        {"-v"},
		"when a command succeeds":              {"stats", "--server", server.Addr},
		"when the port is in use":              {"-l", server.Host, "-p", server.Port},
		"when a config file is bad":            {"check", testbed.File(s, "beanpole.toml", "[[unknown]]")},
		"when the server cannot be reached":    {"stats", "--server", unused},
		"when a node cannot be reached":        {"cluster", "status", "--peer", unused},
		"when a job is not found":              {"peek", "1", "--server", server.Addr},
		"when a tube is not found":             {"tube", "none", "--server", server.Addr},
		"when the server lacks the added verb": {"schedules", "--server", s.startWithoutVerbs()},
		"when a flag is bad":                   {"-l", server.Host, "-p", "x"},
		"when an argument is bad":              {"peek", "x", "--server", server.Addr},
		"when the directory is in use":         {"-l", server.Host, "-p", "0", "-b", dir},
	} {
		code, _, _ := s.run(args...)
		s.note("exit", strconv.Itoa(code), cause)
	}
	s.note("exit", strconv.Itoa(server.Stop()), "when the server gets SIGTERM")
}

// startWithoutVerbs returns the address of a server that answers one client as
// beanstalkd answers the verbs that beanpole has added.
func (s survey) startWithoutVerbs() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(s.T, err)
	s.Cleanup(func() { _ = listener.Close() })
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			_, _ = io.WriteString(conn, "UNKNOWN_COMMAND\r\n") // the client's exit code tells of a failure
		}
	}()
	return listener.Addr().String()
}
