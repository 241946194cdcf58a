// Package backups tests beanpole backup and beanpole restore on real processes.
package backups

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"beanpole/internal/cli/client"
	"beanpole/internal/test/testbed"
)

// The backlog is several times what the sockets between a server and a transfer hold, so a backup
// of it cannot end before most of it has been read.
const backlog, bodySize = 1500, 12_000

func bodyOf(id int) string { return fmt.Sprintf("%0*d", bodySize, id) }

// fill puts the backlog, with ids from 1.
func fill(t *testing.T, c *testbed.Client) {
	t.Helper()
	const batch = 50
	for first := 1; first <= backlog; first += batch {
		for id := first; id < first+batch; id++ {
			c.Send(testbed.PutCommand(5, 0, 600, bodyOf(id)) + "\r\n")
		}
		for id := first; id < first+batch; id++ {
			if line, _ := c.Reply(); line != fmt.Sprint("INSERTED ", id) {
				t.Fatalf("put %d got %q", id, line)
			}
		}
	}
}

// A transfer is a backup that is read only as far as the test says.
type transfer struct {
	conn   net.Conn
	stream io.Reader
	file   bytes.Buffer
}

// begin returns once the first bytes have come.
func begin(t *testing.T, address string) *transfer {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	check(t, conn.(*net.TCPConn).SetReadBuffer(256<<10))
	x := &transfer{conn: conn}
	x.stream, err = client.NewSession(conn).Backup()
	check(t, err)
	check(t, x.read(1))
	return x
}

func (x *transfer) read(size int64) error {
	_, err := io.CopyN(&x.file, x.stream, size)
	return err
}

func (x *transfer) finish() error {
	_, err := io.Copy(&x.file, x.stream)
	return err
}

// restore makes a directory of a backup, which it passes on standard input.
func restore(t *testing.T, file []byte, flags ...string) (dir string) {
	t.Helper()
	dir = filepath.Join(t.TempDir(), "data")
	cmd := exec.Command(testbed.Binary(t), append([]string{"restore", "-", dir}, flags...)...)
	cmd.Stdin = bytes.NewReader(file)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("restore: %v: %s", err, output)
	}
	return dir
}

var expectRun = testbed.ExpectRun

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

var check = testbed.Check

// awaitBackups waits until a cluster has reached the feature level that has them.
func awaitBackups(t *testing.T, s *testbed.Server) {
	t.Helper()
	c := s.Dial()
	testbed.Eventually(t, "feature level 3", func() bool {
		line, _ := c.Do("set-pause default 0")
		return line == "PAUSED"
	})
}
