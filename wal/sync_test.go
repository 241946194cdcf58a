package wal_test

import (
	"errors"
	"fmt"
	"io/fs"
	"testing"

	"beanpole/internal/test/crashfs"
	"beanpole/wal"
)

func syncNow(log *wal.Log) error {
	s := log.BeginSync()
	return log.EndSync(s, s.Run())
}

func TestASyncReportsAnEarlierWriteError(t *testing.T) {
	for _, name := range []string{first, second, third} {
		dir, log, _ := sample(t)
		dir.FailWriteback(name)
		if err := syncNow(log); !errors.Is(err, crashfs.ErrWriteback) {
			t.Errorf("%s: got %v", name, err)
		}
	}

	files, _ := closedSample(t)
	dir := crashfs.With(files)
	log, _, _, err := open(dir)
	must(t, err)
	must(t, syncNow(log))
	log.Append([]byte("more"), nil)
	must(t, log.Flush())
	dir.FailWriteback(third)
	if err := syncNow(log); !errors.Is(err, crashfs.ErrWriteback) {
		t.Errorf("after a restart and a sync: got %v", err)
	}
}

func TestASyncNoticesARemovedSegment(t *testing.T) {
	dir, log, _ := sample(t)
	must(t, dir.Remove(third))
	if err := syncNow(log); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestALogThatIsSeldomSyncedKeepsFewFilesOpen(t *testing.T) {
	for _, failed := range []int{0, 1, 100, 200} {
		dir := new(crashfs.Dir)
		log, _, _, err := open(dir)
		must(t, err)
		for i := 1; i <= 200 && log.Flush() == nil; i++ {
			if log.Append(make([]byte, 900), nil); i == failed {
				dir.FailWriteback(fmt.Sprintf("%010d.wal", i))
			}
		}
		if n := dir.OpenFiles(); n > 10 {
			t.Errorf("%d files are open", n)
		}
		if err := log.Close(); errors.Is(err, crashfs.ErrWriteback) != (failed > 0) || dir.OpenFiles() > 0 {
			t.Errorf("with segment %d failed, Close gave %v and left %d files open", failed, err, dir.OpenFiles())
		}
	}
}
