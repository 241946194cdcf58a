package engine

import (
	"beanpole/internal/config/access"
	"beanpole/internal/storage/history"
	"beanpole/protocol"
	"beanpole/tube"
)

// A handler runs a command, and gives the session its reply.
type handler func(*Engine, *Session, *protocol.Command)

// A row is all that is known of a verb. Whether it is audited follows from its guard.
type row struct {
	run         handler
	effect      Effect
	guard       guard
	pipelinable bool
	level       Level
}

// The values of the column pipelinable. See Pipelinable.
const (
	pipelined = true
	awaited   = false
)

var table = [...]row{
	protocol.Put:                {put, Stores, onUsed(access.Produce), pipelined, 1},
	protocol.Use:                {use, Sets, anyone, pipelined, 1},
	protocol.Reserve:            {reserve, Logs, reserver, awaited, 1},
	protocol.ReserveWithTimeout: {reserve, Logs, reserver, awaited, 1},
	protocol.ReserveJob:         {reserveJob, Logs, onJob(access.Consume), awaited, 1},
	protocol.Delete:             {deleteJob, Logs, onJob(remove), pipelined, 1},
	protocol.Release:            {release, Grows, onJob(access.Consume), pipelined, 1},
	protocol.Bury:               {bury, Grows, onJob(access.Consume), pipelined, 1},
	protocol.Touch:              {touch, Sets, onJob(access.Consume), pipelined, 1},
	protocol.Watch:              {watch, Watches, watcher, pipelined, 1},
	protocol.Ignore:             {ignore, Sets, anyone, pipelined, 1},
	protocol.Peek:               {peek, Sets, onJob(inspect), awaited, 1},
	protocol.PeekReady:          {peekFirst(tube.Ready), Sets, onUsed(inspect), awaited, 1},
	protocol.PeekDelayed:        {peekFirst(tube.Delayed), Sets, onUsed(inspect), awaited, 1},
	protocol.PeekBuried:         {peekFirst(tube.Buried), Sets, onUsed(inspect), awaited, 1},
	protocol.Kick:               {kick, Logs, onUsed(access.Administer), awaited, 1},
	protocol.KickJob:            {kickJob, Logs, onJob(access.Administer), pipelined, 1},
	protocol.Stats:              {stats, Reads, anyoneKnown, awaited, 1},
	protocol.StatsJob:           {statsJob, Reads, onJob(access.Any), pipelined, 1},
	protocol.StatsTube:          {statsTube, Reads, andMembers(onNamed(access.Any)), pipelined, 1},
	protocol.ListTubes:          {listTubes, Reads, anyoneKnown, awaited, 1},
	protocol.ListTubeUsed:       {listTubeUsed, Reads, anyone, awaited, 1},
	protocol.ListTubesWatched:   {listTubesWatched, Reads, anyone, awaited, 1},
	protocol.PauseTube:          {pauseTube, pauses, onNamed(access.Administer), awaited, 1},
	protocol.Quit:               {quit, Quits, anyone, awaited, 1},
	protocol.Help:               {help, Reads, anyone, awaited, 1},

	protocol.ListJobs:        {listJobs, Reads, onNamed(inspect), awaited, 1},
	protocol.DescribeJob:     {describeJob, Reads, onJob(access.Any), awaited, 1},
	protocol.DescribeTube:    {describeTube, Reads, onNamed(access.Any), pipelined, 1},
	protocol.FlushTube:       {flushTube, Logs, onNamed(access.Administer), awaited, 1},
	protocol.MoveJob:         {moveJob, moves, andDestination(onJob(access.Administer)), pipelined, 1},
	protocol.MoveJobs:        {moveJobs, moves, andDestination(onNamed(access.Administer)), awaited, 1},
	protocol.ReturnJob:       {returnJob, returns, andDestination(onJob(access.Administer)), awaited, 1},
	protocol.ReturnJobs:      {returnJobs, returns, administrator, awaited, 1},
	protocol.ListConnections: {listConnections, Reads, observer, awaited, 1},
	protocol.ListSchedules:   {listSchedules, Reads, anyoneKnown, awaited, 1},
	protocol.ListGroups:      {listGroups, Reads, onNamed(inspect), awaited, 2},
	protocol.DescribeGroup:   {describeGroup, Reads, onNamed(inspect), awaited, 2},
	protocol.Drain:           {drain, Reads, administrator, awaited, 1},
	protocol.ScanJobs:        {scanJobs, Reads, everywhere(oversee), awaited, 1},
	protocol.KickJobs:        {kickJobs, Logs, onNamed(access.Administer), awaited, 1},
	protocol.DrainCluster:    {drainCluster, Sets, administrator, awaited, 2},

	protocol.FindJobs:       {findJobs, Reads, onNamed(inspect), awaited, 2},
	protocol.CountJobs:      {countJobs, Reads, onNamed(inspect), awaited, 2},
	protocol.FlushMatching:  {matching(flushTube), Logs, onNamed(access.Administer), awaited, 2},
	protocol.KickMatching:   {matching(kickJobs), Logs, onNamed(access.Administer), awaited, 2},
	protocol.MoveMatching:   {matching(moveJobs), moves, andDestination(onNamed(access.Administer)), awaited, 2},
	protocol.ReturnMatching: {matching(returnJobs), returns, administrator, awaited, 2},

	protocol.JobHistory:       {lookUp(history.MaxEvents, replyEvents), Reads, onJob(inspect), awaited, 2},
	protocol.DescribeFinished: {ifFinished(describeFinished), Reads, onJob(inspect), awaited, 2},
	protocol.PeekFinished:     {ifFinished(peekFinished), Reads, onJob(inspect), awaited, 2},
	protocol.ListClasses:      {listClasses, Reads, onNamed(inspect), awaited, 2},

	protocol.SetPause:  {setPause, pauses, onNamed(access.Administer), awaited, 3},
	protocol.ScanTubes: {scanTubes, Reads, anyoneKnown, awaited, 3},

	protocol.NameConnection: {nameConnection, Sets, anyone, pipelined, 3},
	protocol.ReportJob:      {reportJob, Sets, onTube(access.Consume, reportedTube), pipelined, 3},
	protocol.MarkPutAgain:   {markPutAgain, Sets, onUsed(access.Produce), pipelined, 3},

	protocol.ImportJob: {importJob, Stores, onUsed(access.Administer), pipelined, 3},

	protocol.SearchJobs:   {searchJobs, Reads, anyoneKnown, awaited, 3},
	protocol.JobStory:     {jobStory, Reads, onJob(inspect), awaited, 3},
	protocol.ListFailures: {listFailures, Reads, anyoneKnown, awaited, 3},

	protocol.ReleaseJob: {releaseJob, Logs, onJob(access.Administer), awaited, 3},
	protocol.Disconnect: {dismiss, Logs, administrator, awaited, 3},
	protocol.PauseGroup: {pauseGroup, pauses, onNamed(access.Administer), awaited, 3},

	protocol.Backup: {beginBackup, Reads, administrator, awaited, 3},

	protocol.Diagnose: {diagnose, Reads, observer, awaited, 3},

	protocol.Reload:          {nil, Controls, administrator, awaited, 1},
	protocol.Upgrade:         {nil, Controls, administrator, awaited, 1},
	protocol.DescribeUpgrade: {nil, Controls, administrator, awaited, 1},
	protocol.AllowLargePut:   {nil, Controls, onUsed(access.Administer), awaited, 1},
}

// Knows reports whether a number is that of a verb with a handler.
func Knows(verb uint64) bool { return verb < uint64(len(table)) && table[verb].run != nil }

// Pipelinable reports whether a session's next command may be submitted before
// this one has been applied. That is so if this one is sure to be answered at
// once and in few bytes, and cannot change whether the next is admitted.
func Pipelinable(verb protocol.Verb) bool { return table[verb].pipelinable }

// PeekedSize returns the size of the body that a peek at a known job is answered with.
// Since that cannot change, such a peek can be pipelined too, if the size is counted.
func (e *Engine) PeekedSize(cmd *protocol.Command) (size int, known bool) {
	if cmd.Verb == protocol.Peek && e.level < ThirdLevel { // from then on, its reply may wait for the disk
		if job := e.scheduler.Describe(cmd.ID); job != nil {
			return int(job.Size), true
		}
	}
	return 0, false
}

// LevelOf returns the lowest feature level at which a command may be given.
func LevelOf(verb protocol.Verb) Level { return table[verb].level }
