package backups

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"beanpole/internal/cli/client"
	"beanpole/internal/storage/backup"
	"beanpole/internal/test/testbed"
)

func TestStuckReceiverIsGivenUp(t *testing.T) {
	t.Parallel()
	s := testbed.Start(t, "-F", "--body-cache", "64kB", "--max-memory", "32MiB")
	c := s.Dial()
	fill(t, c)
	stuck, vanished := begin(t, s.Addr), begin(t, s.Addr)
	check(t, vanished.conn.Close())
	for id := 1; id <= backlog/2; id++ {
		c.Expect(fmt.Sprint("peek ", id), fmt.Sprint("FOUND ", id, " ", bodySize))
		c.Expect("delete "+c.Put(0, 0, 1, bodyOf(id)), "DELETED")
	}
	expectJobs(t, begin(t, s.Addr), backlog)
	if err := stuck.finish(); !errors.Is(err, client.ErrBackupBehind) {
		t.Fatalf("the stuck backup ended with %v", err)
	}
	expectCutShort(t, stuck)
}

// The flush lets compaction remove the files that the backup has yet to come to.
func TestBackupPinsNoFiles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := testbed.Start(t, "-b", dir, "-F", "--body-cache", "64kB", "-s", "262144")
	c := s.Dial()
	fill(t, c)
	c.Do("move-job 1 kept")
	x := begin(t, s.Addr)
	c.Do("flush-tube default")
	testbed.Eventually(t, "compaction", func() bool {
		c.Expect("set-pause other 1", "PAUSED") // compaction goes on as the log is written
		files, _ := filepath.Glob(filepath.Join(dir, "*.wal"))
		return len(files) < 10
	})
	expectJobs(t, x, 1)
	if got := stateOf(t, testbed.Start(t, "-b", restore(t, x.file.Bytes())).Dial(), 1); got != "kept ready 5 0" {
		t.Errorf("the job that compaction has copied is %q", got)
	}
}

func TestUpgradeAndStopEndABackup(t *testing.T) {
	t.Parallel()
	s := testbed.Start(t, "-F")
	fill(t, s.Dial())
	x := begin(t, s.Addr)
	expectRun(t, 0, "", "upgrade", "--server", s.Addr)
	if err := x.finish(); !errors.Is(err, client.ErrBackupEnded) {
		t.Fatalf("the backup ended with %v", err)
	}
	expectCutShort(t, x)

	x = begin(t, s.Addr)
	if code := s.Stop(); code != 0 || x.finish() == nil {
		t.Fatalf("the server exited with %d, or the backup was whole", code)
	}
	expectCutShort(t, x)
}

func TestDamagedBodyIsReported(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := testbed.Start(t, "-b", dir, "--body-cache", "64kB")
	c := s.Dial()
	for id := 1; id <= 20; id++ {
		c.Put(0, 9999, 60, bodyOf(id))
	}
	segments, _ := filepath.Glob(filepath.Join(dir, "*.wal"))
	at := bytes.Index(readFile(t, segments[0]), []byte(bodyOf(20)))
	f, err := os.OpenFile(segments[0], os.O_WRONLY, 0)
	check(t, err)
	_, err = f.WriteAt([]byte("damage"), int64(at+100))
	check(t, errors.Join(err, f.Close()))

	path := filepath.Join(t.TempDir(), "queue.backup")
	expectRun(t, 1, "no body for 1 job", "backup", path, "--server", s.Addr)
	restored := testbed.Start(t, "-b", restore(t, readFile(t, path))).Dial()
	restored.Expect("peek 19", fmt.Sprint("FOUND 19 ", bodySize))
	if line, _ := restored.Do("peek 20"); strings.HasPrefix(line, "FOUND") || restored.Stats("stats-job 20")["state"] != "delayed" {
		t.Errorf("the damaged job is gone, or is answered with %q", line)
	}
}

func TestFullDisks(t *testing.T) {
	t.Parallel()
	s := testbed.Start(t, "-b", testbed.SmallDisk(t, 4<<20), "-s", "65536", "--body-cache", "64kB")
	c, jobs := s.Dial(), 0
	for ; ; jobs++ {
		if line, _ := c.Do(testbed.PutCommand(0, 0, 60, bodyOf(jobs))); line == "OUT_OF_MEMORY" {
			break
		}
	}
	x := begin(t, s.Addr)
	expectJobs(t, x, jobs)

	small := testbed.SmallDisk(t, 256<<10)
	expectRun(t, 1, "no space", "backup", filepath.Join(small, "queue.backup"), "--server", s.Addr)
	expectRun(t, 1, "no space", "restore", testbed.File(t, "queue.backup", x.file.String()), filepath.Join(small, "data"))
	expectEmpty(t, small)
}

func TestBackupOverHTTP(t *testing.T) {
	t.Parallel()
	site := "127.0.0.1:" + testbed.FreePort(t)
	s := testbed.Start(t, "-F", "--http", site)
	fill(t, s.Dial())
	whole, err := http.Post("http://"+site+"/api/v1/backup", "", nil)
	check(t, err)
	defer whole.Body.Close()
	expectJobs(t, &transfer{stream: whole.Body}, backlog)
	s.AwaitLog("command=backup")
}

func expectJobs(t *testing.T, x *transfer, want int) {
	t.Helper()
	check(t, x.finish())
	if summary, err := backup.Read(bytes.NewReader(x.file.Bytes()), nil); err != nil || summary.Jobs != uint64(want) {
		t.Fatalf("the backup has %d jobs, want %d: %v", summary.Jobs, want, err)
	}
}

func expectCutShort(t *testing.T, x *transfer) {
	t.Helper()
	if _, err := backup.Read(&x.file, nil); !errors.Is(err, backup.ErrCutShort) {
		t.Fatalf("what had arrived reads with %v", err)
	}
}
