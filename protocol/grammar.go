package protocol

// A syntax is all that the parser and the help know of a verb.
type syntax struct {
	word    string
	args    []argument
	about   string
	replies []answer // beside commonErrors
}

var grammar = [...]syntax{
	Put: {"put", []argument{argPriority, argDelay, argTTR, argBytes}, "add a job, whose body is the next line", []answer{
		{Inserted, "<id>", "the job is in the used tube"},
		{JobTooBig, "", "the body is over the server's limit"},
		{expectedCRLF, "", "the body does not end after so many bytes"},
		{Draining, "", "the server takes no new jobs"},
	}},
	Use:     {"use", []argument{argTube}, "choose the tube to put to", []answer{aUsing}},
	Reserve: {"reserve", nil, "wait for a job", []answer{aReserved, aSoon, aTimeout}},
	ReserveWithTimeout: {
		"reserve-with-timeout", []argument{argTimeout}, "wait for a job, but not for ever",
		[]answer{aReserved, aSoon, aSentOn},
	},
	ReserveJob: {"reserve-job", []argument{argID}, "take a particular job", []answer{
		aReserved,
		{NotFound, "", "there is no such job, or it is reserved"},
	}},
	Delete: {"delete", []argument{argID}, "remove a job", []answer{
		{Deleted, "", "the job is gone"},
		{NotFound, "", "there is no such job, or another client holds it"},
	}},
	Release: {"release", []argument{argID, argPriority, argDelay}, "put a reserved job back", []answer{
		{Released, "", "the job waits again"},
		noHeldJob,
	}},
	Bury: {"bury", []argument{argID, argPriority}, "set a reserved job aside", []answer{
		{Buried, "", "the job waits for a kick"},
		noHeldJob,
	}},
	Touch: {"touch", []argument{argID}, "get more time for a reserved job", []answer{
		{Touched, "", "its time to run starts again"},
		noHeldJob,
	}},
	Watch: {"watch", []argument{argTube}, "reserve from this tube too", []answer{aWatching}},
	Ignore: {"ignore", []argument{argTube}, "stop reserving from this tube", []answer{
		aWatching,
		{NotIgnored, "", "it is the only tube that you watch"},
	}},
	Peek:        {"peek", []argument{argID}, "show a job", []answer{aJob, noJob}},
	PeekReady:   {"peek-ready", nil, "show the used tube's next ready job", []answer{aJob, noJob}},
	PeekDelayed: {"peek-delayed", nil, "show the used tube's next delayed job", []answer{aJob, noJob}},
	PeekBuried:  {"peek-buried", nil, "show the used tube's first buried job", []answer{aJob, noJob}},
	Kick:        {"kick", []argument{argKickBound}, "make the used tube's buried, or else delayed, jobs ready", []answer{aKicked}},
	KickJob: {"kick-job", []argument{argID}, "make a buried or delayed job ready", []answer{
		{Kicked, "", "the job is ready"},
		{NotFound, "", "there is no such buried or delayed job"},
	}},
	Stats:            {"stats", nil, "describe the server", []answer{aDocument}},
	StatsJob:         {"stats-job", []argument{argID}, "describe a job", []answer{aDocument, noJob}},
	StatsTube:        {"stats-tube", []argument{argTube}, "describe a tube", []answer{aDocument, noTube}},
	ListTubes:        {"list-tubes", nil, "name all tubes", []answer{aDocument}},
	ListTubeUsed:     {"list-tube-used", nil, "name the used tube", []answer{aUsing}},
	ListTubesWatched: {"list-tubes-watched", nil, "name the watched tubes", []answer{aDocument}},
	PauseTube:        {"pause-tube", []argument{argTube, argSeconds}, "hold a tube's jobs back, or with 0 resume", []answer{aPaused, noTube}},
	Quit:             {"quit", nil, "close the connection", nil},
	Help: {"help", []argument{argTopic}, "list the commands, or give the arguments and replies of one", []answer{
		aDocument,
		{UnknownCommand, "", "there is no such command"},
	}},

	ListJobs: {
		"list-jobs", []argument{argTube, argState, argLimit, argCursor}, "list ready, delayed, buried or reserved jobs",
		[]answer{aDocument, noTube},
	},
	DescribeJob:  {"describe-job", []argument{argID}, "stats-job, with size, attempts, holder and origin", []answer{aDocument, noJob}},
	DescribeTube: {"describe-tube", []argument{argTube}, "stats-tube, with its policy and more counters", []answer{aDocument, noTube}},
	FlushTube:    {"flush-tube", []argument{argTube, argAnyState}, "delete a tube's jobs, but for reserved ones", []answer{aFlushed, noTube}},
	MoveJob: {"move-job", []argument{argID, argTo}, "move a job to another tube", []answer{
		aMovedOne,
		{NotFound, "", "there is no such job, or it is reserved"},
	}},
	MoveJobs: {"move-jobs", []argument{argTube, argState, argTo}, "move a tube's jobs in one state", []answer{aMoved, noTube}},
	ReturnJob: {"return-job", []argument{argID}, "send a dead letter back to its tube", []answer{
		aMovedOne,
		{NotFound, "", "there is no such dead letter, or it is reserved"},
	}},
	ReturnJobs:      {"return-jobs", []argument{argTube}, "send all dead letters in a tube back", []answer{aMoved, noTube}},
	ListConnections: {"list-connections", []argument{argLimit, argAfter}, "list the clients, and the jobs they hold", []answer{aDocument}},
	ListSchedules:   {"list-schedules", nil, "list the recurring puts", []answer{aDocument}},
	ListGroups:      {"list-groups", []argument{argTube, argLimit}, "list a tube's groups, the longest backlog first", []answer{aDocument, noTube}},
	DescribeGroup: {"describe-group", []argument{argTube, argGroup}, "describe one group, named by the rest of the line", []answer{
		aDocument,
		{NotFound, "", "there is no such group"},
	}},
	Drain:    {"drain", []argument{argSwitch}, "refuse all puts on this server or node, or accept them again", []answer{aDraining, aAccepting}},
	ScanJobs: {"scan-jobs", []argument{argLimit, argPlace}, "go through all jobs, missing none that stays", []answer{aDocument}},
	KickJobs: {
		"kick-jobs", []argument{argTube, argState, argBound}, "kick only the buried, or only the delayed, jobs",
		[]answer{aKicked, noTube},
	},
	DrainCluster: {"drain-cluster", []argument{argSwitch}, "drain, for all nodes of a cluster", []answer{aDraining, aAccepting}},

	FindJobs: {
		"find-jobs", []argument{argTube, argState, argLimit, argCursor, argAnyFilter}, "list-jobs, with a filter such as grep=a%20b class=Mail",
		[]answer{aDocument, noTube, aCutShort},
	},
	CountJobs: {
		"count-jobs", []argument{argTube, argAnyState, argAnyFilter}, "count the jobs that match, and name a few",
		[]answer{aDocument, noTube, aCutShort},
	},
	FlushMatching: {
		"flush-matching", []argument{argTube, argAnyState, argFilter}, "flush-tube, for the jobs that match",
		[]answer{aFlushed, noTube, aForgotten},
	},
	KickMatching: {
		"kick-matching", []argument{argTube, argState, argBound, argFilter}, "kick-jobs, for the jobs that match",
		[]answer{aKicked, noTube, aForgotten},
	},
	MoveMatching: {
		"move-matching", []argument{argTube, argState, argTo, argFilter}, "move-jobs, for the jobs that match",
		[]answer{aMoved, noTube, aForgotten},
	},
	ReturnMatching: {
		"return-matching", []argument{argTube, argFilter}, "return-jobs, for the jobs that match",
		[]answer{aMoved, noTube, aForgotten},
	},

	JobHistory:       {"job-history", []argument{argID}, "list what has happened to a job, live or finished", []answer{aDocument, noJob}},
	DescribeFinished: {"describe-finished", []argument{argID}, "describe a finished job, and how it ended", []answer{aDocument, noJob}},
	PeekFinished:     {"peek-finished", []argument{argID}, "show a finished job", []answer{aJob, noJob}},
	ListClasses:      {"list-classes", []argument{argTube}, "give figures for each PHP class in a tube", []answer{aDocument, noTube}},

	SetPause: {"set-pause", []argument{argTube, argSeconds}, "pause-tube, for a tube that need not exist", []answer{
		aPaused,
		{NotFound, "", "there is no such tube to resume"},
	}},
	ScanTubes: {
		"scan-tubes", []argument{argLimit, argPlace}, "name the tubes, also empty ones that have a pause or counters",
		[]answer{aDocument},
	},

	NameConnection: {"name-connection", []argument{argName}, "name this connection in lists and in the history", []answer{
		{Named, "", "it has that name from now on"},
	}},
	ReportJob: {"report-job", []argument{argID, argOutcome, argText}, "tell how your attempt at a job has ended", []answer{
		{Reported, "", "the attempt has an outcome"},
		{NotFound, "", "you do not hold the job, and it is not the last that you deleted, released or buried"},
	}},
	MarkPutAgain: {"mark-put-again", []argument{argID}, "have the next put go on with a finished job's story", []answer{
		{Accepting, "", "that put will be linked to the job, and audited"},
	}},

	ImportJob: {
		"import-job", []argument{argPriority, argDelay, argTTR, argBytes, argState, argReserves}, "put a job that comes from another server",
		[]answer{{Inserted, "<id>", "the job is in the used tube, and synced"}},
	},

	SearchJobs: {
		"search-jobs", []argument{argLimit, argCursor, argAnyFilter}, "find-jobs, for all tubes and states",
		[]answer{aDocument, aCutShort},
	},
	JobStory: {"job-story", []argument{argStory}, "job-history, with the jobs before and after it", []answer{aDocument, noJob}},
	ListFailures: {
		"list-failures", []argument{argLimit, argAnyFilter}, "count failures by class and reason",
		[]answer{aDocument, aCutShort},
	},

	ReleaseJob: {"release-job", []argument{argID}, "take a reserved job from its worker", []answer{
		{Released, "", "the job is ready, and the attempt does not count"},
		{NotFound, "", "there is no such reserved job"},
	}},
	Disconnect: {"disconnect", []argument{argConnection}, "close another connection", []answer{
		{Disconnected, "", "its jobs are ready, and their attempts do not count"},
		{NotFound, "", "there is no such other connection"},
	}},
	PauseGroup: {"pause-group", []argument{argTube, argSeconds, argGroup}, "hold one group's jobs back, or with 0 resume", []answer{
		aPaused,
		{NotFound, "", "no policy gives the tube group_by"},
	}},

	Backup: {"backup", nil, "send the whole queue as it is at one moment", []answer{
		{OK, "<bytes>", "a part of the backup follows, and then the next reply; the last part is empty"},
		{OutOfMemory, "", "you have fallen too far behind the queue's changes"},
		{TimedOut, "", "an upgrade has ended the backup"},
	}},
	Diagnose: {"diagnose", nil, "name what needs an operator's attention", []answer{aDocument, aCutShort}},

	Reload:          {"reload", nil, "read the config file, certificates and tokens again", []answer{aDocument}},
	Upgrade:         {"upgrade", nil, "begin to replace the program in place", []answer{aDocument}},
	AllowLargePut:   {"allow-large-put", nil, "let the next put be as large as a worker's", []answer{aAccepting}},
	DescribeUpgrade: {"describe-upgrade", nil, "tell how the last upgrade has gone", []answer{aDocument}},
}
