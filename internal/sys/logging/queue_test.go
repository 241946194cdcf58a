package logging

import (
	"bufio"
	"fmt"
	"io"
	"testing"
	"time"
)

func TestWhatAStuckReaderMissesIsCounted(t *testing.T) {
	const lineLength, fit, extra = 64, maxQueued / 64, 100
	line := func(n int) string { return fmt.Sprintf("%0*d", lineLength-1, n) }
	reader, writer := io.Pipe()
	q := &queue{out: writer}
	q.setReport(func(dropped int) { fmt.Fprintln(q, "dropped", dropped) })
	for n := range fit + extra {
		fmt.Fprintln(q, line(n))
	}
	if unwritten := q.flush(time.Millisecond); unwritten != fit+extra {
		t.Fatalf("%d lines are unwritten", unwritten)
	}

	lines := bufio.NewScanner(reader)
	for n := range fit {
		if lines.Scan(); lines.Text() != line(n) {
			t.Fatalf("line %d is %q", n, lines.Text())
		}
	}
	if lines.Scan(); lines.Text() != fmt.Sprint("dropped ", extra) {
		t.Errorf("the last line is %q", lines.Text())
	}
	if unwritten := q.flush(time.Minute); unwritten != 0 || q.size != 0 {
		t.Errorf("%d lines and %d bytes are left", unwritten, q.size)
	}
}
