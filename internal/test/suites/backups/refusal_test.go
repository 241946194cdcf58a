package backups

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"beanpole/internal/test/testbed"
)

const sample = "testdata/v1.backup"

func TestRestoreRefusesABadFile(t *testing.T) {
	t.Parallel()
	good := readFile(t, sample)
	with := func(at int, b byte) string { return string(slices.Concat(good[:at], []byte{b}, good[at+1:])) }
	for want, file := range map[string]string{
		"it is empty":          "",
		"cut short":            string(good[:len(good)-1]),
		"match its checksum":   with(len(good)-100, ^good[len(good)-100]),
		"more follows its end": string(good) + "\n",
		"has format 2":         with(8, 2),
		"is for beanpole load": `{"tube":"default","body":"x"}` + "\n",
		"unpack it first":      "\x1f\x8b\x08\x00",
		"it is not a backup":   "some other file",
	} {
		parent := t.TempDir()
		for _, dir := range []string{parent, filepath.Join(parent, "new", "data") + "/"} {
			expectRun(t, 1, want, "restore", testbed.File(t, "bad", file), dir)
			expectEmpty(t, parent)
		}
	}
	dir := t.TempDir()
	expectRun(t, 1, "must be above 8", "restore", sample, dir, "--next-id", "8")
	expectEmpty(t, dir)
}

func TestRestoreRefusesADirectoryWithData(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := testbed.Start(t, "-b", dir)
	s.Dial().Put(0, 0, 1, "mine")
	expectRun(t, 1, "is not empty", "restore", sample, dir)
	s.Restart()
	s.Dial().Expect("peek 1", "FOUND 1 4")
}

func TestBackupNeedsTheRightToAdministerEverything(t *testing.T) {
	t.Parallel()
	rules := "[[access]]\nnetwork = \"127.0.0.0/8\"\nmatch = \"*\"\nallow = [\"produce\", \"consume\", \"observe\"]\n"
	s, dir := testbed.Start(t, "--config", testbed.File(t, "c.toml", rules)), t.TempDir()
	expectRun(t, 1, "access rules", "backup", filepath.Join(dir, "queue.backup"), "--server", s.Addr)
	expectEmpty(t, dir)
}

func expectEmpty(t *testing.T, dir string) {
	t.Helper()
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Fatalf("left behind: %v, %v", left, err)
	}
}
