package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	pb "go.etcd.io/raft/v3/raftpb"

	"beanpole/internal/test/crashfs"
	"beanpole/wal"

	"beanpole/internal/test/testbed"
)

const testSegment = 4096

var testRoster = Roster{3, []Member{{7, "a", "127.0.0.1:11401", false}, {8, "b", "127.0.0.1:11402", true}}}

var check = testbed.Check

func open(t *testing.T, dir wal.Dir) *Store {
	t.Helper()
	s, err := Open(dir, testSegment)
	check(t, err)
	return s
}

func data(index, term uint64) []byte {
	return bytes.Repeat(fmt.Appendf(nil, "%d@%d ", index, term), 150)
}

func entries(first, last, term uint64) (all []*pb.Entry) {
	for i := first; i <= last; i++ {
		all = append(all, &pb.Entry{Index: new(i), Term: new(term), Data: data(i, term)})
	}
	return all
}

func snapshot(s *Store, index, term uint64) (*Snapshot, error) {
	return s.Write(Meta{99, index, term, testRoster, 1}, func(w io.Writer) error {
		_, err := w.Write(data(index, term))
		return err
	})
}

func readState(s *Snapshot) (state []byte, err error) {
	err = s.ReadState(func(r io.Reader) error {
		state, err = io.ReadAll(r)
		return err
	})
	return state, err
}

// describe checks the data of the snapshot and the entries, and returns all else.
func describe(t *testing.T, s *Store) string {
	t.Helper()
	text := fmt.Sprintf("%d %s", s.id, s.name)
	current := s.Snapshot()
	if current == nil {
		return text
	}
	defer current.Release()
	state, err := readState(current)
	if err != nil || !bytes.Equal(state, data(current.Index, current.Term)) || !slices.Equal(current.Roster.Members, testRoster.Members) {
		t.Fatalf("the snapshot %+v holds %.20q (%v)", current.Meta, state, err)
	}
	hard, _, err := s.Memory.InitialState()
	check(t, err)
	text += fmt.Sprintf(", term %d, vote %d, commit %d, snapshot %d@%d:", hard.GetTerm(), hard.GetVote(), hard.GetCommit(), current.Index, current.Term)
	all, err := s.Entries()
	check(t, err)
	for _, e := range all {
		if !bytes.Equal(e.Data, data(e.GetIndex(), e.GetTerm())) {
			t.Fatalf("entry %d holds %.20q", e.GetIndex(), e.Data)
		}
		text += fmt.Sprintf(" %d@%d", e.GetIndex(), e.GetTerm())
	}
	return text
}

// A step is durable once it returns, and a crash leaves all of it or none.
type step struct {
	do   func(*Store) error
	want string
}

func write(state State, all []*pb.Entry) func(*Store) error {
	return func(s *Store) error {
		s.SetState(state)
		if all != nil {
			if err := s.Append(all); err != nil {
				return err
			}
		}
		return s.Sync()
	}
}

func withSnapshot(index, term uint64, use func(*Store, *Snapshot) error) func(*Store) error {
	return func(s *Store) error {
		taken, err := snapshot(s, index, term)
		if err != nil {
			return err
		}
		return use(s, taken)
	}
}

func compact(s *Store, taken *Snapshot) error { return s.Compact(taken, 0) }

var life = []step{
	{func(s *Store) error { return s.Identify(7, "a") }, "7 a"},
	{withSnapshot(1, 1, (*Store).Install), "7 a, term 1, vote 0, commit 1, snapshot 1@1:"},
	{write(State{2, 8, 1}, nil), "7 a, term 2, vote 8, commit 1, snapshot 1@1:"},
	{write(State{2, 8, 2}, entries(2, 6, 2)), "7 a, term 2, vote 8, commit 2, snapshot 1@1: 2@2 3@2 4@2 5@2 6@2"},
	{write(State{2, 8, 3}, entries(7, 9, 2)), "7 a, term 2, vote 8, commit 3, snapshot 1@1: 2@2 3@2 4@2 5@2 6@2 7@2 8@2 9@2"},
	{write(State{3, 0, 4}, entries(5, 6, 3)), "7 a, term 3, vote 0, commit 4, snapshot 1@1: 2@2 3@2 4@2 5@3 6@3"},
	{withSnapshot(3, 2, compact), "7 a, term 3, vote 0, commit 4, snapshot 3@2: 4@2 5@3 6@3"},
	{withSnapshot(6, 3, compact), "7 a, term 3, vote 0, commit 6, snapshot 6@3:"},
	{write(State{3, 0, 6}, entries(7, 12, 3)), "7 a, term 3, vote 0, commit 6, snapshot 6@3: 7@3 8@3 9@3 10@3 11@3 12@3"},
	{withSnapshot(10, 4, (*Store).Install), "7 a, term 4, vote 0, commit 10, snapshot 10@4:"},
	{withSnapshot(8, 3, compact), "7 a, term 4, vote 0, commit 10, snapshot 10@4:"}, // overtaken
	{write(State{5, 7, 11}, entries(11, 14, 5)), "7 a, term 5, vote 7, commit 11, snapshot 10@4: 11@5 12@5 13@5 14@5"},
	{withSnapshot(12, 5, compact), "7 a, term 5, vote 7, commit 12, snapshot 12@5: 13@5 14@5"},
}

func lived(t *testing.T) *crashfs.Dir {
	t.Helper()
	dir := new(crashfs.Dir)
	s := open(t, dir)
	for _, step := range life {
		check(t, step.do(s))
	}
	check(t, s.Close())
	return dir
}

func TestACrashAtAnyPointLeavesAWholeStep(t *testing.T) {
	dir := new(crashfs.Dir)
	s := open(t, dir)
	var seed uint64
	crash := func(allowed ...string) {
		for try := range 8 {
			seed++
			left := dir.PowerCut(seed)
			if try == 0 {
				left = dir.Kill()
			}
			got := describe(t, open(t, left))
			if !slices.Contains(allowed, got) {
				t.Fatalf("seed %d left %q, want one of %q", seed, got, allowed)
			}
			// What a start has seen, it may have told others.
			if again := describe(t, open(t, left.PowerCut(seed))); again != got {
				t.Fatalf("seed %d left %q, and after a second crash %q", seed, got, again)
			}
		}
	}
	before := "0 "
	for _, step := range life {
		dir.Before = func(crashfs.Op) error {
			crash(before, step.want)
			return nil
		}
		check(t, step.do(s))
		crash(step.want)
		before = step.want
	}
}

func TestAFailedOperationIsNeverTakenForDone(t *testing.T) {
	for n, reached := 0, true; reached; n++ {
		dir := new(crashfs.Dir)
		s := open(t, dir)
		count := 0
		dir.Before = func(crashfs.Op) error {
			if count++; count == n+1 {
				return io.ErrNoProgress
			}
			return nil
		}
		allowed := []string{"0 "}
		for _, step := range life {
			if err := step.do(s); err != nil {
				if !errors.Is(err, ErrDisk) {
					t.Fatalf("operation %d: %v is no ErrDisk", n, err)
				}
				allowed = append(allowed, step.want)
				break
			}
			allowed = []string{step.want}
		}
		reached = count > n
		if got := describe(t, open(t, dir.PowerCut(uint64(n)))); !slices.Contains(allowed, got) {
			t.Fatalf("failing operation %d left %q, want one of %q", n, got, allowed)
		}
	}
}

func TestSnapshotsBoundTheDirectory(t *testing.T) {
	dir := lived(t)
	s := open(t, dir)
	held := s.Snapshot()
	for i := uint64(15); i < 500; i++ {
		check(t, write(State{5, 7, i}, entries(i, i, 5))(s))
		if i%10 == 0 {
			check(t, withSnapshot(i, 5, compact)(s))
		}
	}
	if _, err := readState(held); err != nil {
		t.Fatalf("a snapshot went while it was held: %v", err)
	}
	held.Release()
	names := slices.Collect(maps.Keys(dir.Files()))
	if len(names) > 8 || len(slices.DeleteFunc(slices.Clone(names), IsSnapshot)) != len(names)-1 {
		t.Fatalf("the directory holds %v", names)
	}
}

func TestMissingFilesAreRefused(t *testing.T) {
	for suffix, want := range map[string]string{".snap": "is missing", ".wal": "missing"} {
		files := lived(t).Files()
		maps.DeleteFunc(files, func(name string, _ []byte) bool { return strings.HasSuffix(name, suffix) })
		dir := crashfs.With(files)
		if _, err := Open(dir, testSegment); err == nil || !strings.Contains(err.Error(), want) || len(dir.Files()) != len(files) {
			t.Errorf("without its %s files, Open gave %v, and left %d of %d files", suffix, err, len(dir.Files()), len(files))
		}
	}
}

func TestAnyDamageToASnapshotIsFound(t *testing.T) {
	var file bytes.Buffer
	err := open(t, lived(t)).Snapshot().Send(&file)
	check(t, err)
	read := func(p []byte) error {
		_, state, err := Decode(bytes.NewReader(p))
		if err == nil {
			_, err = io.ReadAll(state)
		}
		return err
	}
	check(t, read(file.Bytes()))
	for i := range file.Len() {
		changed := bytes.Clone(file.Bytes())
		changed[i] ^= 1
		if read(changed) == nil || read(file.Bytes()[:i]) == nil {
			t.Fatalf("a change or a cut at byte %d passes", i)
		}
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	for _, record := range [][]byte{
		appendHead(nil, kindEntries+1, State{}),
		append(appendHead(nil, kindBase, State{}), `{"format":4,"id":[]}`...),
	} {
		dir := lived(t)
		s := open(t, dir)
		s.log.Append(record, nil)
		check(t, s.Close())
		if _, err := Open(dir, testSegment); !errors.Is(err, wal.ErrNewer) {
			t.Errorf("the record %q gave %v", record, err)
		}
	}
}

func TestAnUnknownKeyIsRefused(t *testing.T) {
	dir := lived(t)
	s := open(t, dir)
	s.log.Append(appendHead(nil, kindBase, State{}), []byte(`{"format":1,"id":"7","colour":"red"}`))
	check(t, s.Close())
	if _, err := Open(dir, testSegment); !errors.Is(err, errMalformed) {
		t.Errorf("Open gave %v", err)
	}
}

// raised returns the directory that life leaves, after one more snapshot at level 2.
func raised(t *testing.T) *crashfs.Dir {
	t.Helper()
	dir := lived(t)
	s := open(t, dir)
	taken, err := s.Write(Meta{99, 13, 5, testRoster, 2}, func(w io.Writer) error {
		_, err := w.Write(data(13, 5))
		return err
	})
	check(t, err)
	check(t, errors.Join(compact(s, taken), s.Close()))
	return dir
}

// The samples were written by the releases that brought in their formats, and must
// never be written again.
func TestEachFormatOpensAndIsStillWritten(t *testing.T) {
	for _, c := range []struct {
		format  int
		written *crashfs.Dir
		want    string
	}{
		{1, lived(t), "7 a, term 5, vote 7, commit 12, snapshot 12@5: 13@5 14@5"},
		{2, raised(t), "7 a, term 5, vote 7, commit 13, snapshot 13@5: 14@5"},
	} {
		files := sample(t, c.format)
		s := open(t, crashfs.With(files))
		if got, level := describe(t, s), s.Snapshot().Level; got != c.want || level != c.format {
			t.Errorf("the sample of format %d holds %q at level %d, want %q", c.format, got, level, c.want)
		}
		for name, want := range files {
			if !bytes.Equal(c.written.Files()[name], want) {
				t.Errorf("in format %d, %s differs from the sample", c.format, name)
			}
		}
	}
}

func sample(t *testing.T, format int) map[string][]byte {
	t.Helper()
	paths, err := filepath.Glob(fmt.Sprintf("testdata/version%d/*", format))
	check(t, err)
	files := map[string][]byte{}
	for _, path := range paths {
		files[filepath.Base(path)], err = os.ReadFile(path)
		check(t, err)
	}
	return files
}
