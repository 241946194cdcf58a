package bodies

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"beanpole/tube"
)

// A Disk has a copy of every body.
type Disk interface {
	// Locate returns where the body of a receipt can now be read.
	Locate(tube.Receipt) Place
	// Read gives each of some reads, which are in the order of their places, its Body or its
	// Err. Several calls may run at once, on other goroutines.
	Read(reads []*Read)
	// Name returns the name of a file, for messages.
	Name(file uint64) string
}

// A Place is where a body lies. Its Length may be too high.
type Place struct {
	File           uint64
	Offset, Length int64
}

// Errors of a Read that no later try is likely to mend.
var (
	ErrChecksum = errors.New("its record does not match its checksum")
	ErrLost     = errors.New("no intact copy of it is left")
)

// A Read is one body on its way from the disk.
type Read struct {
	ID uint64
	Place
	// While its batch runs, these three belong to that batch.
	Body     []byte
	Err      error
	FromPeer bool // the Body is from another node

	finished bool
	toCache  bool
	holders  int
	repeats  int      // after ErrLater
	waiters  []*Fetch // until it is finished
}

// RetryPauses come before the further tries of a read that has failed. Tests shorten them.
var RetryPauses = [...]time.Duration{10 * time.Millisecond, 100 * time.Millisecond}

// A batch is the reads of one goroutine.
type batch struct {
	reads []*Read
	wait  func() // does the work, or waits for whoever does
	done  atomic.Bool
}

func newBatch(disk Disk, reads []*Read) *batch {
	slices.SortFunc(reads, func(a, b *Read) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Offset, b.Offset)) })
	b := &batch{reads: reads}
	b.wait = sync.OnceFunc(func() {
		readWithRetries(disk, reads)
		b.done.Store(true)
	})
	return b
}

// readWithRetries tries each body again by itself, so that a bad sector costs only its own job.
func readWithRetries(disk Disk, reads []*Read) {
	disk.Read(reads)
	succeeded := func(r *Read) bool { return r.Err == nil || errors.Is(r.Err, ErrLost) || errors.Is(r.Err, ErrLater) }
	for _, pause := range RetryPauses {
		if reads = slices.DeleteFunc(slices.Clone(reads), succeeded); len(reads) == 0 {
			return
		}
		time.Sleep(pause)
		for i := range reads {
			disk.Read(reads[i : i+1])
		}
	}
}
