package datadir

import (
	"os"
	"path/filepath"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestARepairKeepsTheHistoryAndAnImportDropsIt(t *testing.T) {
	dir := t.TempDir()
	s := testbed.Start(t, "-b", dir)
	c := s.Dial()
	for id := 1; id <= 5; id++ {
		c.Put(0, 0, 60, body(id))
	}
	c.Expect("delete 5", "DELETED")
	s.Stop()

	imported := filled(t, testbed.Beanstalkd, 2)
	notes := filepath.Join(string(HistoryDir(imported)), "notes.txt")
	check(t, os.CopyFS(string(HistoryDir(imported)), os.DirFS(string(HistoryDir(dir)))))
	check(t, os.WriteFile(notes, nil, 0o600))
	testbed.Start(t, "-b", imported).Dial().Expect("job-history 5", "NOT_FOUND")
	if _, err := os.Stat(notes); err != nil {
		t.Errorf("a file that is not the history's has gone: %v", err)
	}

	spoil(t, dir, 2)
	run(t, repairCommand(t, dir), 0)
	if _, kept := testbed.Start(t, "-b", dir).Dial().Do("peek-finished 5"); kept != body(5) {
		t.Errorf("the finished job is %q", kept)
	}
}
