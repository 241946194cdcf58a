// Package protocol turns the bytes of the beanstalk protocol into commands,
// and replies into bytes. It knows neither sockets nor the queue.
package protocol

import (
	"iter"
	"math"
	"slices"
)

// A Verb names a command.
type Verb uint8

// The verbs. None marks a line that is no command. A cluster's log stores their
// numbers, so a new one goes last.
const (
	None Verb = iota
	Put
	Use
	Reserve
	ReserveWithTimeout
	ReserveJob
	Delete
	Release
	Bury
	Touch
	Watch
	Ignore
	Peek
	PeekReady
	PeekDelayed
	PeekBuried
	Kick
	KickJob
	Stats
	StatsJob
	StatsTube
	ListTubes
	ListTubeUsed
	ListTubesWatched
	PauseTube
	Quit
	Help

	// From here on, the verbs are beanpole's own.

	ListJobs
	DescribeJob
	DescribeTube
	FlushTube
	MoveJob
	MoveJobs
	ReturnJob
	ReturnJobs
	ListConnections
	ListSchedules
	Drain
	ScanJobs
	KickJobs
	DrainCluster
	ListGroups
	DescribeGroup
	FindJobs
	CountJobs
	FlushMatching
	KickMatching
	MoveMatching
	ReturnMatching
	JobHistory
	DescribeFinished
	PeekFinished
	ListClasses
	Reload
	Upgrade
	DescribeUpgrade
	SetPause
	ScanTubes
	AllowLargePut
	NameConnection
	ReportJob
	MarkPutAgain
	SearchJobs
	JobStory
	ListFailures
	ImportJob
	ReleaseJob
	Disconnect
	PauseGroup
	Backup
	Diagnose
)

// EndlessPause is the length of a pause that has no end. It is the longest that the protocol
// can give, 136 years, so logs and other servers need no special case.
const EndlessPause = math.MaxUint32

// MaxPage is the most entries that a list may be asked for. The server builds a
// page without serving anyone else, so this bounds how long it keeps other
// clients waiting.
const MaxPage = 2000

// A Command is one request. Its byte slices point into the parser's input.
type Command struct {
	Verb Verb
	// Fault, if set, is the only answer that the command may get.
	Fault Reply
	// Foreign tells that the connection speaks another protocol, such as HTTP,
	// and must be closed before anything else in it runs.
	Foreign bool

	ID       uint64 // of a job or a connection, a place in a scan, the Topic of a help, or the job that a put copies
	Priority uint32
	Seconds  uint32 // a delay, a timeout or the length of a pause
	TTR      uint32
	Count    uint32 // the size of a body, the bound of a kick or the limit of a list
	Reserves uint32 // of an imported job, so far
	Tube     []byte
	Body     []byte

	To     []byte    // the tube to move to
	Group  []byte    // the name of a group, which may have spaces
	State  string    // ready, reserved, delayed, buried or finished; empty if left out
	Cursor [2]uint64 // the position after which a list of jobs continues
	On     bool
	Filter []byte // conditions such as class=SendMail, which this package does not read

	Outcome string // succeeded, failed or retried
	Text    []byte // a connection's name, a report's text or a story's uuid, decoded
}

type argument uint8

const (
	argID argument = iota
	argConnection
	argPriority
	argSeconds
	argDelay
	argTTR
	argBytes
	argReserves
	argBound
	argTimeout
	argKickBound
	argTube
	argTo
	argGroup
	argState
	argSwitch
	argFilter
	argName
	argOutcome
	argStory

	// These are optional. If one is left out, so are all after it.
	argAnyState
	argLimit
	argCursor
	argAfter
	argPlace
	argAnyFilter
	argTopic
	argText
)

func (a argument) optional() bool { return a >= argAnyState }

func (a argument) digitsOnly() bool {
	return a <= argBound || a == argLimit || a == argAfter || a == argPlace
}

func (a argument) isFilter() bool { return a == argFilter || a == argAnyFilter }

// String returns the verb as it is written on the wire.
func (v Verb) String() string { return grammar[v].word }

// TakesFilter reports whether the verb's last argument is a filter.
func (v Verb) TakesFilter() bool {
	return v >= FindJobs && int(v) < len(grammar) && slices.ContainsFunc(grammar[v].args, argument.isFilter)
}

// Verbs yields every verb but None.
func Verbs() iter.Seq[Verb] {
	return func(yield func(Verb) bool) {
		for v := Put; int(v) < len(grammar); v++ {
			if !yield(v) {
				return
			}
		}
	}
}

// byInitial narrows the search for a word to a handful of verbs.
var byInitial = func() (index [256][]Verb) {
	for v := range Verbs() {
		initial := grammar[v].word[0]
		index[initial] = append(index[initial], v)
	}
	return index
}()

func lookup(word []byte) Verb {
	if len(word) > 0 {
		for _, v := range byInitial[word[0]] {
			if grammar[v].word == string(word) {
				return v
			}
		}
	}
	return None
}
