//go:build linux

// Package packaging tests the .deb, by having dpkg install it into an empty directory.
package packaging

import (
	"debug/buildinfo"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"beanpole/internal/cli"
	"beanpole/internal/test/testbed"
)

const enabled = "/etc/systemd/system/multi-user.target.wants/beanpole.service"

func TestDeb(t *testing.T) {
	for _, program := range []string{"dpkg", "deb-systemd-helper", "systemd-sysusers", "systemd-analyze", "mandoc"} {
		testbed.Program(t, program)
	}
	nfpm, _ := filepath.Glob("../.tools/nfpm-*/nfpm")
	testbed.Need(t, "nfpm", len(nfpm) > 0)

	// Not testbed's binary, which may have no version.
	binary, dist := filepath.Join(t.TempDir(), "beanpole"), t.TempDir()
	run(t, "env", "CGO_ENABLED=0", "go", "build", "-pgo=off", "-buildvcs=true", "-ldflags=-s -w", "-o", binary, "..")
	run(t, "../scripts/package", binary, dist)
	debs, _ := filepath.Glob(dist + "/*.deb")
	if len(debs) != 1 {
		t.Fatalf("want one .deb, got %q", debs)
	}

	for name, test := range map[string]func(*testing.T, system){
		"Version": testVersion, "Manual": testManual, "Documents": testDocuments, "Units": testUnits,
		"FirstInstall": testFirstInstall, "BesideBeanstalkd": testBesideBeanstalkd, "FedorasSettings": testFedorasSettings,
		"BodyCache": testBodyCache, "Switch": testSwitch, "LateSwitch": testLateSwitch, "SwitchWithoutALog": testSwitchWithoutALog,
	} {
		t.Run(name, func(t *testing.T) { test(t, newSystem(t, debs[0])) })
	}
}

func testVersion(t *testing.T, s system) {
	s.install()
	version := strings.TrimPrefix(strings.TrimSpace(run(t, s.path("/usr/bin/beanpole"), "-v")), "beanpole v")
	// A tilde sorts a prerelease before its release.
	want := strings.Replace(version, "-", "~", 1) + "-1\n"
	if got := run(t, "dpkg-deb", "--field", s.deb, "Version"); got != want {
		t.Errorf("the package's version is %q, want %q", got, want)
	}
}

func testManual(t *testing.T, s system) {
	s.install()
	page := run(t, "mandoc", "-Werror", "-Tascii", "-Owidth=1000", s.path("/usr/share/man/man1/beanpole.1.gz"))
	page = regexp.MustCompile(".\b").ReplaceAllString(page, "") // bold and underlining
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		contains(t, "the man page", page, cmd.Use)
		for line := range strings.Lines(cmd.Example) {
			contains(t, "the man page", page, strings.TrimSpace(line))
		}
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if _, usage := pflag.UnquoteUsage(f); !f.Hidden {
				contains(t, "the man page", page, "--"+f.Name, usage)
			}
		})
		for _, sub := range cmd.Commands() {
			if !sub.Hidden {
				check(sub)
			}
		}
	}
	check(cli.Root())

	// The scripts hold no names, but ask the program.
	for _, script := range []string{
		"bash-completion/completions/beanpole", "zsh/vendor-completions/_beanpole", "fish/vendor_completions.d/beanpole.fish",
	} {
		contains(t, script, s.read("/usr/share/"+script), cobra.ShellCompRequestCmd)
	}
	contains(t, "the completions", run(t, s.path("/usr/bin/beanpole"), cobra.ShellCompRequestCmd, "--binl"), "--binlog-dir")
}

func testDocuments(t *testing.T, s system) {
	const docs = "/usr/share/doc/beanpole/docs/"
	s.install()
	pages, err := fs.Glob(os.DirFS(s.path(docs)), "*.md")
	must(t, err)
	link, links := regexp.MustCompile(`\]\((\.\./(?:packaging|clients)/[^)#]+)`), 0
	for _, page := range pages {
		for _, match := range link.FindAllStringSubmatch(s.read(docs+page), -1) {
			if links++; !s.has(docs + match[1]) {
				t.Errorf("%s links to %s, which is not installed", page, match[1])
			}
		}
	}
	if links == 0 {
		t.Error("the manual links to no example")
	}
	contains(t, "the changelog", s.read(docs+"../CHANGELOG.md"), "# Changelog")

	program, err := buildinfo.ReadFile(s.path("/usr/bin/beanpole"))
	must(t, err)
	for _, module := range program.Deps {
		contains(t, "NOTICES", s.read(docs+"../NOTICES"), "==== "+module.Path+": ")
	}
	contains(t, "NOTICES", s.read(docs+"../NOTICES"), "==== Preact: LICENSE")
}

func testUnits(t *testing.T, s system) {
	s.install()
	// What the units need from other packages.
	s.write("/bin/kill", "")
	must(t, os.Chmod(s.path("/bin/kill"), 0o755))
	s.write("/usr/lib/systemd/system/sysinit.target", "[Unit]\nDescription=Stand-in\n")
	if faults := run(t, "systemd-analyze", "verify", "--man=no", "--root="+s.root, "beanpole.service", "beanpole.socket"); faults != "" {
		t.Error(faults)
	}
	// It fails above an exposure of 2.0 in 10.
	run(t, "systemd-analyze", "security", "--offline=true", "--threshold=20", s.path(unit))
}

func testFirstInstall(t *testing.T, s system) {
	s.install()
	contains(t, "passwd", s.read("/etc/passwd"), "beanpole:")
	if !s.has(enabled) {
		t.Error("the service is not enabled")
	}
	contains(t, "the command line", strings.Join(s.commandLine(), " ")+" ", " -l 127.0.0.1 -p 11300 ")

	port := testbed.FreePort(t)
	settings := "BEANSTALKD_LISTEN_PORT=" + port + "\n"
	s.write("/etc/default/beanpole", settings)
	server := s.start()
	testbed.Dial(t, "127.0.0.1:"+port).Put(0, 0, 60, "kept")
	server.Stop()

	s.install()
	if got := s.read("/etc/default/beanpole"); got != settings {
		t.Errorf("an upgrade changed the settings to %q", got)
	}

	s.dpkg("--purge", "beanpole")
	for _, path := range []string{enabled, "/etc/default/beanpole", "/etc/beanpole.toml", "/usr/bin/beanpole"} {
		if s.has(path) {
			t.Errorf("a purge left %s", path)
		}
	}
	testbed.Start(t, "-b", s.path("/var/lib/beanpole")).Dial().Expect("peek 1", "FOUND 1 4")
}

func testBodyCache(t *testing.T, s system) {
	s.install()
	web, peer := "127.0.0.1:"+testbed.FreePort(t), "127.0.0.1:"+testbed.FreePort(t)
	for _, c := range []struct {
		setting string
		want    float64
	}{
		{"", 256 << 20},
		{"BEANPOLE_BODY_CACHE=0", 0},
		{"BEANPOLE_FLAGS=--in-memory", 0},
		{"BEANPOLE_FLAGS=--node a --peers a=" + peer, 0},
	} {
		s.write("/etc/default/beanpole", "BEANSTALKD_EXTRA=-p 0 --http "+web+"\n"+c.setting+"\n")
		server := s.start()
		if got := testbed.Metrics(t, web)["beanpole_body_cache_limit_bytes"]; got != c.want {
			t.Errorf("with %q the cache has %v bytes, want %v", c.setting, got, c.want)
		}
		server.Kill()
	}
}

func testBesideBeanstalkd(t *testing.T, s system) {
	data := s.path("/var/lib/beanstalkd")
	must(t, os.MkdirAll(data, 0o755))
	old := testbed.Beanstalkd(t, "-b", data)
	old.Dial().Put(0, 0, 60, "old")
	defaults := "## A comment\nBEANSTALKD_LISTEN_ADDR=127.0.0.2\nBEANSTALKD_LISTEN_PORT=" + old.Port +
		"\nBEANSTALKD_EXTRA=\"-b " + data + " -z 1234 -s 8192\"\n"
	s.write("/etc/default/beanstalkd", defaults)

	contains(t, "dpkg's output", s.install(), "switching.md")
	contains(t, "the guide", s.read("/usr/share/doc/beanpole/docs/switching.md"), "/usr/libexec/beanpole/switch")
	if s.has(enabled) {
		t.Error("the service is enabled, and would fight beanstalkd for the port")
	}

	old.Kill()
	s.write("/etc/default/beanpole", s.read("/etc/default/beanpole")+"BEANPOLE_FLAGS=\"-s 16384\"\n")
	s.start()
	c := testbed.Dial(t, "127.0.0.2:"+old.Port)
	c.Expect("peek 1", "FOUND 1 3")
	if stats := c.Stats("stats"); stats["max-job-size"] != "1234" || stats["binlog-max-size"] != "16384" {
		t.Errorf("want beanstalkd's -z and beanpole's -s, got %v", stats)
	}

	s.dpkg("--purge", "beanpole")
	if got := s.read("/etc/default/beanstalkd"); got != defaults {
		t.Errorf("beanstalkd's defaults became %q", got)
	}
}

func testFedorasSettings(t *testing.T, s system) {
	data := s.path("/var/lib/beanstalkd/binlog")
	must(t, os.MkdirAll(data, 0o755))
	old := testbed.Beanstalkd(t, "-b", data)
	old.Dial().Put(0, 0, 60, "old")
	old.Kill()

	s.install()
	s.write("/etc/default/beanpole", s.read("/etc/default/beanpole")+"ADDR=-l 127.0.0.2\nPORT=-p "+old.Port+
		"\nUSER=-u beanstalkd\nMAX_JOB_SIZE=-z 1234\nBINLOG_DIR=-b "+data+"\nBINLOG_FSYNC_PERIOD=-f 7\nBINLOG_SIZE=-s 8192\n")
	contains(t, "the log", s.start().Log(), "fsync every 7ms")
	c := testbed.Dial(t, "127.0.0.2:"+old.Port)
	c.Expect("peek 1", "FOUND 1 3")
	if stats := c.Stats("stats"); stats["max-job-size"] != "1234" || stats["binlog-max-size"] != "8192" {
		t.Errorf("want the -z and -s of the settings, got %v", stats)
	}
}

func contains(t *testing.T, name, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%s lacks %q", name, want)
		}
	}
}
