package protocol

import (
	"strings"
	"testing"
)

// hotCommands are what a framework sends for each job.
var hotCommands = []string{
	"use emails\r\n", "put 1024 0 60 256\r\n" + strings.Repeat("x", 256) + "\r\n", "watch emails\r\n",
	"reserve\r\n", "reserve-with-timeout 5\r\n", "stats-job 1234567\r\n", "delete 1234567\r\n",
}

func hotParse(tb testing.TB, command string) func() {
	parser, in := Parser{MaxJobSize: 65535}, []byte(command)
	var c Command
	return func() {
		if used, ok := parser.Next(in, &c); !ok || used != len(in) || c.Fault != "" {
			tb.Fatalf("%q is not one good command", command)
		}
	}
}

// hotReplies encodes a line and a document into a buffer that it keeps.
func hotReplies() func() {
	var out []byte
	var d Document
	return func() {
		out = Reserved.Append(out[:0], 1234567, 256)
		d.Number("id", 1234567)
		d.Text("tube", "emails")
		d.Literal("state", "reserved")
		out = d.AppendTo(out)
	}
}

func TestHotCommandsAndRepliesDoNotAllocate(t *testing.T) {
	for _, command := range hotCommands {
		if n := testing.AllocsPerRun(100, hotParse(t, command)); n != 0 {
			t.Errorf("%.30q allocates %v times", command, n)
		}
	}
	if n := testing.AllocsPerRun(100, hotReplies()); n != 0 {
		t.Errorf("replies allocate %v times", n)
	}
}

func BenchmarkParse(b *testing.B) {
	for _, command := range hotCommands {
		b.Run(strings.Fields(command)[0], func(b *testing.B) {
			b.ReportAllocs()
			for parse := hotParse(b, command); b.Loop(); {
				parse()
			}
		})
	}
}

func BenchmarkReplies(b *testing.B) {
	b.ReportAllocs()
	for encode := hotReplies(); b.Loop(); {
		encode()
	}
}
