package options

import (
	"os"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func wantSplit(t *testing.T, args, want string) {
	t.Helper()
	f := pflag.NewFlagSet("", pflag.ContinueOnError)
	Defaults().Register(f)
	if got := strings.Join(SplitArguments(f, strings.Split(args, "|")), "|"); got != want {
		t.Errorf("%q becomes %q, want %q", args, got, want)
	}
}

func TestAFlagAndItsValueInOneArgument(t *testing.T) {
	for args, want := range map[string]string{
		"-b /volume|-p 11300|-z 1048576": "-b|/volume|-p|11300|-z|1048576",
		"--max-memory 1 GiB":             "--max-memory|1 GiB",
		" -p\t 11300 \r":                 "-p|11300",
		"-VV -f0 -b /my  jobs -F":        "-VV|-f0|-b|/my  jobs|-F",
		"-Vb /jobs - old":                "-Vb|/jobs - old",
		`-b "/my jobs" -u ''`:            "-b|/my jobs|-u|",
		"-b\u00a0/volume":                "-b|/volume",
		"-V -b|-p 1|-p 2":                "-V|-b|-p 1|-p|2",
		"-b|-b|-p 1":                     "-b|-b|-p|1",
	} {
		wantSplit(t, args, want)
	}
}

func TestOtherArgumentsStayWhole(t *testing.T) {
	for _, args := range []string{
		"-b| /volume ", "-b|-p 1", "-b/my jobs", "--binlog-dir=/a -p 1", "--|-p 1", "text -p 1", "-x 1", "-é 1", "-", "", " ",
	} {
		wantSplit(t, args, args)
	}
}

func TestADirectoryThatTheFirstReleaseMadeStaysInUse(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.MkdirAll(" /volume", 0o700); err != nil {
		t.Fatal(err)
	}
	wantSplit(t, "-b /volume", "-b|/volume")
	if err := os.WriteFile(" /volume/lock", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	wantSplit(t, "-b /volume", "-b /volume")
}
