package binlog

import (
	"cmp"
	"context"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"beanpole/internal/storage/lost"
	"beanpole/wal"
)

const prefix = "binlog."

// A Log is the result of replaying a directory's binlog files.
type Log struct {
	LastID uint64
	Torn   []wal.Gap // records that a kill left unfinished
	Damage []wal.Gap // whatever else could not be read

	jobs     map[uint64]*job
	burials  map[uint64]uint64 // for each buried job, the number of the record that buried it
	records  uint64
	tracker  *lost.Tracker
	lastTube string
}

func newLog() *Log {
	return &Log{jobs: map[uint64]*job{}, burials: map[uint64]uint64{}, tracker: lost.NewTracker()}
}

// number returns the N of "binlog.N", and zero for any other name.
func number(name string) uint64 {
	n, err := strconv.ParseUint(strings.TrimPrefix(name, prefix), 10, 31)
	if err != nil || name != fileName(n) {
		return 0
	}
	return n
}

func fileName(n uint64) string { return prefix + strconv.FormatUint(n, 10) }

// Files picks the binlog's files out of a directory's names, oldest first.
func Files(names []string) []string {
	files := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return number(name) == 0 })
	slices.SortFunc(files, func(a, b string) int { return cmp.Compare(number(a), number(b)) })
	return files
}

// Read replays what Files returned. Damage is no error: reading goes on after it.
func Read(ctx context.Context, dir fs.FS, files []string) (*Log, error) {
	l := newLog()
	for i, name := range files {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		// beanstalkd only ever removes its oldest file.
		if i > 0 && number(name) != number(files[i-1])+1 {
			l.addDamage(wal.Gap{File: fileName(number(files[i-1]) + 1), Cause: "the file is missing"})
		}
		data, err := fs.ReadFile(dir, name)
		if err != nil {
			return nil, err
		}
		l.readFile(name, data)
	}
	return l, nil
}

func (l *Log) addDamage(gap wal.Gap) {
	l.Damage = append(l.Damage, gap)
	l.tracker.Gap()
}

// Len returns the number of jobs.
func (l *Log) Len() int { return len(l.jobs) }

// Lost returns the ids of jobs that seem alive, but have no intact body.
func (l *Log) Lost() []uint64 { return l.tracker.IDs() }
