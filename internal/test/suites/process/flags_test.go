package process_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestBadFlagExits5(t *testing.T) {
	for args, cause := range map[string]string{
		"-x":               "-x",
		"--nonsense":       "--nonsense",
		"-b":               "needs an argument",
		"-p70000":          "0 to 65535",
		"-z 1x":            "--max-job-size",
		"--log-format xml": "text or json",
		"stray":            `"stray"`,
	} {
		t.Run(args, func(t *testing.T) { wantExit(t, spawn(t, strings.Fields(args)...), 5, cause) })
	}
}

func TestVersionAndHelpGoToStandardOutput(t *testing.T) {
	for flag, want := range map[string]string{
		"-v":        `^beanpole \S+\n$`,
		"--version": `^beanpole \S+\n$`,
		"-h":        `(?s)Usage:\s+beanpole.*-l, --listen ADDR.*default 11300`,
		"--help":    `(?s)Usage:\s+beanpole.*-b, --binlog-dir DIR`,
	} {
		out, err := command(t, flag).Output()
		if err != nil || !regexp.MustCompile(want).Match(out) {
			t.Errorf("%s printed %q (%v), want %s", flag, out, err, want)
		}
	}
}

func TestSizesReachTheServer(t *testing.T) {
	c := testbed.Start(t, "-z10", "-s5000", "-b", t.TempDir()).Dial()
	wantStats(t, c, "stats", "max-job-size: 10", "binlog-max-size: 8192")
	c.Expect(testbed.PutCommand(0, 0, 60, "eleven byte"), "JOB_TOO_BIG")
	c.Expect(testbed.PutCommand(0, 0, 60, "ten bytes."), "INSERTED 1")
}

func TestFlagsAcceptedWithAWarning(t *testing.T) {
	s := testbed.Start(t, "-c", "-n", "-z", "2000000000")
	for _, warning := range []string{"WRN -c has no effect", "WRN -n has no effect", "WRN -z is lowered"} {
		s.AwaitLog(warning)
	}
	wantStats(t, s.Dial(), "stats", "max-job-size: 1073741824")
}

func TestDirectoryInUseExits10(t *testing.T) {
	dir := t.TempDir()
	first := testbed.Start(t, "-b", dir)
	wantExit(t, spawn(t, "-b", dir), 10, "in use by another server")
	work(first.Dial())
}

func TestMissingDirectoryIsCreated(t *testing.T) {
	s := testbed.Start(t, "-b", filepath.Join(t.TempDir(), "not", "there"))
	s.Dial().Put(0, 0, 60, "kept")
	s.Restart()
	s.Dial().Expect("peek 1", "FOUND 1 4")
}

func TestOtherFailuresExit1(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	wantExit(t, spawn(t, "-b", file), 1, file)
	wantExit(t, spawn(t, "-u", "no-such-user"), 1, "no-such-user")
	taken := testbed.Start(t)
	wantExit(t, spawn(t, "-p", taken.Port), 1, taken.Addr)
}
