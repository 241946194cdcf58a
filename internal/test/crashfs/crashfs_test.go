package crashfs_test

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"testing"

	"beanpole/internal/test/crashfs"
	"beanpole/wal"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, d *crashfs.Dir, name string, fill byte, size int) wal.File {
	t.Helper()
	f, err := d.Create(name)
	must(t, err)
	_, err = f.WriteAt(bytes.Repeat([]byte{fill}, size), 0)
	must(t, err)
	return f
}

// outcomes describes the directory after many power cuts, each way once.
func outcomes(d *crashfs.Dir, describe func(files map[string][]byte) string) []string {
	seen := map[string]bool{}
	for seed := range uint64(500) {
		seen[describe(d.PowerCut(seed).Files())] = true
	}
	return slices.Sorted(maps.Keys(seen))
}

func TestSectorsSurviveOneByOne(t *testing.T) {
	d := new(crashfs.Dir)
	must(t, write(t, d, "f", 'a', 1024).Sync(), d.Sync())
	write(t, d, "f", 'b', 1024)
	got := outcomes(d.Kill(), func(files map[string][]byte) string {
		return string(slices.Concat(slices.Compact(files["f"][:512]), slices.Compact(files["f"][512:])))
	})
	if want := []string{"aa", "ab", "ba", "bb"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNamesSurviveOneByOne(t *testing.T) {
	d := crashfs.With(map[string][]byte{"kept": []byte("k"), "removed": []byte("r")})
	must(t, write(t, d, "new", 'n', 1).Sync(), d.Remove("removed"))
	describe := func(files map[string][]byte) string {
		return string(slices.Concat(files["kept"], files["new"], files["removed"]))
	}
	if got, want := outcomes(d, describe), []string{"k", "kn", "knr", "kr"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	must(t, d.Sync())
	if got := outcomes(d, describe); !slices.Equal(got, []string{"kn"}) {
		t.Errorf("after a sync, got %q", got)
	}
}

func TestAFailedWriteKeepsItsFirstBlocks(t *testing.T) {
	d := new(crashfs.Dir)
	f := write(t, d, "f", 0, 0)
	d.Before = func(crashfs.Op) error {
		if d.Used() > 0 {
			return errors.ErrUnsupported
		}
		return nil
	}
	if n, err := f.WriteAt(make([]byte, 5000), 96); n != 4000 || !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("got %d, %v", n, err)
	}
}

func TestTheLimit(t *testing.T) {
	d := new(crashfs.Dir)
	d.SetLimit(8192)
	if err := write(t, d, "f", 1, 1).Allocate(1, 8193); !errors.Is(err, wal.ErrNoSpace) || d.Used() != 8192 {
		t.Errorf("got %v with %d bytes used", err, d.Used())
	}
	if _, err := d.Create("g"); !errors.Is(err, wal.ErrNoSpace) {
		t.Errorf("got %v", err)
	}
	must(t, d.Remove("f"))
	write(t, d, "g", 1, 8192)
}
