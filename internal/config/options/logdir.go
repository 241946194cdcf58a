package options

import (
	"crypto/sha256"
	"fmt"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"
)

// dirAdvice follows each error about a directory that the user has not named.
const dirAdvice = "name a directory for the jobs with -b DIR, or do without one with --in-memory"

func (o *Options) setDir(dir string) error {
	if o.Dir = dir; dir != "" {
		o.InMemory = false
	}
	return nil
}

func (o *Options) completeDir(program string) (err error) {
	if strings.IndexFunc(o.Dir, unicode.IsSpace) == 0 {
		o.Warnings = append(o.Warnings, fmt.Sprintf("the jobs are in %q, whose name starts with a space: stop the server, and move them to %q",
			o.Dir, strings.TrimSpace(o.Dir)))
	}
	// Clients' test suites start "beanstalkd", and expect an empty queue each time.
	if o.Dir != "" || o.InMemory || strings.TrimSuffix(filepath.Base(program), ".exe") == "beanstalkd" {
		return nil
	}
	if o.stateDir, err = stateDir(o.User); err != nil {
		return fmt.Errorf("cannot find a place for the log: %w; %s", err, dirAdvice)
	}
	if path, isUnix := strings.CutPrefix(o.Listen, "unix:"); isUnix {
		return o.nameDir("unix", path)
	}
	if !o.Plain {
		return o.nameDir("tcp", o.TLS.Listen)
	}
	return o.nameDir("tcp", ":"+strconv.Itoa(o.Port))
}

// stateDir returns where the logs are kept. The user is that of -u, if any, to whom the
// caller's own directories are of no use.
func stateDir(username string) (string, error) {
	if dirs := filepath.SplitList(os.Getenv("STATE_DIRECTORY")); len(dirs) > 0 && dirs[0] != "" {
		return dirs[0], nil
	}
	const underHome = ".local/state/beanpole"
	if username != "" {
		u, err := user.Lookup(username)
		if err != nil {
			return "", err
		}
		return filepath.Join(u.HomeDir, underHome), nil
	}
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) { // its specification has others ignored
		return filepath.Join(dir, "beanpole"), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, underHome), err
}

// nameDir names the directory after a socket. The host is left out, so that a server
// finds its jobs again under another -l, or on a machine whose address has changed.
func (o *Options) nameDir(network, address string) (err error) {
	var name string
	switch {
	case network != "unix":
		_, name, err = net.SplitHostPort(address)
	case !strings.HasPrefix(address, "@"): // an abstract socket has no path
		address, err = filepath.Abs(address)
		fallthrough
	default:
		sum := sha256.Sum256([]byte(address))
		name = fmt.Sprintf("%s-%x", filepath.Base(address), sum[:4])
	}
	o.Dir = filepath.Join(o.stateDir, name)
	return err
}

// SettleDir makes a default directory final, once the sockets are open. A socket that
// was inherited takes the place of -l and -p; it is nil if there is none.
//
// The directory goes into the environment, so that an upgrade in place finds the same one
// whatever has become of the sockets, the working directory or the user's home.
func (o *Options) SettleDir(inherited net.Addr) error {
	if o.stateDir == "" {
		return nil
	}
	if inherited != nil {
		if err := o.nameDir(inherited.Network(), inherited.String()); err != nil {
			return err
		}
	}
	return os.Setenv(variableOf("binlog-dir"), o.Dir)
}

// ExplainDir adds the ways out to a failure to use a directory that the user has not named.
func (o *Options) ExplainDir(err error) error {
	if err == nil || o.stateDir == "" {
		return err
	}
	return fmt.Errorf("cannot keep the log in %s: %w; %s", o.Dir, err, dirAdvice)
}
