package options

import (
	"errors"
	"net"

	"github.com/spf13/pflag"

	"beanpole/internal/sys/certs"
)

// TLS holds the settings of the encrypted listeners.
type TLS struct {
	Listen string // empty if the queue has none
	HTTP   bool   // HTTP uses the certificate too
	certs.Files
}

func (t *TLS) register(f *pflag.FlagSet) {
	f.Var(hostPort(&t.Listen), "tls-listen", "serve TLS on `HOST:PORT`; a plain port then opens only with -l or -p")
	f.StringVar(&t.Cert, "tls-cert", "", "read the certificate chain from `FILE`, and again on SIGHUP")
	f.StringVar(&t.Key, "tls-key", "", "read its private key from `FILE`")
	f.StringVar(&t.CA, "tls-client-ca", "", "require client certificates from the authorities in `FILE`")
	toggle(f, "http-tls", "", "serve --http over TLS, with the same certificate", func() { t.HTTP = true })
}

func hostPort(to *string) *value {
	return &value{"", func(address string) error {
		if _, port, err := net.SplitHostPort(address); err != nil || port == "" {
			return errors.New("want HOST:PORT")
		}
		*to = address
		return nil
	}}
}

// ServersCertificate returns the files that the variables give to a server with TLS. The
// other commands read the same variables, and in a container they share its environment.
func ServersCertificate() certs.Files {
	if Variable(variableOf("tls-listen"))+Variable(variableOf("http-tls")) == "" {
		return certs.Files{}
	}
	return certs.Files{Cert: Variable(variableOf("tls-cert")), Key: Variable(variableOf("tls-key"))}
}

// dropClientCertificate lets a server without TLS start where the variables name the
// certificate of the other commands.
func (o *Options) dropClientCertificate(onCommandLine flagNames) {
	t := &o.TLS
	if t.Listen == "" && !t.HTTP && t.Cert+t.Key != "" && !onCommandLine["tls-cert"] && !onCommandLine["tls-key"] {
		t.Cert, t.Key = "", ""
		o.Warnings = append(o.Warnings, "BEANPOLE_TLS_CERT and BEANPOLE_TLS_KEY have no effect without --tls-listen or --http-tls")
	}
}

func (t *TLS) check(http *HTTP) error {
	switch used := t.Listen != "" || t.HTTP; {
	case used && (t.Cert == "" || t.Key == ""):
		return errors.New("TLS needs both --tls-cert and --tls-key")
	case !used && (t.Cert != "" || t.Key != ""):
		return errors.New("--tls-cert and --tls-key need --tls-listen or --http-tls")
	case t.CA != "" && t.Listen == "":
		return errors.New("--tls-client-ca needs --tls-listen")
	case t.HTTP && http.Address == "":
		return errors.New("--http-tls needs --http")
	}
	return nil
}
