package testbed

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// A Certificate is a key pair, in memory and in PEM files.
type Certificate struct {
	Cert, Key string // paths
	Pair      tls.Certificate
}

// An Authority issues certificates for one test.
type Authority struct {
	Certificate
	t testing.TB
}

// NewAuthority returns an authority that nothing trusts yet.
func NewAuthority(t testing.TB) *Authority {
	t.Helper()
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "authority " + rand.Text()},
		IsCA:    true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	return &Authority{sign(t, template, nil), t}
}

// Issue returns a certificate for a client, or for a server on 127.0.0.1.
func (a *Authority) Issue(commonName string, dnsNames ...string) Certificate {
	a.t.Helper()
	return sign(a.t, &x509.Certificate{
		Subject:  pkix.Name{CommonName: commonName},
		DNSNames: dnsNames, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}, &a.Pair)
}

// Trust returns the configuration of a client that trusts the authority, and
// presents the certificate if it is given one.
func (a *Authority) Trust(own ...Certificate) *tls.Config {
	config := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "127.0.0.1"}
	config.RootCAs.AddCert(a.Pair.Leaf)
	for _, c := range own {
		// Unlike Certificates, this presents one that the server did not ask for.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &c.Pair, nil }
	}
	return config
}

// Flags returns those that make a server listen for TLS with the certificate.
func (c Certificate) Flags(address string) []string {
	return []string{"--tls-listen", address, "--tls-cert", c.Cert, "--tls-key", c.Key}
}

// DialTLS connects to HOST:PORT until the test ends. The first read or write shakes hands.
func DialTLS(t testing.TB, address string, config *tls.Config) *Client {
	t.Helper()
	return NewClient(t, tls.Client(Dial(t, address).Conn, config))
}

// sign has the certificate sign itself if the issuer is nil.
func sign(t testing.TB, template *x509.Certificate, issuer *tls.Certificate) Certificate {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(1, 0, 0)
	certDER, certErr := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, &key.PublicKey, issuer.PrivateKey)
	keyDER, keyErr := x509.MarshalPKCS8PrivateKey(key)

	dir := t.TempDir()
	c := Certificate{Cert: filepath.Join(dir, "cert.pem"), Key: filepath.Join(dir, "key.pem")}
	err = errors.Join(certErr, keyErr,
		os.WriteFile(c.Cert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}), 0o600),
		os.WriteFile(c.Key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), 0o600))
	if err == nil {
		c.Pair, err = tls.LoadX509KeyPair(c.Cert, c.Key)
	}
	if err != nil {
		t.Fatal(err)
	}
	return c
}
