//go:build unix

package process_test

import (
	"errors"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"beanpole/internal/test/testbed"
)

func TestListensOnTCP(t *testing.T) {
	for _, host := range []string{"127.0.0.1", "::1", "[::1]", "localhost"} {
		t.Run(host, func(t *testing.T) {
			if host == "::1" || host == "[::1]" {
				l, err := net.Listen("tcp", "[::1]:0")
				if err != nil {
					t.Skip("this host has no IPv6 loopback")
				}
				_ = l.Close()
			}
			_, address := serve(t, command(t, "-l", host))
			ip := netip.MustParseAddrPort(address).Addr()
			if !ip.IsLoopback() || host != "localhost" && ip.Is4() != (host == "127.0.0.1") {
				t.Errorf("listens on %s", address)
			}
			work(testbed.Dial(t, address))
		})
	}
}

func TestUnixSocketIsReplacedAtEachStart(t *testing.T) {
	want := "unix:" + filepath.Join(t.TempDir(), "s")
	for _, end := range []func(*testbed.Process){
		(*testbed.Process).Kill,
		func(p *testbed.Process) { p.Stop() },
		func(*testbed.Process) { wantExit(t, spawn(t, "-l", want), 1, "in use by another server") },
	} {
		p, address := serve(t, command(t, "-l", want))
		if address != want {
			t.Fatalf("listens on %s, want %s", address, want)
		}
		work(testbed.Dial(t, address))
		end(p)
	}
	work(testbed.Dial(t, want))
}

func TestUnixSocketIsRemovedAtExit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s")
	wantGone := func(when string) {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("the socket is there %s (%v)", when, err)
		}
	}
	p, address := serve(t, command(t, "-l", "unix:"+path))
	work(testbed.Dial(t, address))
	if code := p.Stop(); code != 0 {
		t.Errorf("exited with %d", code)
	}
	wantGone("after a stop")
	wantExit(t, spawn(t, "-l", "unix:"+path, "-u", "no-such-user"), 1, "no-such-user")
	wantGone("after a failed start")
}

func TestNoOtherFileIsReplacedByASocket(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s")
	if err := os.WriteFile(path, []byte("precious"), 0o600); err != nil {
		t.Fatal(err)
	}
	wantExit(t, spawn(t, "-l", "unix:"+path), 1, "not a socket")
	if text, err := os.ReadFile(path); string(text) != "precious" {
		t.Errorf("the file holds %q (%v)", text, err)
	}
}

// activated passes sockets in as systemd does. Only a shell knows the
// process's id before it becomes beanpole.
func activated(t *testing.T, sockets ...*os.File) *exec.Cmd {
	t.Helper()
	script := `export LISTEN_PID=$$ LISTEN_FDS=` + strconv.Itoa(len(sockets)) + `; exec "$0" "$@"`
	cmd := shell(t, script)
	cmd.ExtraFiles = sockets
	return cmd
}

// shell runs a script with beanpole's command line as its arguments.
func shell(t *testing.T, script string, args ...string) *exec.Cmd {
	t.Helper()
	return exec.Command("sh", append([]string{"-c", script}, command(t, args...).Args...)...)
}

func listening(t *testing.T, network, address string) (*os.File, string) {
	t.Helper()
	l, err := net.Listen(network, address)
	if err != nil {
		t.Fatal(err)
	}
	file, err := l.(interface{ File() (*os.File, error) }).File()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = file.Close(), l.Close() })
	return file, l.Addr().String()
}

func TestSocketActivation(t *testing.T) {
	tcp, tcpAddress := listening(t, "tcp", "127.0.0.1:0")
	unix, path := listening(t, "unix", filepath.Join(t.TempDir(), "s"))
	// The second round needs the sockets, and the file, to outlive the first server.
	for range 2 {
		early := testbed.Dial(t, "unix:"+path)
		early.Send("list-tube-used\r\n")
		p, address := serve(t, activated(t, tcp, unix))
		if want := tcpAddress + " unix:" + path; address != want {
			t.Errorf("listens on %s, want %s", address, want)
		}
		if line, _ := early.Reply(); line != "USING default" {
			t.Errorf("the client that came before the server got %q", line)
		}
		work(testbed.Dial(t, tcpAddress))
		if code := p.Stop(); code != 0 {
			t.Errorf("exited with %d", code)
		}
	}
}

func TestActivationWithoutASocket(t *testing.T) {
	file, err := os.Open(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	wantExit(t, testbed.Spawn(t, activated(t, file)), 1, "not a listening stream socket")
}

func TestTellsSystemdWhenReady(t *testing.T) {
	path := filepath.Join(t.TempDir(), "n")
	notices, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: path})
	if err != nil {
		t.Fatal(err)
	}
	cmd := command(t)
	cmd.Env = append(os.Environ(), "NOTIFY_SOCKET="+path)
	serve(t, cmd)
	notice := make([]byte, 64)
	c := testbed.NewClient(t, notices)
	_ = c.SetReadDeadline(time.Now().Add(testbed.Patience))
	if n, err := c.Read(notice); err != nil || string(notice[:n]) != "READY=1" {
		t.Errorf("got %q (%v)", notice[:n], err)
	}
}
