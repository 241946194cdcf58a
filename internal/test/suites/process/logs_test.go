package process_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"beanpole/internal/test/testbed"
)

func TestOneLineAtStart(t *testing.T) {
	dir := t.TempDir()
	s := testbed.Start(t, "-b", dir, "--max-memory", "2MB")
	c := s.Dial()
	c.Put(0, 0, 60, "ready")
	c.Put(0, 600, 60, "delayed")
	text := `^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d INF serving address=` + s.Addr +
		` dir=` + regexp.QuoteMeta(dir) + ` durability="log, fsync before a put's reply" max_memory=2000000 recovered=0 version=\S+\n$`
	if !regexp.MustCompile(text).MatchString(s.Log()) {
		t.Errorf("the log does not match %s", text)
	}

	s.Restart("--log-format", "json", "-f0")
	got := events(t, s.Process, "serving")[0]
	if _, err := time.Parse(time.RFC3339, got.Time); err != nil {
		t.Error(err)
	}
	want := event{Time: got.Time, Level: "info", Message: "serving", Address: s.Addr, Durability: "log, fsync before every reply except to a plain reserve", Recovered: 2}
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestVerbosity(t *testing.T) {
	for level, flags := range [][]string{nil, {"-V"}, {"-VV"}} {
		t.Run(fmt.Sprint(flags), func(t *testing.T) {
			p, address := serve(t, command(t, flags...))
			c := testbed.Dial(t, address)
			c.Expect("use emails", "USING emails")
			c.Put(0, 0, 60, "hello")
			c.Expect("delete 1", "DELETED")
			c.Expect("nonsense", "UNKNOWN_COMMAND")
			c.Send("quit\r\n")
			_, _ = c.Read(make([]byte, 1)) // until the server closes
			if level >= 1 {
				p.AwaitLog("connection closed")
			}
			p.Kill()

			var peers, commands, wantPeers, wantCommands []string
			for _, e := range events(t, p, "connection opened") {
				peers = append(peers, e.Peer)
			}
			for _, e := range events(t, p, "command") {
				commands = append(commands, fmt.Sprintf("%d %s %s%s %d %d", e.Conn, e.Command, e.Tube, e.Refused, e.Job, e.Bytes))
			}
			if level >= 1 {
				wantPeers = []string{c.LocalAddr().String()}
			}
			if level >= 2 {
				wantCommands = []string{"1 use emails 0 0", "1 put  0 5", "1 delete  1 0", "1  UNKNOWN_COMMAND 0 0", "1 quit  0 0"}
			}
			if !slices.Equal(peers, wantPeers) || !slices.Equal(commands, wantCommands) {
				t.Errorf("logged %q and %q, want %q and %q", peers, commands, wantPeers, wantCommands)
			}
			if closed := events(t, p, "connection closed"); len(closed) != len(wantPeers) {
				t.Errorf("logged %d closes, want %d", len(closed), len(wantPeers))
			}
		})
	}
}

func TestNoBodyAndNoRawInputIsLogged(t *testing.T) {
	for _, format := range []string{"text", "json"} {
		s := testbed.Start(t, "-VV", "-z20", "--log-format", format)
		c := s.Dial()
		c.Put(0, 0, 60, "secret")
		c.Expect("reserve", "RESERVED 1 6")
		c.Expect("peek 1", "FOUND 1 6")
		c.Expect(testbed.PutCommand(0, 0, 60, strings.Repeat("secret", 20_000)), "JOB_TOO_BIG") // even for a worker
		c.Expect(testbed.PutCommand(0, -1, 60, "use secret"), "BAD_FORMAT")
		c.Expect("put 0 0 60 4\r\n......secret", "EXPECTED_CRLF")
		c.Reply() // the body's tail is taken for a command
		c.Expect("use secret\x1b[2J\n", "BAD_FORMAT")
		c.Expect("list-tube-used", "USING default")
		s.AwaitLog("list-tube-used")
		if strings.Contains(s.Log(), "secret") {
			t.Errorf("the %s log has a client's text", format)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	const name = "a\x1b[2J\u009b\r\nINF \"forged\""
	file := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Skip("this system allows no such file name")
	}
	for _, args := range [][]string{{"-b", file}, {"-l", "unix:" + file}, {"-u", name}, {"--" + name}, {"-\x1b[2Jforged"}, {"-p", name}} {
		p := spawn(t, args...)
		p.Wait()
		if log := p.Log(); !strings.Contains(log, "forged") || strings.ContainsAny(log, "\x1b\u009b\r") || strings.Contains(log, "\nINF") {
			t.Errorf("%q wrote %q", args, log)
		}
	}
	p := spawn(t, "--log-format", "json", "-b", file)
	p.Wait()
	if got := events(t, p, "exiting"); len(got) != 1 || !strings.Contains(got[0].Error, file) {
		t.Errorf("got %+v, want one error with the path in it", got)
	}
}
