package linearhash

import (
	"math/rand/v2"
	"testing"
)

// A set is the least that a caller must do. Its entries come and go as on a stack.
type set struct {
	Buckets
	hashes  []uint64 // by ref
	chain   []Ref
	relinks int
}

func newSet() *set { return &set{Buckets: New(), hashes: []uint64{0}, chain: []Ref{0}} }

func (s *set) len() Ref { return Ref(len(s.hashes) - 1) }

// link also returns how many entries it has passed.
func (s *set) link(r Ref) (link *Ref, passed int) {
	for link = s.Head(s.hashes[r]); *link != 0 && *link != r; passed++ {
		link = &s.chain[*link]
	}
	return link, passed
}

func (s *set) relink(r Ref) {
	for ; r != 0; s.relinks++ {
		head := s.Head(s.hashes[r])
		r, s.chain[r], *head = s.chain[r], *head, r
	}
}

func (s *set) push(hash uint64) {
	head := s.Head(hash)
	s.hashes, s.chain = append(s.hashes, hash), append(s.chain, *head)
	*head = s.len()
	s.relink(s.Grow(s.len()))
}

func (s *set) pop() {
	r := s.len()
	link, _ := s.link(r)
	*link, s.hashes, s.chain = s.chain[r], s.hashes[:r], s.chain[:r]
	s.relink(s.Shrink(s.len()))
}

func (s *set) check(t *testing.T) {
	t.Helper()
	for r := Ref(1); r <= s.len(); r++ {
		if link, passed := s.link(r); *link != r || passed > 16 {
			t.Fatalf("of %d entries, the search for %d ends at %d after %d others", s.len(), r, *link, passed)
		}
	}
	if len(s.pages) > int(s.len()/pageLen)+2 {
		t.Fatalf("%d entries have %d pages", s.len(), len(s.pages))
	}
}

func TestEntriesAreFoundAsTheBucketsGrowAndShrink(t *testing.T) {
	random, s := rand.New(rand.NewPCG(1, 2)), newSet()
	for _, goal := range []Ref{9 * pageLen, pageLen / 2, 4 * pageLen, 0} {
		for step := 0; s.len() != goal; step++ {
			if onwards := random.IntN(4) > 0; s.len() == 0 || onwards == (s.len() < goal) {
				s.push(random.Uint64())
			} else {
				s.pop()
			}
			if step%500 == 0 {
				s.check(t)
			}
		}
		s.check(t)
	}
	if len(s.pages) != 1 || *s.pages[0] != [pageLen]Ref{} {
		t.Errorf("no entries leave %d pages, or a bucket that is not empty", len(s.pages))
	}
}

func TestASteadyNumberOfEntriesIsNotRehashed(t *testing.T) {
	s := newSet()
	for id := range uint64(4 * pageLen) {
		s.push(OfID(id))
	}
	s.relinks = 0
	for range pageLen - 1 {
		s.pop()
	}
	for id := range uint64(pageLen - 1) {
		s.push(OfID(4*pageLen + id))
	}
	if s.relinks != 0 {
		t.Errorf("%d entries were linked again", s.relinks)
	}
}

func TestIDsAFixedStepApartDoNotCollide(t *testing.T) {
	for _, step := range []uint64{1, 2, 256, 1000, 4096, 1 << 20} {
		s := newSet()
		for i := range uint64(5000) {
			s.push(OfID(1 + i*step))
		}
		s.check(t)
	}
}
