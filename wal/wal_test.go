package wal_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"beanpole/internal/test/crashfs"
	"beanpole/wal"

	"beanpole/internal/test/testbed"
)

const first, second, third = "0000000001.wal", "0000000002.wal", "0000000003.wal"

var must = testbed.Check

func open(dir wal.Dir) (log *wal.Log, records []string, torn *wal.Gap, err error) {
	log, torn, err = wal.Open(dir, 1024, func(r wal.Record) error {
		records = append(records, string(r.Data))
		return nil
	})
	return log, records, torn, err
}

// sample returns a log of three segments that is flushed, and not synced.
func sample(t *testing.T) (*crashfs.Dir, *wal.Log, []string) {
	t.Helper()
	dir := new(crashfs.Dir)
	log, records, _, err := open(dir)
	must(t, err)
	for i := range 12 {
		records = append(records, strings.Repeat(fmt.Sprintf("record %02d ", i), 20))
		log.Append([]byte(records[i][:i]), []byte(records[i][i:]))
	}
	must(t, log.Flush())
	return dir, log, records
}

func closedSample(t *testing.T) (map[string][]byte, []string) {
	t.Helper()
	dir, log, records := sample(t)
	must(t, log.Close())
	return dir.Files(), records
}

func refusal(t *testing.T, files map[string][]byte) error {
	t.Helper()
	dir := crashfs.With(files)
	_, _, _, err := open(dir)
	if err != nil && !maps.EqualFunc(files, dir.Files(), bytes.Equal) {
		t.Errorf("the directory was changed, though: %v", err)
	}
	return err
}

func TestAnyChangedByteIsFound(t *testing.T) {
	files, records := closedSample(t)
	for _, name := range []string{first, second, third} {
		for offset := range bytes.LastIndex(files[name], []byte("record")) + len("record 00 ") {
			files[name][offset] ^= 0x10
			var gap *wal.Gap
			err := refusal(t, files)
			if !errors.As(err, &gap) || gap.File != name || int64(offset) < gap.Offset || int64(offset) >= gap.Offset+gap.Length {
				t.Fatalf("with byte %d of %s changed, got: %v", offset, name, err)
			}

			saved, gaps := 0, 0
			must(t, wal.Salvage(crashfs.With(files), func(r wal.Record) error {
				if slices.Contains(records, string(r.Data)) {
					saved++
				}
				return nil
			}, func(wal.Gap) { gaps++ }))
			if saved < len(records)-1 || gaps != 1 {
				t.Fatalf("with byte %d of %s changed, %d records were saved around %d gaps", offset, name, saved, gaps)
			}
			files[name][offset] ^= 0x10
		}
	}
}

func TestDamageThatLooksLikeACrashIsRefusedOnceSynced(t *testing.T) {
	for name, damage := range map[string]func(files map[string][]byte){
		"a zeroed sector":          func(files map[string][]byte) { clear(files[second][512:]) },
		"a zeroed header":          func(files map[string][]byte) { clear(files[third][:512]) },
		"a file cut at a frame":    func(files map[string][]byte) { files[second] = files[second][:32+212] },
		"an empty file":            func(files map[string][]byte) { files[second] = nil },
		"a missing file":           func(files map[string][]byte) { delete(files, second) },
		"a missing first file":     func(files map[string][]byte) { delete(files, first) },
		"a missing newest file":    func(files map[string][]byte) { delete(files, third) },
		"an empty newest file":     func(files map[string][]byte) { files[third] = nil },
		"no segment at all":        func(files map[string][]byte) { delete(files, first); delete(files, second); delete(files, third) },
		"a file in another's name": func(files map[string][]byte) { files[second] = files[first] },
		"a start and no segment":   func(files map[string][]byte) { files["0000000009.start"] = nil },
	} {
		files, _ := closedSample(t)
		damage(files)
		if err := refusal(t, files); !errors.As(err, new(*wal.Gap)) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestATailCutAnywhereIsDropped(t *testing.T) {
	dir, _, records := sample(t)
	files := dir.Files()
	whole := bytes.TrimRight(files[third], "\x00")
	for length := range whole {
		files[third] = whole[:length]
		dir := crashfs.With(files)
		log, got, torn, err := open(dir)
		must(t, err)
		want := records[:8+max(0, length-32)/212]
		if atAnEdge := length == 0 || length%212 == 32; !slices.Equal(got, want) || atAnEdge != (torn == nil) {
			t.Fatalf("cut at %d: got %d records, want %d; torn: %v", length, len(got), len(want), torn)
		}

		log.Append([]byte("new"), nil)
		must(t, log.Close())
		if _, got, torn, err = open(dir); err != nil || torn != nil || !slices.Equal(got, append(slices.Clip(want), "new")) {
			t.Fatalf("cut at %d, the second start has %d records: %v, %v", length, len(got), torn, err)
		}
	}
}

func TestACutAnywhereAfterACloseIsDamage(t *testing.T) {
	dir, log, _ := sample(t)
	for range 2 { // the second close replaces what the first has noted
		must(t, log.Close())
		files := dir.Files()
		whole := bytes.TrimRight(files[third], "\x00")
		for length := range whole {
			for _, rest := range [][]byte{nil, make([]byte, 4096)} {
				files[third] = slices.Concat(whole[:length], rest)
				var gap *wal.Gap
				if err := refusal(t, files); !errors.As(err, &gap) || gap.File != third {
					t.Fatalf("cut at %d of %d, before %d zeroes: got %v", length, len(whole), len(rest), err)
				}
			}
		}
		var err error
		log, _, _, err = open(dir)
		must(t, err)
		log.Append([]byte("new"), nil)
	}
	if names, _ := dir.List(); len(names) != 5 {
		t.Errorf("want three segments and two end files, got %v", names)
	}
}

func TestANewerVersionIsRefused(t *testing.T) {
	files, _ := closedSample(t)
	files[third] = []byte("beanpole\x02\x00\x00\x00 and whatever may follow then")
	if err := refusal(t, files); !errors.Is(err, wal.ErrNewer) || !strings.Contains(err.Error(), third) {
		t.Errorf("got %v", err)
	}
}

// A record too long for the buffer is written in two parts.
func TestALongRecordIsWholeOrGoneAfterAPowerCut(t *testing.T) {
	dir, log, records := sample(t)
	records = append(records, strings.Repeat("long", 70_000))
	log.Append([]byte("l"), []byte(records[12][1:]))
	must(t, log.Flush())
	if _, got, _, err := open(dir.Kill()); err != nil || !slices.Equal(got, records) {
		t.Fatalf("got %d records: %v", len(got), err)
	}
	for seed := range uint64(50) {
		if _, got, _, err := open(dir.PowerCut(seed)); err != nil || !slices.Equal(got, records[:len(got)]) {
			t.Fatalf("got %d records: %v", len(got), err)
		}
	}
}

func TestARecordThatCannotBeWrittenStillHasASegment(t *testing.T) {
	dir, errDisk := new(crashfs.Dir), errors.New("input/output error")
	log, _, err := wal.Open(dir, 4096, nil)
	if err != nil {
		t.Fatal(err)
	}
	dir.Before = func(crashfs.Op) error { return errDisk }
	if segment, _ := log.Append([]byte("first"), nil); segment != 1 || !errors.Is(log.Flush(), errDisk) {
		t.Errorf("got segment %d and the error %v", segment, log.Flush())
	}
}
