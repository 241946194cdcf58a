package payload

import (
	"bytes"
	"slices"
)

const (
	// laravelContext begins the paths of the values of Context, each of which is serialized.
	laravelContext = "illuminate:log:context."
	// objectHandler is the field "job" of a payload that holds an object, as nearly all do.
	objectHandler = `Illuminate\\Queue\\CallQueuedHandler@call`

	listenerClass     = `Illuminate\Events\CallQueuedListener`
	notificationClass = `Illuminate\Notifications\SendQueuedNotifications`
)

// dispatchFields differ on every dispatch, and change nothing of what a job does. Laravel
// writes the first two, and Telescope and Sentry the others.
//
// retryUntil is not among them, and counts beside any paths too: a job that was merged into
// an older one would fail, unrun, at that one's deadline.
var dispatchFields = []string{
	"uuid", "createdAt", "telescope_uuid", "sentry_baggage_data", "sentry_trace_parent_data", "sentry_publish_time",
}

// trackingProperties are set in a job that must run even if an equal one does. A batch counts
// its jobs, a chain hangs on each of them, only the last dispatch of a debounced job is not
// discarded, and only the job that took a unique lock frees it. An older Laravel names no
// owner of the lock, so the properties that a class sets it up with count too.
var trackingProperties = []string{
	"batchId", "chained", "chainConnection", "chainQueue", "debounceOwner", "uniqueLockOwner", "uniqueId", "uniqueFor",
}

// A laravelJob has the insides of some strings of a payload.
type laravelJob struct {
	handler, displayName []byte
	laravelData

	retryUntil    []byte // as it is written
	lockInContext bool   // its own, or that of the job that dispatched it
	hasMaxTries   bool
}

// laravelData has the insides of some strings of the field "data".
type laravelData struct{ commandName, command, batchID []byte }

// readProof consumes a field's value, and notes what it tells isProven.
func (job *laravelJob) readProof(name []byte, s *scanner) {
	switch string(name) {
	case "job":
		job.handler = s.stringValue()
	case "displayName":
		job.displayName = s.stringValue()
	default:
		job.hasMaxTries = job.hasMaxTries || string(name) == "maxTries"
		s.skipValue()
	}
}

// isProven asks for more proof than laravelClass does, since in other JSON a field such
// as uuid may be all that tells two jobs apart.
func (job *laravelJob) isProven() bool {
	return job.isObject() || len(job.handler) > 0 && len(job.displayName) > 0 && job.hasMaxTries
}

func readLaravel(body []byte) (job laravelJob, ok bool) {
	s := scanner{text: body}
	for name := range s.fields {
		switch string(name) {
		case "illuminate:log:context":
			job.lockInContext = bytes.Contains(s.value(), []byte(`"laravel_unique_job_key"`))
		case "retryUntil":
			job.retryUntil = s.value()
		case "data":
			job.readData(&s)
		default:
			job.readProof(name, &s)
		}
	}
	return job, s.end() && job.isProven()
}

func (d *laravelData) readData(s *scanner) {
	for name := range s.fields {
		switch value := s.stringValue(); string(name) {
		case "commandName":
			d.commandName = value
		case "command":
			d.command = value
		case "batchId":
			d.batchID = value
		}
	}
}

// isObject is false for a job that was pushed as a handler's name with plain data.
func (job *laravelJob) isObject() bool { return string(job.handler) == objectHandler }

// commandName reads no further than that field, which comes before the long command.
func commandName(body []byte) []byte {
	s := scanner{text: body}
	for name := range s.fields {
		if string(name) != "data" {
			s.skipValue()
			continue
		}
		for name := range s.fields {
			if value := s.stringValue(); string(name) == "commandName" {
				return value
			}
		}
	}
	return nil
}

// mustRun reports whether Laravel keeps track of a job, or might, since the job is encrypted.
// If not, it leaves the job's object in the finder's document.
func (f *finder) mustRun(job *laravelJob) bool {
	if !job.isObject() {
		return false
	}
	d := &f.document
	if len(job.batchID) > 0 || job.lockInContext || d.parse(f.unescape(job.command)) != nil || d.nodes[0].kind != phpObject {
		return true
	}
	for at := range d.children(0) {
		name, at := string(d.nodes[at].name), d.resolve(at)
		switch n := &d.nodes[at]; {
		case n.kind == phpNull:
		case name == "chainCatchCallbacks": // even if empty, it marks the last job of Bus::chain
			return true
		case slices.Contains(trackingProperties, name) && (len(n.text) > 0 || n.end > at+1):
			return true
		}
	}
	return false
}

// addLaravelHandler adds to the identity which code a job runs, and until when. It must follow mustRun.
func (f *finder) addLaravelHandler(job *laravelJob) {
	f.addPart(job.handler)
	f.addPart(job.displayName)
	f.addPart(job.commandName)
	f.addPart(job.retryUntil)
	if !job.isObject() {
		return
	}
	switch d := &f.document; string(d.nodes[0].text) {
	case listenerClass: // one class may handle several events, each with a method of its own
		f.addPart(d.nodeAt("method").text)
		f.addPart(d.nodeAt("data", "0").class())
	case notificationClass: // each channel has a job of its own
		f.addPart(d.nodeAt("channels", "0").text)
	}
}

// appendLastingFields appends all of a payload but its dispatchFields.
func appendLastingFields(dst, body []byte) []byte {
	s := scanner{text: body}
	for name := range s.fields {
		if value := s.value(); !slices.Contains(dispatchFields, string(name)) {
			dst = append(append(append(append(dst, '"'), name...), `":`...), value...)
		}
	}
	return dst
}
