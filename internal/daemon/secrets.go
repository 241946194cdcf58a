package daemon

import (
	"cmp"
	"crypto/rand"
	"fmt"

	"beanpole/internal/sys/certs"
)

// After an upgrade in place, a secret that cannot be read stays as it was. If the old
// program has not handed it over, it admits nobody.

// openSecrets reads those that may need privileges.
func (p *process) openSecrets() (err error) {
	o, old := p.options, &p.inherited.image
	if o.TLS.Cert != "" {
		if p.sockets.certs, err = certs.Open(o.TLS.Files); err != nil && p.sockets.certs.Use(old.Certificates) != nil {
			err = p.refusing(err, "every TLS handshake fails until a reload succeeds")
		}
		if err := p.tolerate(err, "the certificate"); err != nil {
			return err
		}
	}
	if o.HTTP.Address == "" {
		return nil
	}
	if p.password, err = o.HTTP.Password(); err != nil {
		if p.password = cmp.Or(old.Password, rand.Text()); old.Password == "" {
			err = p.refusing(err, "no password is accepted until the next upgrade or start")
		}
	}
	return p.tolerate(err, "the password file")
}

func (p *process) openTokens() error {
	site := p.sockets.site
	if site == nil || site.tokens == nil {
		return nil
	}
	err := site.tokens.Reload()
	if err != nil {
		if site.tokens.Use(p.inherited.image.Tokens); len(site.tokens.Entries()) == 0 {
			err = p.refusing(err, "no token is accepted until a reload succeeds")
		}
	}
	return p.tolerate(err, "the token file")
}

// refusing adds to an error what it means for a server that serves on.
func (p *process) refusing(err error, consequence string) error {
	if p.received == nil {
		return err
	}
	return fmt.Errorf("%w; the old program has handed none over, so %s", err, consequence)
}
