// Package certs loads TLS certificates, and lets them be replaced while in use.
package certs

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"sync/atomic"
)

// Files names PEM files. Any may be empty, but Cert and Key only together.
type Files struct {
	Cert, Key string
	// CA has the authorities that the other side's certificate must come from.
	CA string
}

// A Store holds what was last read from some files. It is safe for concurrent use.
type Store struct {
	files  Files
	loaded atomic.Pointer[loaded]
}

// Contents are the texts of the Files. An upgrade in place hands them over, so the
// names of the fields are a format.
type Contents struct {
	Cert, Key, CA []byte
}

type loaded struct {
	contents    Contents
	own         []tls.Certificate
	authorities *x509.CertPool
	expiries    []Expiry
}

// Open reads the files. After an error the store has no certificate, so that every
// handshake of its Server fails until a Reload or a Use succeeds.
func Open(files Files) (*Store, error) {
	s := &Store{files: files}
	s.loaded.Store(new(loaded))
	return s, s.Reload()
}

// Reload reads the files again. If that fails, nothing changes.
func (s *Store) Reload() (err error) {
	var c Contents
	if s.files.Cert != "" {
		if c.Cert, err = os.ReadFile(s.files.Cert); err == nil {
			c.Key, err = os.ReadFile(s.files.Key)
		}
		if err != nil {
			return s.pairError(err)
		}
	}
	if s.files.CA != "" {
		if c.CA, err = os.ReadFile(s.files.CA); err != nil {
			return err
		}
	}
	return s.Use(c)
}

// Contents returns the texts that are in use.
func (s *Store) Contents() Contents { return s.loaded.Load().contents }

// Use is Reload with texts in place of the files.
func (s *Store) Use(c Contents) error {
	l := loaded{contents: c}
	if s.files.Cert != "" {
		pair, err := tls.X509KeyPair(c.Cert, c.Key)
		if err != nil {
			return s.pairError(err)
		}
		l.own = []tls.Certificate{pair}
		for i, der := range pair.Certificate {
			l.noteExpiry(der, roleInChain(i))
		}
	}
	if s.files.CA != "" {
		if l.authorities = x509.NewCertPool(); !l.authorities.AppendCertsFromPEM(c.CA) {
			return fmt.Errorf("%s holds no certificate in PEM form", s.files.CA)
		}
		for block, rest := pem.Decode(c.CA); block != nil; block, rest = pem.Decode(rest) {
			l.noteExpiry(block.Bytes, authority)
		}
	}
	s.loaded.Store(&l)
	return nil
}

func (s *Store) pairError(err error) error {
	return fmt.Errorf("cannot load the certificate %s with the key %s: %w", s.files.Cert, s.files.Key, err)
}

// Server returns a configuration that follows reloads. With a CA, it requires
// a certificate of every client.
func (s *Store) Server() *tls.Config { return s.server(true) }

// PublicServer is like Server, but asks no client for a certificate.
func (s *Store) PublicServer() *tls.Config { return s.server(false) }

func (s *Store) server(mutual bool) *tls.Config {
	return &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		l := s.loaded.Load()
		// Session tickets are off, so that a client cannot resume a session after a
		// reload has removed its certificate authority.
		config := &tls.Config{Certificates: l.own, SessionTicketsDisabled: true}
		if mutual && l.authorities != nil {
			config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, l.authorities
		}
		return config, nil
	}}
}

// Client returns a configuration for one connection. Without a CA, it trusts
// the system's authorities.
func (s *Store) Client() *tls.Config {
	l := s.loaded.Load()
	return &tls.Config{Certificates: l.own, RootCAs: l.authorities}
}
