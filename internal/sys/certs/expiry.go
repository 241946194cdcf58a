package certs

import (
	"crypto/x509"
	"slices"
	"strings"
	"time"
)

// An Expiry tells when one certificate ends. No two of a store differ only in At.
type Expiry struct {
	Role    string // "own", "chain" or "authority"
	Subject string
	Serial  string // in hexadecimal
	At      time.Time
}

const authority = "authority"

func roleInChain(place int) string {
	if place == 0 {
		return "own"
	}
	return "chain"
}

// Expiries covers all the certificates that are in use. The caller must not change it.
func (s *Store) Expiries() []Expiry { return s.loaded.Load().expiries }

// noteExpiry passes over what is no certificate, as a pool of authorities does.
func (l *loaded) noteExpiry(der []byte, role string) {
	c, err := x509.ParseCertificate(der)
	if err != nil {
		return
	}
	one := Expiry{role, strings.ToValidUTF8(c.Subject.String(), "\uFFFD"), c.SerialNumber.Text(16), c.NotAfter}
	switch i := slices.IndexFunc(l.expiries, one.isOfSame); {
	case i < 0:
		l.expiries = append(l.expiries, one)
	case one.At.After(l.expiries[i].At): // an authority that was renewed
		l.expiries[i] = one
	}
}

func (e Expiry) isOfSame(other Expiry) bool {
	return e.Role == other.Role && e.Subject == other.Subject && e.Serial == other.Serial
}
