package payload

import (
	"bytes"
	"math"
	"strconv"
)

// NoTimeout is the timeout of a job that its worker lets run for any time.
const NoTimeout = math.MaxUint32

// maxHead is how far into a payload its timeout may lie. Only a few short fields precede it.
const maxHead = 4096

// Timeout returns the seconds for which a worker lets a job run, or zero if the body does
// not say. Every put pays for this, so it reads only the head of a Laravel payload.
func Timeout(body []byte) uint32 {
	text, _ := readLaravelHead(body)
	if len(text) == 0 || text[0] == 'n' { // null leaves it to the worker's --timeout
		return 0
	}
	seconds, err := strconv.ParseFloat(string(bytes.Trim(text, `"`)), 64) // one from env() is a string
	switch {
	case err != nil || math.IsNaN(seconds):
		return 0
	case seconds < 1: // the worker sets no alarm
		return NoTimeout
	}
	return uint32(min(seconds, NoTimeout))
}

// IsLaravel reports whether a body begins as Laravel's payloads do.
func IsLaravel(body []byte) bool {
	_, ok := readLaravelHead(body)
	return ok
}

// readLaravelHead asks for the same proof as readLaravel, of the fields up to the timeout.
func readLaravelHead(body []byte) (timeout []byte, ok bool) {
	if !bytes.HasPrefix(body, []byte(`{"uuid":`)) && !bytes.HasPrefix(body, []byte(`{"displayName":`)) {
		return nil, false
	}
	var job laravelJob
	s := scanner{text: body[:min(len(body), maxHead)]}
head:
	for name := range s.fields {
		switch string(name) {
		case "timeout":
			if value := s.value(); s.peek() != 0 { // or else a number may be cut short
				timeout = value
			}
			break head
		case "data":
			break head
		default:
			job.readProof(name, &s)
		}
	}
	if !job.isProven() {
		return nil, false
	}
	return timeout, true
}

// TimeSetting names what gives a framework's job longer to run.
func (f Framework) TimeSetting() string {
	switch f {
	case Laravel:
		return "the job's $timeout"
	case Symfony:
		return "the transport's ttr"
	default:
		return "the put's ttr"
	}
}
