package main

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"time"
)

// serveTLS gives a server that has yet to start a port for TLS, with a new certificate.
func (s *server) serveTLS() error {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(24 * time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return err
	}
	key, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		return err
	}
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	path, err := s.writeFile(both)
	if err != nil {
		return err
	}
	addresses, err := freeAddresses(1)
	if err != nil {
		return err
	}
	s.secureAddress, s.trust = addresses[0], &tls.Config{RootCAs: x509.NewCertPool()}
	s.trust.RootCAs.AppendCertsFromPEM(both)
	s.command = append(s.command, "--tls-listen", s.secureAddress, "--tls-cert", path, "--tls-key", path)
	return nil
}

// dialClient connects over TLS if the server has it.
func (s *server) dialClient(ctx context.Context) (net.Conn, error) {
	if s.trust == nil {
		return s.dial(ctx)
	}
	return (&tls.Dialer{Config: s.trust}).DialContext(ctx, "tcp", s.secureAddress)
}
