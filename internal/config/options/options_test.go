//go:build unix

package options

import (
	"os"
	"os/user"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"beanpole/internal/storage/journal"
	"beanpole/internal/sys/host"
)

// complete reads a line as a shell would: variables, the program and its flags. No file is touched.
func complete(t *testing.T, line string) (*Options, error) {
	t.Helper()
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "BEANPOLE_") {
			t.Setenv(name, "")
		}
	}
	words := strings.Fields("STATE_DIRECTORY= XDG_STATE_HOME= HOME=/home/me " + line)
	for ; strings.Contains(words[0], "="); words = words[1:] {
		name, text, _ := strings.Cut(words[0], "=")
		t.Setenv(name, text)
	}
	o, f := Defaults(), pflag.NewFlagSet("", pflag.ContinueOnError)
	o.Register(f)
	if err := f.Parse(words[1:]); err != nil {
		return nil, err
	}
	return o, o.Complete(f, words[0])
}

func expect[T comparable](t *testing.T, get func(*Options) T, cases map[string]T) {
	t.Helper()
	for line, want := range cases {
		if o, err := complete(t, line); err != nil {
			t.Errorf("%s: %v", line, err)
		} else if got := get(o); got != want {
			t.Errorf("%s: got %v, want %v", line, got, want)
		}
	}
}

const (
	withTLS = " --tls-listen :11301 --tls-cert c --tls-key k"
	asNode  = " --node a --peers a=127.0.0.1:1"
)

func TestTheDirectory(t *testing.T) {
	const home = "/home/me/.local/state/beanpole/"
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir("/")
	expect(t, func(o *Options) string { return o.Dir }, map[string]string{
		"beanpole":                      home + "11300",
		"beanpole -l 127.0.0.1":         home + "11300",
		"beanpole -p 0":                 home + "0",
		"beanpole --binlog-dir=":        home + "11300",
		"beanpole" + withTLS:            home + "11301",
		"beanpole -p 5" + withTLS:       home + "5",
		"beanpole -l unix:/run/q":       home + "q-6b984744",
		"beanpole -l unix:run/../run/q": home + "q-6b984744",
		"beanpole -l unix:/tmp/q":       home + "q-8d1c9d80",

		"XDG_STATE_HOME=/x beanpole":                       "/x/beanpole/11300",
		"XDG_STATE_HOME=x beanpole":                        home + "11300",
		"XDG_STATE_HOME=/x STATE_DIRECTORY=/s:/t beanpole": "/s/11300",
		"XDG_STATE_HOME=/x beanpole -u " + me.Username:     me.HomeDir + "/.local/state/beanpole/11300",

		"beanpole --in-memory":      "",
		"beanpole -b d --in-memory": "",
		"beanpole --in-memory -b d": "d",
		"HOME= /usr/bin/beanstalkd": "",
		"/usr/bin/beanstalkd -b d":  "d",

		"BEANPOLE_BINLOG_DIR=v beanpole":                       "v",
		"BEANPOLE_BINLOG_DIR=v beanpole" + asNode:              "v",
		"BEANPOLE_BINLOG_DIR=v beanpole --binlog-dir=":         "v",
		"BEANPOLE_BINLOG_DIR=v beanpole -b d":                  "d",
		"BEANPOLE_BINLOG_DIR=v beanpole --in-memory":           "",
		"BEANPOLE_BINLOG_DIR=v BEANPOLE_IN_MEMORY=1 beanpole":  "",
		"BEANPOLE_BINLOG_DIR=v BEANPOLE_IN_MEMORY=No beanpole": "v",
		"BEANPOLE_IN_MEMORY=true beanpole -b d":                "d",
	})
}

func TestAFlagWinsOverItsVariable(t *testing.T) {
	expect(t, func(o *Options) int { return o.MaxJobSize }, map[string]int{
		"BEANPOLE_MAX_JOB_SIZE= beanpole":            65535,
		"BEANPOLE_MAX_JOB_SIZE=1MiB beanpole":        1 << 20,
		`BEANPOLE_MAX_JOB_SIZE="010" beanpole`:       10,
		"BEANPOLE_MAX_JOB_SIZE=lots beanpole -z 2kB": 2000,
		"beanpole -z 9223372036854775807":            1 << 30,
	})
	type syncing struct {
		interval time.Duration
		puts     bool
	}
	expect(t, func(o *Options) syncing { return syncing{o.SyncInterval, o.SyncPuts} }, map[string]syncing{
		"beanpole":                              {50 * time.Millisecond, true},
		"BEANPOLE_NO_FSYNC=false beanpole":      {50 * time.Millisecond, true},
		"BEANPOLE_FSYNC_INTERVAL=50 beanpole":   {50 * time.Millisecond, false},
		"BEANPOLE_FSYNC_INTERVAL=7 beanpole -F": {journal.SyncNever, false},
		"BEANPOLE_NO_FSYNC=1 beanpole -f0":      {0, false},
	})
	expect(t, func(o *Options) int { return o.Verbosity }, map[string]int{
		"BEANPOLE_VERBOSE=true beanpole": 1, "BEANPOLE_VERBOSE=2 beanpole": 2, "BEANPOLE_VERBOSE=2 beanpole -V": 1,
	})
	expect(t, func(o *Options) string { return strings.Join(o.HTTP.Hosts, " ") }, map[string]string{
		"BEANPOLE_HTTP_HOST=a,b beanpole": "a b", "BEANPOLE_HTTP_HOST=a,b beanpole --http-host c": "c",
	})
}

func TestVariablesThatAreMeantForOthersDoNoHarm(t *testing.T) {
	expect(t, func(o *Options) int { return o.Port }, map[string]int{
		"BEANPOLE_PORT=5 beanpole":                        5,
		"BEANPOLE_PORT=tcp://10.0.0.1:5 beanpole":         11300,
		"BEANPOLE_TLS_CERT=c BEANPOLE_TLS_KEY=k beanpole": 11300,
	})
	expect(t, func(o *Options) bool { return o.Plain }, map[string]bool{
		"BEANPOLE_PORT=5 beanpole" + withTLS: true, "BEANPOLE_PORT=tcp://10.0.0.1:5 beanpole" + withTLS: false,
	})
}

func TestEveryFlagHasAVariable(t *testing.T) {
	f := pflag.NewFlagSet("", pflag.ContinueOnError)
	Defaults().Register(f)
	f.VisitAll(func(flag *pflag.Flag) {
		if _, has := flag.Annotations[hasVariable]; has == flag.Hidden {
			t.Errorf("--%s has a variable: %v", flag.Name, has)
		}
	})
}

func TestErrorsNameTheirCause(t *testing.T) {
	for line, want := range map[string]string{
		"HOME= beanpole":                        "-b DIR, or do without one with --in-memory",
		"beanpole" + asNode:                     "needs -b",
		"beanpole --in-memory --body-cache 1MB": "needs a log",
		"beanpole -s 0":                         "want a size",
		"beanpole -z -1":                        "want a size",
		"BEANPOLE_SEGMENT_SIZE=1,5MB beanpole":  `BEANPOLE_SEGMENT_SIZE is "1,5MB": want a size`,
		"BEANPOLE_IN_MEMORY=maybe beanpole":     `BEANPOLE_IN_MEMORY is "maybe": want true or false`,
		"BEANPOLE_NODE=a beanpole":              "--node and --peers (the environment sets BEANPOLE_NODE)",
	} {
		if _, err := complete(t, line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestWhetherTheAddressIsGiven(t *testing.T) {
	expect(t, func(o *Options) bool { return o.ListenGiven }, map[string]bool{
		"beanpole -p 5": false, "beanpole --listen=": false, "beanpole -l 0.0.0.0": true, "BEANPOLE_LISTEN=:: beanpole": true,
	})
}

func TestTheDefaultsForMemory(t *testing.T) {
	expect(t, func(o *Options) int64 { return o.BodyCache }, map[string]int64{
		"beanpole": 256 << 20, "beanpole --body-cache 0": 0, "beanpole --in-memory": 0, "beanpole -b d" + asNode: 256 << 20,
		"BEANPOLE_BODY_CACHE=1MB beanpole": 1e6, "BEANPOLE_BODY_CACHE=1MB beanpole --in-memory": 0,
	})
	if host.Memory() == 0 {
		t.Fatal("the host's memory is not known")
	}
	expect(t, func(o *Options) int64 { return o.MaxMemory }, map[string]int64{
		"beanpole": defaultMaxMemory(host.Memory()), "beanpole --max-memory 0": 0, "BEANPOLE_MAX_MEMORY=1GiB beanpole": 1 << 30,
	})
	for available := int64(80 << 20); available < 1<<40; available *= 2 {
		bound := defaultMaxMemory(available)
		if upgrading := bound*5/4 + 50<<20 + bound; upgrading > available || bound < available/7 {
			t.Errorf("with %d bytes, the bound is %d", available, bound)
		}
	}
}
