// Package options reads the server's command line, which extends beanstalkd's.
package options

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/pflag"

	"beanpole/internal/bytesize"
	"beanpole/internal/duration"
	"beanpole/internal/journal"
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
	TLS    TLS
	User   string

	Dir          string
	SyncInterval time.Duration // or journal.SyncNever
	SyncPuts     bool          // whether a put's reply waits for its sync, whatever the interval
	SegmentSize  int64
	MaxJobSize   int

	MaxMemory      int64 // zero for no limit
	MaxConnections int   // likewise
	HistoryMemory  int64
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
		Listen:        "0.0.0.0",
		Port:          11300,
		SyncInterval:  50 * time.Millisecond,
		SyncPuts:      true,
		SegmentSize:   10 << 20,
		MaxJobSize:    65535,
		HistoryMemory: 64 << 20,
	}
}

// Register adds the flags that set the options.
func (o *Options) Register(f *pflag.FlagSet) {
	f.SortFlags = false

	f.StringVarP(&o.Listen, "listen", "l", o.Listen, "listen on `ADDR`: an IP address, a host name or unix:PATH")
	f.VarP(number(int64(o.Port), 0, 65535, func(n int64) { o.Port = int(n) }), "port", "p", "listen on `PORT`")
	f.StringVarP(&o.Dir, "binlog-dir", "b", "", "keep jobs in a write-ahead log in `DIR`")
	// As in beanstalkd, the later of -f and -F wins.
	f.VarP(&value{"", o.setSyncInterval},
		"fsync-interval", "f", "sync the log within `MS` milliseconds, and let no put wait for that; 0 syncs before every reply")
	toggle(f, "no-fsync", "F", "leave syncing to the system", func() { o.SyncInterval, o.SyncPuts = journal.SyncNever, false })
	f.VarP(number(o.SegmentSize, 1, 1<<40, func(n int64) { o.SegmentSize = (n + segmentUnit - 1) / segmentUnit * segmentUnit }),
		"segment-size", "s", "start a new log file after `BYTES`, rounded up to a multiple of 4096")
	o.RegisterMaxJobSize(f)
	f.Var(&value{"", o.setMaxMemory}, "max-memory", "refuse puts beyond `SIZE`, such as 512MB or 2GiB")
	f.Var(&value{"", o.setBodyCache}, "body-cache", "with -b, keep at most `SIZE` of job bodies in memory, and read the others from the log (default: $"+bodyCacheVariable+")")
	f.Var(&value{"", number(0, 1, 1<<31-1, func(n int64) { o.MaxConnections = int(n) }).set},
		"max-connections", "refuse more than `N` connections (default: what the limit on open files allows)")
	f.Var(&value{"0", o.setShutdownGrace}, "shutdown-grace", "on SIGTERM, give workers up to `TIME`, such as 30s, to finish their jobs")
	f.Var(&value{"64MiB", o.setHistoryMemory}, "history-memory", "keep at most `SIZE` of the history that keep_finished asks for; 0 keeps none")
	f.StringVar(&o.Config, "config", "", "read policies, schedules and access rules from `FILE`, and again on SIGHUP")
	f.StringVarP(&o.User, "user", "u", "", "become `USER` once the port is open")
	o.TLS.register(f)
	o.HTTP.register(f)
	o.Cluster.register(f)
	f.CountVarP(&o.Verbosity, "verbose", "V", "log connections; -VV logs commands too")
	f.Var(&value{"text", o.setLogFormat}, "log-format", "write the log as `FORMAT`: text or json")

	for _, old := range [][2]string{{"compact", "c"}, {"no-compact", "n"}} {
		toggle(f, old[0], old[1], "", func() {
			o.Warnings = append(o.Warnings, "-"+old[1]+" has no effect: the log is always compacted")
		}).Hidden = true
	}
}

// Complete checks the flags against each other, once they have been parsed.
func (o *Options) Complete(f *pflag.FlagSet) error {
	o.Plain = o.TLS.Listen == "" || f.Changed("listen") || f.Changed("port")
	if strings.IndexFunc(o.Dir, unicode.IsSpace) == 0 {
		o.Warnings = append(o.Warnings, fmt.Sprintf("the jobs are in %q, whose name starts with a space: stop the server, and move them to %q",
			o.Dir, strings.TrimSpace(o.Dir)))
	}
	return cmp.Or(o.checkEmpty(f), o.completeBodyCache(f), o.TLS.check(&o.HTTP), o.completeCluster(f))
}

// checkEmpty looks for the empty values that an unset variable leaves. Each turns a
// safeguard off. The command lines of the first release rely on that for those that only warn.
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
	if o.SyncInterval, err = duration.Parse(text); err != nil || o.SyncInterval < 0 || o.SyncInterval > longest || o.SyncInterval%time.Millisecond != 0 {
		return fmt.Errorf("want whole milliseconds from 0 to %d, as in 50 or 2s", longest.Milliseconds())
	}
	return nil
}

// setShutdownGrace takes a bare number as seconds, as supervisors do for their timeouts.
func (o *Options) setShutdownGrace(text string) (err error) {
	if _, err := strconv.Atoi(text); err == nil {
		text += "s"
	}
	if o.ShutdownGrace, err = duration.Parse(text); err != nil || o.ShutdownGrace < 0 {
		return errors.New("want a length of time, such as 30s or 5m")
	}
	return nil
}

func (o *Options) setMaxMemory(text string) error {
	var ok bool
	if o.MaxMemory, ok = bytesize.Parse(text); !ok || o.MaxMemory < 1e6 {
		return errors.New("want a size from 1MB up, such as 512MB or 2GiB")
	}
	return nil
}

func (o *Options) setBodyCache(text string) error {
	var ok bool
	if o.BodyCache, ok = bytesize.Parse(text); !ok || o.BodyCache != 0 && o.BodyCache < 64e3 {
		return errors.New("want a size from 64kB up, such as 256MiB, or 0 to keep all bodies in memory")
	}
	return nil
}

// bodyCacheVariable gives --body-cache a default. Packages use it in place of the flag,
// since they cannot know whether the user's flags make a node, or leave out the log.
const bodyCacheVariable = "BEANPOLE_BODY_CACHE"

func (o *Options) completeBodyCache(f *pflag.FlagSet) error {
	switch text := strings.TrimSpace(os.Getenv(bodyCacheVariable)); {
	case text != "" && !f.Changed("body-cache") && o.Dir != "" && o.Cluster.Node == "":
		if err := o.setBodyCache(text); err != nil {
			return fmt.Errorf("%s is %q: %w", bodyCacheVariable, text, err)
		}
	case o.BodyCache == 0:
	case o.Cluster.Node != "":
		return errors.New("--body-cache does not work on a node of a cluster, which keeps all bodies in memory: leave the flag out")
	case o.Dir == "":
		return errors.New("--body-cache needs -b, since the other bodies are read from the log")
	}
	return nil
}

func (o *Options) setHistoryMemory(text string) error {
	var ok bool
	if o.HistoryMemory, ok = bytesize.Parse(text); !ok || o.HistoryMemory != 0 && o.HistoryMemory < 64e3 || o.HistoryMemory > 1<<40 {
		return errors.New("want a size from 64kB to 1TiB, such as 256MiB, or 0")
	}
	return nil
}

// RegisterMaxJobSize adds -z alone.
func (o *Options) RegisterMaxJobSize(f *pflag.FlagSet) {
	f.VarP(number(int64(o.MaxJobSize), 0, 1<<63-1, o.setMaxJobSize), "max-job-size", "z", "refuse bodies over `BYTES`, at most 1073741824")
}

// setMaxJobSize lowers a size that is too large, as beanstalkd does, so that any
// command line that starts beanstalkd also starts beanpole.
func (o *Options) setMaxJobSize(n int64) {
	if o.MaxJobSize = int(min(n, maxJobSize)); n > maxJobSize {
		o.Warnings = append(o.Warnings, "-z is lowered to its limit of "+strconv.Itoa(maxJobSize)+" bytes")
	}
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
		return "log, fsync before every reply"
	}
	return "log, fsync every " + o.SyncInterval.String()
}
