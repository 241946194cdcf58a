package protocol

import (
	"bytes"
	"math"
	"slices"
)

// MaxTubeName is the length of the longest tube name, in bytes.
const MaxTubeName = 200

// ValidTube reports whether a name is allowed for a tube.
func ValidTube(name []byte) bool {
	if len(name) == 0 || len(name) > MaxTubeName || name[0] == '-' {
		return false
	}
	for _, b := range name {
		if !nameBytes[b] {
			return false
		}
	}
	return true
}

var nameBytes = func() (allowed [256]bool) {
	for _, b := range "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-+/;.$_()" {
		allowed[b] = true
	}
	return allowed
}()

// parseLine reads a line without its ending.
func (c *Command) parseLine(line []byte) {
	word, rest := field(line)
	*c = Command{Verb: lookup(word)}
	switch {
	case c.Verb == Quit:
		return // whatever follows, as in beanstalkd
	case c.Verb == None || len(rest) == 0 && len(grammar[c.Verb].args) > 0:
		*c = Command{Fault: unrecognised(line)}
		return
	}
	for _, arg := range grammar[c.Verb].args {
		var ok bool
		if rest, ok = c.parseArgument(arg, rest); !ok {
			*c = Command{Fault: BadFormat}
			return
		}
	}
	if c.Verb == Kick || c.Verb == ReserveWithTimeout {
		rest = bytes.TrimLeft(rest, " ") // beanstalkd lets these two trail off
	}
	if len(rest) > 0 {
		*c = Command{Fault: BadFormat}
	}
}

// parseArgument reads the space and the argument that start the text.
func (c *Command) parseArgument(arg argument, text []byte) (rest []byte, ok bool) {
	if len(text) == 0 {
		return nil, false
	}
	text = text[1:]
	if arg == argTube {
		c.Tube, rest = field(text)
		return rest, ValidTube(c.Tube)
	}

	for len(text) > 0 && text[0] == ' ' { // allowed before a number only
		text = text[1:]
	}
	text, rest = field(text)
	n, ok := number(text)
	switch arg {
	case argID:
		c.ID = n
		return rest, ok
	case argBound: // clients pass their largest integer to mean "all"
		c.Count = uint32(min(n, math.MaxUint32))
		return rest, ok
	case argPriority:
		c.Priority = uint32(n)
	case argTTR:
		c.TTR = uint32(n)
	case argBytes:
		c.Count = uint32(n)
	default:
		c.Seconds = uint32(n)
	}
	return rest, ok && n <= math.MaxUint32
}

// field cuts text before its first space.
func field(text []byte) (first, rest []byte) {
	for i, b := range text {
		if b == ' ' {
			return text[:i], text[i:]
		}
	}
	return text, nil
}

// number is strconv.ParseUint for bytes, which it would have to copy.
func number(digits []byte) (n uint64, ok bool) {
	for _, b := range digits {
		digit := uint64(b - '0')
		if digit > 9 || n > (math.MaxUint64-digit)/10 {
			return 0, false
		}
		n = n*10 + digit
	}
	return n, len(digits) > 0
}

// unrecognised picks the error for an unknown word, or a verb without its
// arguments. beanstalkd takes any line that starts like one of these verbs for
// a malformed use of it.
func unrecognised(line []byte) Reply {
	prefixes := []Verb{Reserve, Stats, PeekReady, PeekDelayed, PeekBuried, ListTubes, ListTubeUsed, PauseTube}
	if slices.ContainsFunc(prefixes, func(v Verb) bool { return bytes.HasPrefix(line, []byte(v.String())) }) {
		return BadFormat
	}
	return UnknownCommand
}

// announcedSize finds the size of the body that follows a malformed put.
func announcedSize(line []byte) (size int64, ok bool) {
	if !bytes.HasPrefix(line, []byte("put ")) {
		return 0, false
	}
	fields := bytes.FieldsFunc(line, func(r rune) bool { return r == ' ' })
	if len(fields) != 5 {
		return 0, false
	}
	n, ok := number(fields[4])
	return int64(n), ok && n <= math.MaxUint32
}
