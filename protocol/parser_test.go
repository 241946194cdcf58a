package protocol

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
)

const testMaxJobSize = 10

// parseAll feeds the parser as a connection does, and returns the commands and
// the input that it left unused.
func parseAll(pieces ...[]byte) (commands []Command, unused []byte) {
	p := Parser{MaxJobSize: testMaxJobSize}
	for _, piece := range pieces {
		// A fresh buffer, so that earlier commands stay valid.
		unused = append(bytes.Clone(unused), piece...)
		for ok := true; ok; {
			var c Command
			var n int
			if n, ok = p.Next(unused, &c); ok {
				commands = append(commands, c)
			}
			unused = unused[n:]
		}
	}
	return commands, unused
}

func put(body string) Command {
	return Command{Verb: Put, Priority: 1, Seconds: 2, TTR: 3, Count: uint32(len(body)), Body: []byte(body)}
}

var (
	bad     = Command{Fault: BadFormat}
	unknown = Command{Fault: UnknownCommand}
	stats   = Command{Verb: Stats}
	tooBig  = Command{Verb: Put, Fault: JobTooBig}
	noCRLF  = Command{Verb: Put, Fault: expectedCRLF}
)

var lines = map[string]Command{
	"find-jobs a reserved":            {Verb: FindJobs, Tube: []byte("a"), State: "reserved"},
	"find-jobs a ready 5 1c2  b=c= d": {Verb: FindJobs, Tube: []byte("a"), State: "ready", Count: 5, Cursor: [2]uint64{1, 2}, Filter: []byte("b=c= d")},
	"flush-matching a b=c":            {Verb: FlushMatching, Tube: []byte("a"), Filter: []byte("b=c")},
	"flush-matching a":                bad,
	"flush-matching a ready":          bad,
	"flush-matching a ready ":         bad,
	"flush-matching a ready word b=c": bad,
	"flush-matching a reserved b=c":   bad,
	"flush-matching b=c":              bad,
	"move-matching a ready b=c":       bad,
	"flush-tube a b=c":                bad,
	"flush-tube a ready b=c":          bad,

	"use a":                      {Verb: Use, Tube: []byte("a")},
	"reserve":                    {Verb: Reserve},
	"reserve-with-timeout 5":     {Verb: ReserveWithTimeout, Seconds: 5},
	"reserve-with-timeout 5 ":    {Verb: ReserveWithTimeout, Seconds: 5},
	"release 1 2 3":              {Verb: Release, ID: 1, Priority: 2, Seconds: 3},
	"release  01   2 3":          {Verb: Release, ID: 1, Priority: 2, Seconds: 3},
	"bury 1 4294967295":          {Verb: Bury, ID: 1, Priority: math.MaxUint32},
	"peek 18446744073709551615":  {Verb: Peek, ID: math.MaxUint64},
	"kick 9223372036854775807":   {Verb: Kick, Count: math.MaxUint32},
	"pause-tube a 7":             {Verb: PauseTube, Tube: []byte("a"), Seconds: 7},
	"quit now":                   {Verb: Quit},
	"bury 1 4294967296":          bad,
	"peek 18446744073709551616":  bad,
	"peek 184467440737095516150": bad,
	"peek -1":                    bad,
	"peek +1":                    bad,
	"peek 0x1":                   bad,
	"peek 1 ":                    bad,
	"peek ":                      bad,
	"release 1 2":                bad,
	"use  a":                     bad,
	"use a\x00":                  bad,
	"stats ":                     bad,
	"statsx":                     bad,
	"reserve-with-timeout":       bad,
	"reserve-with-timeout abc":   bad,
	"":                           unknown,
	"peek":                       unknown,
	"peek\t1":                    unknown,
	"PEEK 1":                     unknown,
}

func TestLines(t *testing.T) {
	for line, want := range lines {
		if got, _ := parseAll([]byte(line + CRLF)); !reflect.DeepEqual(got, []Command{want}) {
			t.Errorf("%q gives %+v, want %+v", line, got, want)
		}
	}
}

func TestEveryVerbIsFoundByItsWord(t *testing.T) {
	for v := Put; int(v) < len(grammar); v++ {
		if got := lookup([]byte(v.String())); got != v {
			t.Errorf("%q gives verb %d, want %d", v, got, v)
		}
	}
}

var streams = []struct {
	name, input string
	want        []Command
}{
	{"body", "put 1 2 3 2\r\nhi\r\nstats\r\n", []Command{put("hi"), stats}},
	{"empty body", "put 1 2 3 0\r\n\r\n", []Command{put("")}},
	{"body of endings", "put 1 2 3 3\r\n\r\n\r\r\n", []Command{put("\r\n\r")}},
	{"largest body", "put 1 2 3 10\r\n0123456789\r\n", []Command{put("0123456789")}},
	{"body too big", "put 1 2 3 11\r\nquit\r\nquit!\r\nstats\r\n", []Command{tooBig, stats}},
	{"body without its ending", "put 1 2 3 2\r\nhi!!stats\r\n", []Command{noCRLF, stats}},
	{"malformed put with a size", "put 0 -1 60 4\r\nquit\r\nstats\r\n", []Command{bad, stats}},
	{"malformed put without one", "put 0 0 60 -4\r\nstats\r\n", []Command{bad, stats}},
	{"longest line", "peek " + strings.Repeat("0", 217) + "\r\n", []Command{{Verb: Peek}}},
	{"line a byte too long", "peek " + strings.Repeat("0", 218) + "\r\nstats\r\n", []Command{bad, stats}},
	{"line far too long", strings.Repeat("x\r", 300) + "\r\nstats\r\n", []Command{bad, stats}},
	{"own verb, too long", "move-job 1 " + strings.Repeat("x", maxAddedLine) + "\r\nstats\r\n", []Command{bad, stats}},
	{"LF first", "stats\nput 1 2 3 2\nhi\nput 1 2 3 2\r\nho\r\n", []Command{stats, put("hi"), put("ho")}},
	{"LF first, miscounted", "put 1 2 3 2\nhello\nstats\n", []Command{noCRLF, stats}},
	{"LF first, too big", "put 1 2 3 11\n0123456789x\nstats\n", []Command{tooBig, stats}},
	{"CRLF first", "stats\r\nstats\nstats\r\n", []Command{stats, bad}},
}

func TestStreamsCutAtEveryByte(t *testing.T) {
	for _, s := range streams {
		t.Run(s.name, func(t *testing.T) {
			for cut := range len(s.input) {
				got, unused := parseAll([]byte(s.input[:cut]), []byte(s.input[cut:]))
				if !reflect.DeepEqual(got, s.want) || len(unused) > 0 {
					t.Fatalf("cut at %d: got %+v and %q unused, want %+v", cut, got, unused, s.want)
				}
			}
		})
	}
}

func TestAwaitedTellsOnlyOfABodyThatWillBeKept(t *testing.T) {
	for size, want := range map[int]bool{testMaxJobSize: true, testMaxJobSize + 1: false} {
		p := Parser{MaxJobSize: testMaxJobSize}
		p.Next(fmt.Appendf(nil, "put 0 0 1 %d\r\nabc", size), new(Command))
		if got, ok := p.Awaited(); ok != want || ok && got != size {
			t.Errorf("a body of %d: Awaited gives %d, %v", size, got, ok)
		}
	}
}

func TestParsingDoesNotAllocate(t *testing.T) {
	p, c := Parser{MaxJobSize: testMaxJobSize}, Command{}
	for _, command := range []string{"put 1 2 3 2\r\nhi\r\n", "use emails\r\n", "delete 1\r\n"} {
		in := []byte(command)
		if n := testing.AllocsPerRun(100, func() { p.Next(in, &c) }); n != 0 {
			t.Errorf("%q allocates %v times", command, n)
		}
	}
}

func TestValidTube(t *testing.T) {
	longest := strings.Repeat("x", MaxTubeName)
	for name, want := range map[string]bool{
		"a": true, "Az09-+/;.$_()": true, longest: true,
		"": false, "-a": false, "a b": false, "a:b": false, "a*": false, "é": false, longest + "x": false,
	} {
		if got := ValidTube([]byte(name)); got != want {
			t.Errorf("ValidTube(%q) = %v", name, got)
		}
	}
}
