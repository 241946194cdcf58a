// Package options reads the server's command line, which extends beanstalkd's, and its
// variables. It works out the defaults that depend on the host.
package options

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"time"

	"github.com/spf13/pflag"

	"beanpole/internal/config/units"
	"beanpole/internal/storage/journal"
)

const (
	maxJobSize  = 1 << 30
	segmentUnit = 4096
)

// Options are the server's settings.
type Options struct {
	Listen string
	Port   int
	Plain  bool // whether to listen there
	// ListenGiven tells that the user has chosen the address, and so who may reach it.
	ListenGiven bool
	TLS         TLS
	Proxies     []netip.Prefix // whose connections begin with a PROXY header
	User        string

	Dir          string        // empty for no log
	InMemory     bool          // no log is wanted
	stateDir     string        // what Dir is in, unless the user has named it
	SyncInterval time.Duration // or journal.SyncNever
	SyncPuts     bool          // whether a put's reply waits for its sync, whatever the interval
	SegmentSize  int64
	MaxJobSize   int

	MaxMemory      int64 // zero for no limit
	MaxConnections int   // likewise
	HistoryMemory  int64 // bounds the history without a log
	HistorySize    int64 // and with one
	BodyCache      int64 // zero keeps all bodies in memory

	// ShutdownGrace is how long a stopping server waits for its reserved jobs.
	ShutdownGrace time.Duration

	Config string // a path, or empty

	HTTP    HTTP
	Cluster Cluster

	Verbosity int
	JSONLog   bool

	// Warnings are about flags that were accepted, but not as given.
	Warnings []string
}

// Defaults returns the settings of an empty command line.
func Defaults() *Options {
	return &Options{
		Port:          11300,
		SyncInterval:  50 * time.Millisecond,
		SyncPuts:      true,
		SegmentSize:   10 << 20,
		MaxJobSize:    65535,
		HistoryMemory: 64 << 20,
		HistorySize:   1 << 30,
	}
}

// Register adds the flags that set the options.
func (o *Options) Register(f *pflag.FlagSet) {
	f.SortFlags = false

	f.StringVarP(&o.Listen, "listen", "l", "", "listen on `ADDR`: an IP address, a host name or unix:PATH (default: 0.0.0.0, for private addresses only)")
	f.VarP(number(int64(o.Port), 0, 65535, func(n int64) { o.Port = int(n) }), "port", "p", "listen on `PORT`")
	// The later of these two wins.
	f.VarP(&value{"", o.setDir}, "binlog-dir", "b", "keep jobs in a write-ahead log in `DIR` (default: one for the port, in ~/.local/state/beanpole)")
	toggle(f, "in-memory", "", "keep no log, so that the jobs end with the process", func() { o.Dir, o.InMemory = "", true })
	// As in beanstalkd, the later of -f and -F wins.
	f.VarP(&value{"", o.setSyncInterval},
		"fsync-interval", "f", "sync the log within `MS` milliseconds, and let no put wait for that; 0 syncs before every reply except to a plain reserve")
	toggle(f, "no-fsync", "F", "leave syncing to the system", func() { o.SyncInterval, o.SyncPuts = journal.SyncNever, false })
	f.VarP(&value{"10MiB", o.setSegmentSize},
		"segment-size", "s", "start a new log file after `SIZE`, rounded up to a multiple of 4096")
	o.RegisterMaxJobSize(f)
	f.Var(&value{"", o.setMaxMemory}, "max-memory", "refuse puts beyond `SIZE`, such as 512MB or 2GiB; 0 sets no bound (default: 40% of the memory)")
	f.Var(&value{"", o.setBodyCache}, "body-cache", "keep at most `SIZE` of job bodies in memory, and read the others from the log; 0 keeps all (default: 256MiB)")
	f.Var(&value{"", number(0, 1, 1<<31-1, func(n int64) { o.MaxConnections = int(n) }).set},
		"max-connections", "refuse more than `N` connections (default: what the limit on open files allows)")
	f.Var(&value{"", o.setShutdownGrace}, "shutdown-grace", "on SIGTERM, give workers up to `TIME`, such as 30s, to finish their jobs (default: 0, or 1m on a node)")
	f.Var(&value{"1GiB", o.setHistorySize}, "history-size", "keep at most `SIZE` of the jobs' history on disk; 0 keeps none")
	f.Var(&value{"64MiB", o.setHistoryMemory}, "history-memory", "without a log, keep at most `SIZE` of the history that keep_finished asks for; 0 keeps none")
	f.StringVar(&o.Config, "config", "", "read policies, schedules and access rules from `FILE`, and again on SIGHUP")
	f.StringVarP(&o.User, "user", "u", "", "become `USER` once the port is open")
	f.Var(&value{"", o.addProxies}, "proxy-from", "require a PROXY header from these `NETWORKS`, with commas between them, and go by the client that it names")
	o.TLS.register(f)
	o.HTTP.register(f)
	o.Cluster.register(f)
	f.CountVarP(&o.Verbosity, "verbose", "V", "log connections; -VV logs commands too")
	f.Var(&value{"text", o.setLogFormat}, "log-format", "write the log as `FORMAT`: text or json")
	f.VisitAll(giveVariable)

	for _, old := range [][2]string{{"compact", "c"}, {"no-compact", "n"}} {
		toggle(f, old[0], old[1], "", func() {
			o.Warnings = append(o.Warnings, "-"+old[1]+" has no effect: the log is always compacted")
		}).Hidden = true
	}
}

// Complete follows the parsing of the flags. It reads the variables, works out the
// defaults, and checks the settings against each other. The program is the path or
// name that the process was started by.
func (o *Options) Complete(f *pflag.FlagSet, program string) error {
	if err := o.checkEmpty(f); err != nil {
		return err
	}
	onCommandLine := givenFlags(f)
	if err := ReadVariables(f); err != nil {
		return err
	}
	o.Plain = o.TLS.Listen == "" || f.Changed("listen") || f.Changed("port")
	if o.ListenGiven = o.Listen != ""; !f.Changed("listen") {
		o.Listen = "0.0.0.0"
	}
	o.dropClientCertificate(onCommandLine)
	o.warnOfPassword()
	if err := cmp.Or(o.TLS.check(&o.HTTP), o.completeCluster(f), o.completeDir(program), o.completeMemory(f, onCommandLine)); err != nil {
		return withVariables(err, f, onCommandLine)
	}
	if o.Cluster.Node != "" && !f.Changed("shutdown-grace") {
		o.ShutdownGrace = nodeGrace
	}
	return nil
}

// nodeGrace is the default for a node, whose restart should go unnoticed. It is as
// long as Laravel lets a job run by default.
const nodeGrace = time.Minute

// checkEmpty looks for the empty values that an unset variable leaves. Each turns a
// safeguard off. Those that only warn are in command lines that work this way.
func (o *Options) checkEmpty(f *pflag.FlagSet) error {
	empty := func(name string) bool { return f.Changed(name) && f.Lookup(name).Value.String() == "" }
	if empty("user") {
		return errors.New("-u is empty: name a user, or leave the flag out")
	}
	if empty("http-token-file") {
		return errors.New("--http-token-file is empty: name a file, or leave the flag out")
	}
	for _, name := range []string{"binlog-dir", "config", "tls-client-ca", "http-password-file"} {
		if empty(name) {
			o.Warnings = append(o.Warnings, "--"+name+" is empty, and has no effect")
		}
	}
	return nil
}

// setSyncInterval takes a bare number as milliseconds, as beanstalkd does.
func (o *Options) setSyncInterval(text string) (err error) {
	const longest = 1 << 31 * time.Millisecond
	o.SyncPuts = false
	if _, err := strconv.Atoi(text); err == nil {
		text += "ms"
	}
	if o.SyncInterval, err = units.ParseDuration(text); err != nil || o.SyncInterval < 0 || o.SyncInterval > longest || o.SyncInterval%time.Millisecond != 0 {
		return fmt.Errorf("want whole milliseconds from 0 to %d, as in 50 or 2s", longest.Milliseconds())
	}
	return nil
}

// setShutdownGrace takes a bare number as seconds, as supervisors do for their timeouts.
func (o *Options) setShutdownGrace(text string) (err error) {
	if _, err := strconv.Atoi(text); err == nil {
		text += "s"
	}
	if o.ShutdownGrace, err = units.ParseDuration(text); err != nil || o.ShutdownGrace < 0 {
		return errors.New("want a length of time, such as 30s or 5m")
	}
	return nil
}

func (o *Options) setSegmentSize(text string) error {
	n, ok := units.ParseSize(text)
	if !ok || n < 1 || n > 1<<40 {
		return errors.New("want a size from 1 byte to 1TiB, such as 10MiB")
	}
	o.SegmentSize = (n + segmentUnit - 1) / segmentUnit * segmentUnit
	return nil
}

// RegisterMaxJobSize adds -z alone.
func (o *Options) RegisterMaxJobSize(f *pflag.FlagSet) {
	giveVariable(f.VarPF(&value{strconv.Itoa(o.MaxJobSize), o.setMaxJobSize}, "max-job-size", "z", "refuse bodies over `SIZE`, at most 1GiB"))
}

// setMaxJobSize lowers a size that is too large, as beanstalkd does, so that any
// command line that starts beanstalkd also starts beanpole.
func (o *Options) setMaxJobSize(text string) error {
	n, err := strconv.ParseInt(text, 10, 64) // a bare number may be beyond any size
	if err != nil || n < 0 {
		var ok bool
		if n, ok = units.ParseSize(text); !ok {
			return errors.New("want a size, such as 65535 or 1MiB")
		}
	}
	if o.MaxJobSize = int(min(n, maxJobSize)); n > maxJobSize {
		o.Warnings = append(o.Warnings, "-z is lowered to its limit of "+strconv.Itoa(maxJobSize)+" bytes")
	}
	return nil
}

func (o *Options) setLogFormat(format string) error {
	if o.JSONLog = format == "json"; !o.JSONLog && format != "text" {
		return errors.New("want text or json")
	}
	return nil
}

// Durability describes what the options promise for acknowledged jobs.
func (o *Options) Durability() string {
	switch {
	case o.Cluster.Node != "":
		return "cluster, fsync on a majority before every reply"
	case o.Dir == "":
		return "memory only"
	case o.SyncPuts:
		return "log, fsync before a put's reply"
	case o.SyncInterval == journal.SyncNever:
		return "log, no fsync"
	case o.SyncInterval == 0:
		return "log, fsync before every reply except to a plain reserve"
	}
	return "log, fsync every " + o.SyncInterval.String()
}
