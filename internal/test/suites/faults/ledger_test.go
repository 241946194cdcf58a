//go:build unix

package faults_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"beanpole/internal/test/testbed"
)

// A ledger holds all that the clients sent and were told. It knows a job by its
// body, which is sent only once. A command without a reply may or may not have run.
type ledger struct {
	mu       sync.Mutex
	jobs     map[string]*account
	bodies   map[uint64]string // by id
	problems []string

	// These count replies. The deletes serve as a clock too.
	puts, reserves, deletes int
}

type account struct {
	id        uint64 // zero until any reply has shown that the job exists
	deleting  bool   // a delete was sent
	deletedAt int    // zero until one was acknowledged
}

func newLedger() *ledger { return &ledger{jobs: map[string]*account{}, bodies: map[uint64]string{}} }

func (l *ledger) lock() (unlock func()) {
	l.mu.Lock()
	return l.mu.Unlock
}

func (l *ledger) complain(format string, args ...any) {
	l.problems = append(l.problems, fmt.Sprintf(format, args...))
}

func (l *ledger) now() int {
	defer l.lock()()
	return l.deletes
}

// newJob returns a body for a put.
func (l *ledger) newJob() string {
	defer l.lock()()
	body := strings.Repeat(fmt.Sprint(len(l.jobs), "."), 1+len(l.jobs)%50)
	l.jobs[body] = new(account)
	return body
}

// identify notes that the cluster has shown a body under an id.
func (l *ledger) identify(body string, id uint64) *account {
	job := l.jobs[body]
	if job == nil {
		l.complain("job %d has a body that nobody put: %.80q", id, body)
		job = new(account)
		l.jobs[body] = job
	}
	if job.id != 0 && job.id != id {
		l.complain("job %d is doubled as job %d", job.id, id)
	}
	if other, used := l.bodies[id]; used && other != body {
		l.complain("two jobs have the id %d", id)
	}
	job.id, l.bodies[id] = id, body
	return job
}

func (l *ledger) inserted(body string, id uint64) {
	defer l.lock()()
	l.puts++
	l.identify(body, id)
}

// reserved takes the time at which the reserve was sent.
func (l *ledger) reserved(body string, id uint64, asked int) {
	defer l.lock()()
	l.reserves++
	if job := l.identify(body, id); job.deletedAt != 0 && job.deletedAt <= asked {
		l.complain("job %d was reserved after it was deleted", id)
	}
}

func (l *ledger) deleting(body string) {
	defer l.lock()()
	l.jobs[body].deleting = true
}

func (l *ledger) deleted(body string) {
	defer l.lock()()
	l.deletes++
	job := l.jobs[body]
	if job.deletedAt != 0 {
		l.complain("job %d was deleted twice", job.id)
	}
	job.deletedAt = l.deletes
}

// audit returns all that went wrong, given the jobs that are left.
func (l *ledger) audit(left map[uint64]string) []string {
	defer l.lock()()
	for id, body := range left {
		if l.identify(body, id).deletedAt != 0 {
			l.complain("job %d was deleted, but is still there", id)
		}
	}
	for body, job := range l.jobs {
		if job.id != 0 && !job.deleting && left[job.id] != body {
			l.complain("job %d is lost", job.id)
		}
	}
	return slices.Sorted(slices.Values(l.problems))
}

// awaitProgress waits until some more jobs have gone through.
func (l *ledger) awaitProgress(t *testing.T) {
	t.Helper()
	goal := l.now() + 50
	testbed.Eventually(t, "jobs to go through", func() bool { return l.now() >= goal })
}

func (l *ledger) isDeleted(body string) bool {
	defer l.lock()()
	return l.jobs[body].deletedAt != 0
}

func (l *ledger) String() string {
	defer l.lock()()
	unsure := 0
	for _, job := range l.jobs {
		if job.deleting && job.deletedAt == 0 {
			unsure++
		}
	}
	return fmt.Sprintf("acknowledged: %d puts, %d reserves, %d deletes; unanswered: %d puts, and every delete of %d jobs; problems: %d",
		l.puts, l.reserves, l.deletes, len(l.jobs)-l.puts, unsure, len(l.problems))
}

func TestTheLedgerJudgesHistories(t *testing.T) {
	type left = map[uint64]string
	take := func(l *ledger, body string, id uint64) {
		l.reserved(body, id, l.now())
		l.deleting(body)
		l.deleted(body)
	}
	for name, test := range map[string]struct {
		history func(l *ledger, body string) left // after the body was inserted as job 1
		want    string
	}{
		"kept":               {func(_ *ledger, b string) left { return left{1: b} }, ""},
		"done":               {func(l *ledger, b string) left { take(l, b, 1); return nil }, ""},
		"unanswered delete":  {func(l *ledger, b string) left { l.deleting(b); return nil }, ""},
		"unanswered puts":    {func(l *ledger, b string) left { l.newJob(); return left{1: b, 2: l.newJob()} }, ""},
		"late reply":         {func(l *ledger, b string) left { take(l, b, 1); l.reserved(b, 1, 0); return nil }, ""},
		"lost":               {func(*ledger, string) left { return nil }, "job 1 is lost"},
		"lost while held":    {func(l *ledger, b string) left { l.reserved(b, 1, 0); return nil }, "job 1 is lost"},
		"put twice":          {func(l *ledger, b string) left { l.reserved(b, 2, 0); return left{2: b} }, "job 1 is doubled as job 2"},
		"id used again":      {func(l *ledger, b string) left { take(l, b, 1); return left{1: l.newJob()} }, "two jobs have the id 1"},
		"invented":           {func(_ *ledger, b string) left { return left{1: b, 2: "x"} }, `job 2 has a body that nobody put: "x"`},
		"back from the dead": {func(l *ledger, b string) left { take(l, b, 1); return left{1: b} }, "job 1 was deleted, but is still there"},
		"done twice": {
			func(l *ledger, b string) left { take(l, b, 1); take(l, b, 1); return nil },
			"job 1 was deleted twice; job 1 was reserved after it was deleted",
		},
	} {
		l := newLedger()
		body := l.newJob()
		l.inserted(body, 1)
		if got := strings.Join(l.audit(test.history(l, body)), "; "); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
