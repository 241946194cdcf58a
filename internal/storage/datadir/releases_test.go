package datadir

import (
	"encoding/hex"
	"os/exec"
	"strings"
	"testing"

	"beanpole/internal/storage/disk"
	"beanpole/internal/test/testbed"
	"beanpole/wal"
)

const keyRules = `
[[tube]]
match = "keyed"
group_by = "g"
unique = true
`

func starterOf(program string) starter {
	return func(t testing.TB, args ...string) *testbed.Server {
		t.Helper()
		return testbed.StartProgram(t, program, args...)
	}
}

func TestTheLogsOfBothReleasesOpenWhole(t *testing.T) {
	for _, program := range []string{testbed.FirstRelease(t), testbed.Released(t)} {
		dir := filled(t, starterOf(program), 40)
		// Their jobs have no keys, which must be read before any is served.
		s := testbed.Start(t, "-b", dir, "--config", testbed.File(t, "rules.toml", strings.Replace(keyRules, "keyed", "default", 1)))
		wantJobs(t, s.Dial(), 40)
		c := s.Dial() // which has peeked at no job
		if id := c.Put(0, 0, 60, body(7)); id != "7" {
			t.Errorf("a duplicate of job 7 got the id %s", id)
		}
		if _, got := c.Do("reserve"); got != body(1) {
			t.Errorf("the first job is %.20q", got)
		}
	}
}

func TestTheLatestReleaseOpensALogOnlyWithoutKeys(t *testing.T) {
	dir, released := filled(t, testbed.Start, 40), testbed.Released(t)
	old := testbed.StartProgram(t, released, "-b", dir)
	wantJobs(t, old.Dial(), 40)
	old.Stop()

	putWithKeys(t, dir)
	originals := snapshot(t, dir)
	run(t, exec.Command(released, "-l", "127.0.0.1", "-p", "0", "-b", dir), 1, "unknown kind 12", "newer version")
	run(t, exec.Command(released, "repair", dir), 1, "newer version")
	wantFiles(t, dir, originals)
}

// A stored fingerprint must equal that of the same job put to any later release.
func TestStoredKeysStayTheSame(t *testing.T) {
	const want = "0c" + "a5948dca03" + "e5ce89b803" + "0461636d65" + "00" + "0cf0a7a8f27eb883048fe8ede1" // kind, rules, group, fingerprint
	dir := t.TempDir()
	putWithKeys(t, dir)
	var got string
	check(t, wal.Salvage(disk.Dir(dir), func(r wal.Record) error {
		if r.Data[0] == 12 {
			got = hex.EncodeToString(r.Data)
		}
		return nil
	}, func(g wal.Gap) { t.Error(&g) }))
	if !strings.HasPrefix(got, want) {
		t.Errorf("the record is %s, and should begin with %s", got, want)
	}
}

func putWithKeys(t *testing.T, dir string) {
	t.Helper()
	s := testbed.Start(t, "-b", dir, "--config", testbed.File(t, "rules.toml", keyRules))
	c := s.Dial()
	c.Do("use keyed")
	c.Put(0, 0, 60, `{"g":"acme"}`)
	s.Stop()
}
