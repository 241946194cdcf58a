//go:build linux

package soak_test

import (
	"bytes"
	"fmt"
	"sync"
	"testing"
)

// A ledger follows each job by its id. A worker may report one before its producer does.
type ledger struct {
	mu      sync.Mutex
	entries map[uint64]entry
	bytes   int
	refused int
}

type entry struct {
	puts, deletes int
	sent, got     label
}

// A label decides every byte of a body.
type label struct {
	serial uint64
	size   int
}

const labelSize = 16

func (l label) body() []byte {
	return bytes.Repeat(fmt.Appendf(nil, "%0*x", labelSize, l.serial), l.size/labelSize+1)[:l.size]
}

func labelOf(body []byte) (l label, intact bool) {
	l.size = len(body)
	_, err := fmt.Sscanf(string(body[:min(len(body), labelSize)]), "%x", &l.serial)
	return l, err == nil && bytes.Equal(body, l.body())
}

func (l *ledger) update(id uint64, change func(*entry)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.entries == nil {
		l.entries = map[uint64]entry{}
	}
	e := l.entries[id]
	change(&e)
	l.entries[id] = e
}

func (l *ledger) inserted(id uint64, sent label) {
	l.update(id, func(e *entry) { e.puts, e.sent, l.bytes = e.puts+1, sent, l.bytes+sent.size })
}

func (l *ledger) deleted(id uint64, got label) {
	l.update(id, func(e *entry) { e.deletes, e.got = e.deletes+1, got })
}

func (l *ledger) refusal() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refused++
}

// audit requires that each job was acknowledged once, and deleted once with the same body.
func (l *ledger) audit(t *testing.T) {
	t.Helper()
	wrong := 0
	for id, e := range l.entries {
		if e.puts != 1 || e.deletes != 1 || e.sent != e.got {
			if wrong++; wrong <= 10 {
				t.Errorf("job %d: %+v", id, e)
			}
		}
	}
	t.Logf("%d jobs of %d MiB, %d not accounted for; %d honest puts refused", len(l.entries), l.bytes>>20, wrong, l.refused)
	if len(l.entries) == 0 || l.refused == 0 {
		t.Error("the producers must see both acceptance and refusal")
	}
}
