package web

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"
)

const (
	requestTime    = 30 * time.Second
	maxHeaderBytes = 32 << 10

	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)

// Server returns a server for the site, with its limits on size and time.
func (s *Site) Server() *http.Server {
	return &http.Server{
		Handler:           s,
		MaxHeaderBytes:    maxHeaderBytes,
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       requestTime,
		WriteTimeout:      2 * requestTime,
		IdleTimeout:       requestTime,
	}
}

func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Content-Security-Policy", contentPolicy)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
	if err := s.admit(r); err != nil {
		writeError(w, err)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), requestTime)
	defer cancel()
	s.mux.ServeHTTP(w, r.WithContext(ctx))
}

func (s *Site) admit(r *http.Request) error {
	if r.URL.Path == "/healthz" || r.URL.Path == "/readyz" {
		return nil
	}
	guarded := s.config.Password != ""
	change := r.Method != http.MethodGet && r.Method != http.MethodHead
	switch host := (&url.URL{Host: r.Host}).Hostname(); {
	// A stranger's page can point its own name at this address, and then shares
	// its origin. Without a password, nothing else keeps it from reading.
	case (change || !guarded) && !s.acceptsHost(host):
		return fail(http.StatusForbidden, "the host name %.100q is unexpected: if it is this server's, add it with --http-host", host)
	case guarded && !s.hasPassword(r):
		return fail(http.StatusUnauthorized, "the password is missing or wrong")
	case s.origins.Check(r) != nil:
		return fail(http.StatusForbidden, "changes from another origin are refused")
	case change && s.config.ReadOnly:
		return fail(http.StatusForbidden, "HTTP is read-only on this server")
	}
	return nil
}

func (s *Site) acceptsHost(host string) bool {
	_, err := netip.ParseAddr(host)
	is := func(name string) bool { return strings.EqualFold(name, host) }
	return err == nil || is("localhost") || slices.ContainsFunc(s.config.Hosts, is)
}

// hasPassword compares hashes, so that its time tells nothing of the length.
func (s *Site) hasPassword(r *http.Request) bool {
	_, password, _ := r.BasicAuth()
	given, wanted := sha256.Sum256([]byte(password)), sha256.Sum256([]byte(s.config.Password))
	return subtle.ConstantTimeCompare(given[:], wanted[:]) == 1
}
