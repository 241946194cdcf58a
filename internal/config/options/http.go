package options

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

// HTTPPasswordVariable names the environment variable that may hold the password.
const HTTPPasswordVariable = "BEANPOLE_HTTP_PASSWORD"

// HTTP holds the settings of the dashboard, the API and the metrics.
type HTTP struct {
	Address      string // empty if they are off
	PasswordFile string
	TokenFile    string
	Hosts        []string
	ReadOnly     bool
}

func (h *HTTP) register(f *pflag.FlagSet) {
	f.Var(&value{"", h.setAddress}, "http", "serve the dashboard, API and metrics on `HOST:PORT`")
	f.StringVar(&h.PasswordFile, "http-password-file", "", "read the password for HTTP from `FILE`, not from $"+HTTPPasswordVariable)
	f.StringVar(&h.TokenFile, "http-token-file", "", "read named tokens for HTTP from `FILE`, and again on SIGHUP")
	f.Var(&value{"", h.addHosts}, "http-host", "expect HTTP requests under the host `NAME` too; may be repeated, or a list with commas")
	f.BoolVar(&h.ReadOnly, "http-read-only", false, "refuse all changes over HTTP")
}

func (h *HTTP) setAddress(address string) error {
	host, port, err := net.SplitHostPort(address)
	if err != nil || port == "" {
		return errors.New("want HOST:PORT, such as 127.0.0.1:11380")
	}
	if h.Address = address; host != "" {
		h.Hosts = append(h.Hosts, host)
	}
	return nil
}

func (h *HTTP) addHosts(list string) error {
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.TrimSpace(name); name == "" || strings.ContainsAny(name, ":/* ") {
			return errors.New("want one host name, or several with commas, and no scheme, port or pattern")
		}
		h.Hosts = append(h.Hosts, name)
	}
	return nil
}

// passwordInVariable loses only a line's end, since quotes and spaces may be part of a password.
func passwordInVariable() string { return strings.TrimRight(os.Getenv(HTTPPasswordVariable), "\r\n") }

// warnOfPassword names what an env file may have added to the password.
func (o *Options) warnOfPassword() {
	if o.HTTP.Address != "" && o.HTTP.PasswordFile == "" && passwordInVariable() != Variable(HTTPPasswordVariable) {
		o.Warnings = append(o.Warnings, HTTPPasswordVariable+" has quotes or spaces round it, which count as part of the password")
	}
}

// Guarded reports whether requests need a password or a token.
func (h *HTTP) Guarded() bool {
	return h.PasswordFile != "" || h.TokenFile != "" || passwordInVariable() != ""
}

// Password returns the password, which is empty if none is set.
func (h *HTTP) Password() (string, error) {
	if h.PasswordFile == "" {
		return passwordInVariable(), nil
	}
	text, err := os.ReadFile(h.PasswordFile)
	if err != nil {
		return "", fmt.Errorf("cannot read the password for HTTP: %w", err)
	}
	password := strings.TrimRight(strings.TrimPrefix(string(text), "\uFEFF"), "\r\n")
	if password == "" || strings.ContainsAny(password, "\r\n\x00") {
		return "", fmt.Errorf("%s must hold the password for HTTP as one line of UTF-8", h.PasswordFile)
	}
	return password, nil
}
