package protocol

import "bytes"

// The lengths of the longest command lines, with their CRLF. Our own verbs may
// have to name two tubes, and some to hold a filter or an encoded text too.
const (
	maxLine       = 224
	maxAddedLine  = 512
	maxFilterLine = 4096
	maxNameLine   = maxLine + len("%00")*MaxName
	maxReportLine = maxLine + len("%00")*MaxReport
)

func (v Verb) longestLine() int {
	switch {
	case v < ListJobs:
		return maxLine
	case v == NameConnection:
		return maxNameLine
	case v == ReportJob:
		return maxReportLine
	case v.TakesFilter():
		return maxFilterLine
	}
	return maxAddedLine
}

type stage uint8

const (
	inLine        stage = iota
	inBody              // waiting for all of a put's body
	inSkippedBody       // dropping a refused body
	inSkippedEnd        // dropping the ending of that body
	inSkippedLine       // dropping the rest of a line that has had its answer
)

// A connection's first line decides how its lines and bodies may end.
type ending uint8

const (
	undecided ending = iota
	strict           // CRLF
	lenient          // CRLF or a bare LF, for people with netcat
)

// A Parser reads one connection's commands. It keeps no input: the caller must
// pass the bytes that it left unused again, followed by new ones. Its zero value,
// with a MaxJobSize, is ready for use.
type Parser struct {
	// MaxJobSize is the size of the largest body that a put may have.
	MaxJobSize uint32

	stage      stage
	ending     ending
	sawCommand bool // some line was a valid command, so the peer speaks this protocol

	priority, delay, ttr, size uint32   // of the put whose body is awaited
	imported                   imported // the rest of its line, if it is an import-job

	skip  int64 // bytes of a refused body still to come
	fault Reply // the answer that is due after them, if any
}

// Next reads at most one command into c, and returns how many bytes it used.
// If ok is false it needs more input, but may have used some all the same.
func (p *Parser) Next(in []byte, c *Command) (used int, ok bool) {
	for {
		var n int
		was := p.stage
		switch rest := in[used:]; p.stage {
		case inLine:
			n, ok = p.line(rest, c)
		case inBody:
			n, ok = p.body(rest, c)
		case inSkippedBody:
			n = p.skipBody(rest)
		case inSkippedEnd:
			n, ok = p.skipEnd(rest, c)
		case inSkippedLine:
			n = p.skipLine(rest)
		}
		if used += n; ok || p.stage == was {
			return used, ok
		}
	}
}

// Awaited returns the size of the body that the parser is waiting for, if it is.
func (p *Parser) Awaited() (size int, ok bool) { return int(p.size), p.stage == inBody }

// Refuse makes the parser skip the body that it is waiting for. Next then returns
// the put with the given fault.
func (p *Parser) Refuse(fault Reply) { p.stage, p.skip, p.fault = inSkippedBody, int64(p.size), fault }

// lineEnd returns the length of the first line without and with its ending,
// or a negative one if the line is not whole yet.
func (p *Parser) lineEnd(in []byte) (length, whole int) {
	for from := 0; ; {
		i := bytes.IndexByte(in[from:], '\n')
		if i < 0 {
			return -1, -1
		}
		i += from
		if i > 0 && in[i-1] == '\r' {
			if p.ending == undecided {
				p.ending = strict
			}
			return i - 1, i + 1
		}
		if p.ending != strict {
			p.ending = lenient
			return i, i + 1
		}
		from = i + 1
	}
}

func (p *Parser) line(in []byte, c *Command) (used int, ok bool) {
	length, used := p.lineEnd(in[:min(len(in), maxLine)])
	limit := maxLine
	if length < 0 && len(in) >= limit {
		word, _ := field(in[:limit])
		limit = lookup(word).longestLine()
		length, used = p.lineEnd(in[:min(len(in), limit)])
	}
	if length < 0 {
		if len(in) < limit {
			return 0, false
		}
		*c, p.stage = Command{Fault: BadFormat, Foreign: !p.sawCommand && foreign(in[:limit])}, inSkippedLine
		return limit - 1, true // the last byte may be the CR of the ending
	}

	c.parseLine(in[:length])
	p.sawCommand = p.sawCommand || c.Fault == ""
	switch {
	case c.Fault != "":
		c.Foreign = !p.sawCommand && foreign(in[:length])
		// A body left in the stream would run as commands.
		if size, announced := announcedSize(in[:length]); announced {
			p.stage, p.skip, p.fault = inSkippedBody, size, ""
		}
	case c.Verb.hasBody() && c.Count > p.MaxJobSize:
		p.stage, p.skip, p.fault, p.size = inSkippedBody, int64(c.Count), JobTooBig, c.Count
		return used, false
	case c.Verb.hasBody():
		p.imported = importedBy(c)
		p.stage, p.priority, p.delay, p.ttr, p.size = inBody, c.Priority, c.Seconds, c.TTR, c.Count
		return used, false
	}
	return used, true
}

func (p *Parser) body(in []byte, c *Command) (used int, ok bool) {
	size := int(p.size)
	if len(in) <= size {
		return 0, false
	}
	n, proper := p.bodyEnd(in[size:])
	switch {
	case n < 0:
		return 0, false
	case proper:
		*c = Command{Verb: Put, Priority: p.priority, Seconds: p.delay, TTR: p.ttr, Count: p.size, Body: in[:size]}
		p.imported.addTo(c)
	default:
		*c = Command{Verb: Put, Fault: expectedCRLF}
	}
	return size + n, true
}

// bodyEnd steps over what follows a body, and returns its length: negative if
// more input is needed.
func (p *Parser) bodyEnd(in []byte) (used int, proper bool) {
	switch {
	case p.ending == lenient && len(in) > 0 && in[0] == '\n':
		p.stage = inLine
		return 1, true
	case len(in) < 2:
		return -1, false
	}
	proper = in[0] == '\r' && in[1] == '\n'
	if !proper && p.ending == lenient {
		p.stage = inSkippedLine // a person miscounted, and the rest of the line would cause a second error
		return 0, false
	}
	p.stage = inLine
	return 2, proper
}

func (p *Parser) skipBody(in []byte) (used int) {
	n := min(int64(len(in)), p.skip)
	if p.skip -= n; p.skip == 0 {
		p.stage = inSkippedEnd
	}
	return int(n)
}

func (p *Parser) skipEnd(in []byte, c *Command) (used int, ok bool) {
	n, _ := p.bodyEnd(in)
	if n < 0 {
		return 0, false
	}
	*c = Command{Verb: Put, Fault: p.fault}
	return n, p.fault != ""
}

func (p *Parser) skipLine(in []byte) (used int) {
	if _, whole := p.lineEnd(in); whole >= 0 {
		p.stage = inLine
		return whole
	}
	return len(bytes.TrimSuffix(in, []byte("\r")))
}
