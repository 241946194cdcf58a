package protocol

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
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

// MaxGroupName is the length of the longest name of a group, in bytes.
const MaxGroupName = 120

// ValidGroup reports whether a group could have a name.
func ValidGroup(name string) bool {
	return name != "" && len(name) <= MaxGroupName && name == strings.TrimSpace(name) &&
		utf8.ValidString(name) && !strings.ContainsFunc(name, unicode.IsControl)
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
	case c.Verb == Help:
		c.parseTopic(rest)
		return
	case c.Verb == None || len(rest) == 0 && c.Verb < ListJobs && len(grammar[c.Verb].args) > 0:
		*c = Command{Fault: unrecognised(line)}
		return
	}
	if c.Verb.TakesFilter() {
		rest, c.Filter = cutFilter(rest)
	}
	for _, arg := range grammar[c.Verb].args {
		var ok bool
		if rest, ok = c.parseArgument(arg, rest); !ok {
			*c = Command{Fault: BadFormat}
			return
		}
	}
	if c.Verb == Kick || c.Verb == ReserveWithTimeout {
		rest = bytes.TrimLeft(rest, " ") // beanstalkd allows trailing spaces after these two
	}
	if len(rest) > 0 {
		*c = Command{Fault: BadFormat}
	}
}

// parseArgument reads the space and the argument that start the text.
func (c *Command) parseArgument(arg argument, text []byte) (rest []byte, ok bool) {
	if len(text) == 0 {
		return nil, arg.optional() || arg == argFilter && c.Filter != nil
	}
	// beanstalkd allows more spaces before a number, and before the tube of pause-tube.
	text = text[1:]
	for len(text) > 0 && text[0] == ' ' && (arg != argTube || c.Verb == PauseTube) {
		text = text[1:]
	}
	if arg.digitsOnly() {
		n, rest, ok := leadingNumber(text)
		return rest, ok && (len(rest) == 0 || rest[0] == ' ') && c.setNumber(arg, n)
	}
	word, rest := field(text)
	switch arg {
	case argTimeout:
		c.Seconds, ok = looseNumber(word)
		return rest, ok
	case argKickBound:
		c.Count, ok = looseNumber(word)
		return rest, ok
	case argTube:
		c.Tube = word
		return rest, ValidTube(word)
	case argTo:
		c.To = word
		return rest, ValidTube(word)
	case argGroup:
		c.Group = text
		return nil, len(text) > 0 && (c.Verb != PauseGroup || ValidGroup(string(text)))
	case argName:
		c.Text, ok = decodeText(text, MaxName)
		return nil, ok && len(c.Text) > 0
	case argText:
		c.Text, ok = decodeText(text, MaxReport)
		return nil, ok
	case argStory:
		if c.ID, ok = number(word); !ok {
			c.ID, c.Text = 0, word
		}
		return rest, ValidTube(word)
	case argOutcome:
		c.Outcome = string(word)
		return rest, slices.Contains(outcomes, c.Outcome)
	case argState, argAnyState:
		c.State = string(word)
		return rest, c.Verb.takesState(c.State)
	case argFilter, argAnyFilter:
		return rest, false // cutFilter has taken all that could be one
	case argSwitch:
		c.On = string(word) == "on"
		return rest, c.On || string(word) == "off"
	default:
		return rest, c.parseCursor(word)
	}
}

// takesState reports whether a verb works on the jobs in a state. Some can only be looked at.
func (v Verb) takesState(state string) bool {
	switch state {
	case "ready", "delayed", "buried":
		return true
	case "reserved":
		return v == ListJobs || v == FindJobs || v == CountJobs
	}
	return state == "finished" && (v == FindJobs || v == CountJobs || v == FlushTube || v == FlushMatching)
}

// cutFilter cuts a line before its first word with an equals sign, which no other
// argument can have.
func cutFilter(line []byte) (arguments, filter []byte) {
	head, _, found := bytes.Cut(line, []byte("="))
	if !found {
		return line, nil
	}
	start := bytes.LastIndexByte(head, ' ') + 1
	return bytes.TrimRight(line[:start], " "), line[start:]
}

func (c *Command) parseCursor(word []byte) bool {
	major, minor, _ := bytes.Cut(word, []byte{cursorSeparator})
	var ok [2]bool
	c.Cursor[0], ok[0] = number(major)
	c.Cursor[1], ok[1] = number(minor)
	return ok[0] && ok[1] && c.Cursor[0] <= math.MaxInt64
}

// setNumber reports whether the number is in the argument's range.
func (c *Command) setNumber(arg argument, n uint64) bool {
	switch arg {
	case argID, argConnection, argAfter, argPlace:
		c.ID = n
		return true
	case argLimit:
		c.Count = uint32(n)
		return n >= 1 && n <= MaxPage
	case argBound: // clients pass their largest integer to mean "all"
		c.Count = uint32(min(n, math.MaxUint32))
		return true
	case argPriority:
		c.Priority = uint32(n)
	case argTTR:
		c.TTR = uint32(n)
	case argBytes:
		c.Count = uint32(n)
	default:
		c.Seconds = uint32(n)
	}
	return n <= math.MaxUint32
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

// unrecognised picks the error for an unknown word, or a verb without its
// arguments. As in beanstalkd, a line gets BAD_FORMAT if it starts with one of
// the verbs listed here or contains a NUL, and UNKNOWN_COMMAND otherwise.
func unrecognised(line []byte) Reply {
	prefixes := []Verb{Reserve, Stats, PeekReady, PeekDelayed, PeekBuried, ListTubes, ListTubeUsed, PauseTube}
	starts := func(v Verb) bool { return bytes.HasPrefix(line, []byte(v.String())) }
	if slices.ContainsFunc(prefixes, starts) || slices.Contains(line, 0) {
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
