// Package protocol turns the bytes of the beanstalk protocol into commands,
// and replies into bytes. It knows neither sockets nor the queue.
package protocol

import (
	"iter"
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
	AllowLargePut
)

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

	ID       uint64
	Priority uint32
	Seconds  uint32 // a delay, a timeout or the length of a pause
	TTR      uint32
	Count    uint32 // the size of a body, the bound of a kick or the limit of a list
	Tube     []byte
	Body     []byte

	To     []byte    // the tube to move to
	Group  []byte    // the name of a group, which may have spaces
	State  string    // ready, reserved, delayed, buried or finished; empty if left out
	Cursor [2]uint64 // the position after which a list of jobs continues
	On     bool
	Filter []byte // conditions such as class=SendMail, which this package does not read
}

type argument uint8

const (
	argID argument = iota
	argPriority
	argSeconds
	argDelay
	argTTR
	argBytes
	argBound
	argTimeout
	argKickBound
	argTube
	argTo
	argGroup
	argState
	argSwitch
	argFilter

	// These are optional. If one is left out, so are all after it.
	argAnyState
	argLimit
	argCursor
	argAfter
	argPlace
	argAnyFilter
)

func (a argument) optional() bool { return a >= argAnyState }

func (a argument) digitsOnly() bool {
	return a <= argBound || a == argLimit || a == argAfter || a == argPlace
}

func (a argument) isFilter() bool { return a == argFilter || a == argAnyFilter }

// String returns the argument's name in the help text.
func (a argument) String() string {
	return [...]string{
		argID: "<id>", argPriority: "<priority>", argSeconds: "<seconds>", argDelay: "<delay>", argTTR: "<ttr>",
		argBytes: "<bytes>", argBound: "<bound>", argTimeout: "<seconds>", argKickBound: "<bound>",
		argTube: "<tube>", argTo: "<to>", argGroup: "<group>", argState: "<state>", argSwitch: "<on|off>",
		argAnyState: "[state]", argLimit: "[limit]", argCursor: "[cursor]", argAfter: "[after-id]", argPlace: "[place]",
		argFilter: "<filter>", argAnyFilter: "[filter]",
	}[a]
}

type syntax struct {
	word  string
	args  []argument
	about string
}

var grammar = [...]syntax{
	Put:                {"put", []argument{argPriority, argDelay, argTTR, argBytes}, "add a job, whose body is the next line"},
	Use:                {"use", []argument{argTube}, "choose the tube to put to"},
	Reserve:            {"reserve", nil, "wait for a job"},
	ReserveWithTimeout: {"reserve-with-timeout", []argument{argTimeout}, "wait for a job, but not for ever"},
	ReserveJob:         {"reserve-job", []argument{argID}, "take a particular job"},
	Delete:             {"delete", []argument{argID}, "remove a job"},
	Release:            {"release", []argument{argID, argPriority, argDelay}, "put a reserved job back"},
	Bury:               {"bury", []argument{argID, argPriority}, "set a reserved job aside"},
	Touch:              {"touch", []argument{argID}, "get more time for a reserved job"},
	Watch:              {"watch", []argument{argTube}, "reserve from this tube too"},
	Ignore:             {"ignore", []argument{argTube}, "stop reserving from this tube"},
	Peek:               {"peek", []argument{argID}, "show a job"},
	PeekReady:          {"peek-ready", nil, "show the used tube's next ready job"},
	PeekDelayed:        {"peek-delayed", nil, "show its next delayed job"},
	PeekBuried:         {"peek-buried", nil, "show its first buried job"},
	Kick:               {"kick", []argument{argKickBound}, "make its buried, or else delayed, jobs ready"},
	KickJob:            {"kick-job", []argument{argID}, "make a buried or delayed job ready"},
	Stats:              {"stats", nil, "describe the server"},
	StatsJob:           {"stats-job", []argument{argID}, "describe a job"},
	StatsTube:          {"stats-tube", []argument{argTube}, "describe a tube"},
	ListTubes:          {"list-tubes", nil, "name all tubes"},
	ListTubeUsed:       {"list-tube-used", nil, "name the used tube"},
	ListTubesWatched:   {"list-tubes-watched", nil, "name the watched tubes"},
	PauseTube:          {"pause-tube", []argument{argTube, argSeconds}, "hold a tube's jobs back, or with 0 resume"},
	Quit:               {"quit", nil, "close the connection"},
	Help:               {"help", nil, "show this list"},

	ListJobs:        {"list-jobs", []argument{argTube, argState, argLimit, argCursor}, "list ready, delayed, buried or reserved jobs"},
	DescribeJob:     {"describe-job", []argument{argID}, "stats-job, with size, attempts, holder and origin"},
	DescribeTube:    {"describe-tube", []argument{argTube}, "stats-tube, with its policy and more counters"},
	FlushTube:       {"flush-tube", []argument{argTube, argAnyState}, "delete a tube's jobs, but for reserved ones"},
	MoveJob:         {"move-job", []argument{argID, argTo}, "move a job to another tube"},
	MoveJobs:        {"move-jobs", []argument{argTube, argState, argTo}, "move a tube's jobs in one state"},
	ReturnJob:       {"return-job", []argument{argID}, "send a dead letter back to its tube"},
	ReturnJobs:      {"return-jobs", []argument{argTube}, "send all dead letters in a tube back"},
	ListConnections: {"list-connections", []argument{argLimit, argAfter}, "list the clients, and the jobs they hold"},
	ListSchedules:   {"list-schedules", nil, "list the recurring puts"},
	ListGroups:      {"list-groups", []argument{argTube, argLimit}, "list a tube's groups, the longest backlog first"},
	DescribeGroup:   {"describe-group", []argument{argTube, argGroup}, "describe one group, named by the rest of the line"},
	Drain:           {"drain", []argument{argSwitch}, "refuse all puts on this server or node, or accept them again"},
	ScanJobs:        {"scan-jobs", []argument{argLimit, argPlace}, "go through all jobs, missing none that stays"},
	KickJobs:        {"kick-jobs", []argument{argTube, argState, argBound}, "kick only the buried, or only the delayed, jobs"},
	DrainCluster:    {"drain-cluster", []argument{argSwitch}, "drain, for all nodes of a cluster"},

	FindJobs:       {"find-jobs", []argument{argTube, argState, argLimit, argCursor, argAnyFilter}, "list-jobs, with a filter such as grep=a%20b class=Mail"},
	CountJobs:      {"count-jobs", []argument{argTube, argAnyState, argAnyFilter}, "count the jobs that match, and name a few"},
	FlushMatching:  {"flush-matching", []argument{argTube, argAnyState, argFilter}, "flush-tube, for the jobs that match"},
	KickMatching:   {"kick-matching", []argument{argTube, argState, argBound, argFilter}, "kick-jobs, for the jobs that match"},
	MoveMatching:   {"move-matching", []argument{argTube, argState, argTo, argFilter}, "move-jobs, for the jobs that match"},
	ReturnMatching: {"return-matching", []argument{argTube, argFilter}, "return-jobs, for the jobs that match"},

	JobHistory:       {"job-history", []argument{argID}, "list what has happened to a job, live or finished"},
	DescribeFinished: {"describe-finished", []argument{argID}, "describe a finished job, and how it ended"},
	PeekFinished:     {"peek-finished", []argument{argID}, "show a finished job"},
	ListClasses:      {"list-classes", []argument{argTube}, "give figures for each PHP class in a tube"},

	Reload:          {"reload", nil, "read the config file, certificates and tokens again"},
	Upgrade:         {"upgrade", nil, "begin to replace the program in place"},
	DescribeUpgrade: {"describe-upgrade", nil, "tell how the last upgrade has gone"},
	AllowLargePut:   {"allow-large-put", nil, "let the next put be as large as a worker's"},
}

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
