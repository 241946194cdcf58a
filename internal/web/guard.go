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

	"beanpole/internal/config/access"
	"beanpole/internal/web/tokens"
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
	w = forBrowser(w, r)
	who, err := s.admit(r)
	if err != nil {
		writeError(w, err)
		return
	}
	ctx, cancel := context.WithTimeout(context.WithValue(r.Context(), callerKey{}, who), requestTime)
	defer cancel()
	s.mux.ServeHTTP(w, r.WithContext(ctx))
}

// A caller is whoever has made a request that was admitted.
type caller struct {
	peer     access.Peer
	readOnly bool
}

type callerKey struct{}

// callerOf takes the context of a request.
func callerOf(ctx context.Context) caller {
	who, _ := ctx.Value(callerKey{}).(caller)
	return who
}

func (s *Site) admit(r *http.Request) (who caller, err error) {
	if r.URL.Path == "/healthz" || r.URL.Path == "/readyz" {
		return who, nil
	}
	guarded := s.config.Password != "" || s.config.Tokens != nil
	change := r.Method != http.MethodGet && r.Method != http.MethodHead
	token, hasToken := s.tokenOf(r)
	switch host := (&url.URL{Host: r.Host}).Hostname(); {
	// A stranger's page can point its own name at this address, and then shares
	// its origin. Without a secret, nothing else keeps it from reading.
	case (change || !guarded) && !s.acceptsHost(host):
		return who, fail(http.StatusForbidden, "the host name %.100q is unexpected: if it is this server's, add it with --http-host", host)
	case guarded && !hasToken && !s.hasPassword(r):
		return who, fail(http.StatusUnauthorized, "the password or token is missing or wrong")
	case s.origins.Check(r) != nil:
		return who, fail(http.StatusForbidden, "changes from another origin are refused")
	case change && s.config.ReadOnly:
		return who, fail(http.StatusForbidden, "HTTP is read-only on this server")
	case change && token.ReadOnly:
		return who, fail(http.StatusForbidden, "the token %s is read-only, and this call would make a change", token.Name)
	}
	// A header such as X-Forwarded-For would be the caller's own word.
	address, _ := netip.ParseAddrPort(r.RemoteAddr) // HTTP is served only over TCP
	return caller{access.HTTPCaller(address, token.Name), s.config.ReadOnly || token.ReadOnly}, nil
}

// tokenOf finds a request's token. A browser can only send a name and a password.
func (s *Site) tokenOf(r *http.Request) (_ tokens.Token, ok bool) {
	if s.config.Tokens == nil {
		return tokens.Token{}, false
	}
	if scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return s.config.Tokens.Find(strings.TrimSpace(secret))
	}
	name, secret, _ := r.BasicAuth()
	if token, found := s.config.Tokens.Find(secret); found && token.Name == name {
		return token, true
	}
	return tokens.Token{}, false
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
	return subtle.ConstantTimeCompare(given[:], wanted[:]) == 1 && s.config.Password != ""
}
