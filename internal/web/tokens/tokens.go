// Package tokens reads the named secrets that open HTTP, and finds the one that a
// request has. It keeps only their hashes.
package tokens

import (
	"crypto/sha256"
	"crypto/subtle"
	"sync/atomic"
)

// A Token is what a secret stands for.
type Token struct {
	Name     string
	ReadOnly bool
}

// An Entry is a line of the file. An upgrade in place hands these over, so the names of
// the fields are a format.
type Entry struct {
	Token
	Hash [sha256.Size]byte // of the secret
}

// A Store holds what was last read from a file. It is safe for concurrent use.
type Store struct {
	path    string
	taken   [sha256.Size]byte // the hash of the password
	entries atomic.Pointer[[]Entry]
}

// NewStore returns a store that has no tokens until its first Reload. No token may have
// the password as its secret, since its holder could then do more than it allows.
func NewStore(path, password string) *Store {
	s := &Store{path: path, taken: sha256.Sum256([]byte(password))}
	s.entries.Store(new([]Entry))
	return s
}

// Reload reads the file. If that fails, nothing changes.
func (s *Store) Reload() error {
	entries, err := s.read()
	if err == nil {
		s.Use(entries)
	}
	return err
}

// Entries returns those that are in use. They must not be changed.
func (s *Store) Entries() []Entry { return *s.entries.Load() }

// Use is Reload with entries in place of the file.
func (s *Store) Use(entries []Entry) { s.entries.Store(&entries) }

// Find returns the token with a secret. It compares hashes, and all of them, so that its
// time tells nothing of any secret or of which one matched.
func (s *Store) Find(secret string) (_ Token, ok bool) {
	entries, given, found := s.Entries(), sha256.Sum256([]byte(secret)), -1
	for i := range entries {
		found = subtle.ConstantTimeSelect(subtle.ConstantTimeCompare(given[:], entries[i].Hash[:]), i, found)
	}
	if found < 0 {
		return Token{}, false
	}
	return entries[found].Token, true
}
