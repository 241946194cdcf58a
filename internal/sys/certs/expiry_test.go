package certs

import (
	"os"
	"slices"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestExpiriesHaveEachCertificateOnce(t *testing.T) {
	bundle := func(paths ...string) string {
		var all []byte
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			all = append(all, text...)
		}
		return testbed.File(t, "bundle.pem", string(all))
	}
	expiry := func(role string, c testbed.Certificate) Expiry {
		return Expiry{role, c.Pair.Leaf.Subject.String(), c.Pair.Leaf.SerialNumber.Text(16), c.Pair.Leaf.NotAfter}
	}
	ca, other := testbed.NewAuthority(t), testbed.NewAuthority(t)
	own := ca.Issue("queue")
	s, err := Open(Files{Cert: bundle(own.Cert, ca.Cert), Key: own.Key, CA: bundle(ca.Cert, other.Key, other.Cert, ca.Cert)})
	if err != nil {
		t.Fatal(err)
	}
	want := []Expiry{expiry("own", own), expiry("chain", ca.Certificate), expiry("authority", ca.Certificate), expiry("authority", other.Certificate)}
	if got := s.Expiries(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
