package protocol

import (
	"bytes"
	"reflect"
	"slices"
	"testing"
)

// FuzzParser checks that how the input is cut into reads changes nothing, and
// that no input makes a connection keep more than one line or one body.
func FuzzParser(f *testing.F) {
	for _, s := range streams {
		f.Add([]byte(s.input), uint8(6))
	}
	for line := range lines {
		f.Add([]byte(line+CRLF), uint8(2))
	}
	f.Fuzz(func(t *testing.T, input []byte, stride uint8) {
		whole, unused := parseAll(input)
		if len(unused) >= maxFilterLine {
			t.Fatalf("%d bytes are left unused", len(unused))
		}
		for _, c := range whole {
			checkCommand(t, &c)
		}
		for _, size := range []int{1, 2 + int(stride)} {
			split, splitUnused := parseAll(slices.Collect(slices.Chunk(input, size))...)
			if !reflect.DeepEqual(split, whole) || !bytes.Equal(splitUnused, unused) {
				t.Fatalf("in pieces of %d: %+v and %q unused\nwhole: %+v and %q unused", size, split, splitUnused, whole, unused)
			}
		}
	})
}

// checkCommand holds a command to what the server takes on trust.
func checkCommand(t *testing.T, c *Command) {
	t.Helper()
	switch {
	case c.Fault != "":
	case c.Verb == None:
		t.Fatalf("neither a verb nor a fault: %+v", c)
	case c.Tube != nil && !ValidTube(c.Tube), c.To != nil && !ValidTube(c.To):
		t.Fatalf("a bad tube name got through: %+v", c)
	case c.Verb == Put && (len(c.Body) != int(c.Count) || c.Count > testMaxJobSize):
		t.Fatalf("a body of the wrong size got through: %+v", c)
	}
}
