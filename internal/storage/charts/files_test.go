package charts

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"beanpole/internal/test/testbed"
)

func load(dir string) (*Store, *Files) {
	s, files := &Store{}, NewFiles(dir, 0, zerolog.Nop())
	files.Load(s)
	return s, files
}

var check = testbed.Check

func read(t *testing.T, dir string, p Period) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, folder, p.fileName()))
	check(t, err)
	return data
}

// writeFixture makes what testdata/v1 holds, which must never change.
func writeFixture(dir string) {
	s, files := load(dir)
	for i, time := range []int64{0, 10, 7200, 7500, 7510} {
		n := uint64(i + 1)
		f := Figures{Depth: [4]uint64{1000 * n, 2 * n, 3 * n, 4 * n}, Millis: 10_000, Counts: Counts{50 * n, 60 * n, 70 * n, 80 * n}}
		s.Add(&Sample{Time: midnight + time, Server: f, Tubes: map[string]Figures{"mail": f, "idle": {}}, Complete: i > 0})
		files.Save(s)
	}
}

func TestVersion1IsReadAndWritten(t *testing.T) {
	old, fresh := t.TempDir(), t.TempDir()
	check(t, os.CopyFS(old, os.DirFS("testdata/v1")))
	s, _ := load(old)
	want := Point{Time: midnight, Figures: Figures{[4]uint64{2000, 4, 6, 8}, 20_000, Counts{150, 180, 210, 240}, Counts{1000, 1200, 1400, 1600}}}
	if got := s.all("mail", Month); len(got) != 2 || got[0] != want || got[1].Counts[Puts] != 600 {
		t.Errorf("the month is %+v", got)
	}
	if got := s.all("absent", Month); len(got) != 1 || len(s.all("mail", Day)) != 3 || len(s.all("mail", Hour)) != 3 {
		t.Errorf("an absent tube has %+v, the day is %+v, and the hour %+v", got, s.all("mail", Day), s.all("mail", Hour))
	}
	writeFixture(fresh)
	for _, p := range Periods() {
		if !bytes.Equal(read(t, fresh, p), read(t, old, p)) {
			t.Errorf("the %s is written in another way", p)
		}
	}
}

func TestDamageLosesOnlyTheFrameThatItHits(t *testing.T) {
	data := read(t, "testdata/v1", Hour)
	intact, _ := Hour.decode(data)
	expect := func(what string, data []byte, count int) {
		t.Helper()
		frames, damaged := Hour.decode(data)
		for _, f := range frames {
			if !slices.ContainsFunc(intact, func(other frame) bool { return fmt.Sprint(other) == fmt.Sprint(f) }) {
				t.Fatalf("%s gives the wrong frame %v", what, f)
			}
		}
		if len(frames) != count || !damaged {
			t.Fatalf("%s leaves %d frames, want %d; noticed: %v", what, len(frames), count, damaged)
		}
	}
	for bit := range 8 * len(data) {
		flipped := bytes.Clone(data)
		flipped[bit/8] ^= 1 << (bit % 8)
		expect(fmt.Sprint("flipping bit ", bit), flipped, len(intact)-1)
	}
	for end := len(Hour.encode(intact[:len(intact)-1])) + 1; end < len(data); end++ {
		expect(fmt.Sprint("a cut at ", end), data[:end], len(intact)-1)
	}
	expect("a second copy", slices.Concat(data, data), len(intact))
	expect("another period's file", read(t, "testdata/v1", Day), 0)
	expect("another version", bytes.ReplaceAll(data, []byte(mark), []byte("BPC2")), 0)
}

func TestDamageIsReportedAndMended(t *testing.T) {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
	check(t, os.WriteFile(filepath.Join(dir, folder, Month.fileName()), []byte("rubbish"), fileMode))
	check(t, os.Truncate(filepath.Join(dir, folder, Hour.fileName()), int64(len(read(t, dir, Hour))-3)))
	var log strings.Builder
	s, files := &Store{}, NewFiles(dir, 0, zerolog.New(&log))
	files.Load(s)
	s.Add(sampleOf(midnight+7520, 1, 1))
	files.Save(s)
	if frames, damaged := Hour.decode(read(t, dir, Hour)); len(frames) != 3 || damaged || strings.Count(log.String(), "cannot be read") != 2 {
		t.Errorf("the hour has %d frames, damaged: %v; the log says %s", len(frames), damaged, &log)
	}
	if !bytes.Equal(read(t, dir, Month), read(t, "testdata/v1", Month)) {
		t.Error("the month was not merged again from the day")
	}
}

func TestFilesComeBackAfterTrouble(t *testing.T) {
	for name, trouble := range map[string]func(*testing.T, *Files) (end func()){
		"a full disk": func(t *testing.T, f *Files) func() {
			free := int64(999)
			f.leaveFree, f.free = 1000, func() (int64, error) { return free, nil }
			return func() {
				if _, err := os.Stat(f.dir); err == nil {
					t.Error("the files have not given way")
				}
				free = 1 << 20
			}
		},
		"a file in the folder's place": func(t *testing.T, f *Files) func() {
			check(t, os.RemoveAll(f.dir))
			check(t, os.WriteFile(f.dir, nil, fileMode))
			return func() { check(t, os.Remove(f.dir)) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			writeFixture(dir)
			s, files := load(dir)
			var log strings.Builder
			files.log = zerolog.New(&log)
			end := trouble(t, files)
			for i := range int64(4) {
				if i == 3 {
					end()
				}
				s.Add(sampleOf(midnight+7520+10*i, 1, 1))
				files.Save(s)
			}
			again, _ := load(dir)
			if len(again.all("", Hour)) != 7 || !slices.Equal(again.all("", Month), s.all("", Month)) || len(again.frames[Month]) != 1 {
				t.Errorf("the files have %+v", again.all("", Month))
			}
			if strings.Count(log.String(), "only in memory") != 1 || strings.Count(log.String(), "on disk again") != 1 {
				t.Errorf("the log says %s", &log)
			}
		})
	}
}

func TestOldSamplesLeaveTheDisk(t *testing.T) {
	dir := t.TempDir()
	writeFixture(dir)
	s, files := load(dir)
	s.Add(sampleOf(midnight+30*day, 1, 1))
	files.Save(s)
	for p, want := range map[Period]int64{Hour: midnight + 30*day, Month: midnight + 7200} {
		if frames, _ := p.decode(read(t, dir, p)); len(frames) != 1 || frames[0].time != want {
			t.Errorf("the %s's file has %v", p, frames)
		}
	}
	NewFiles(dir, 0, zerolog.Nop()).Trim(midnight + 60*day)
	if left, err := os.ReadDir(filepath.Join(dir, folder)); err != nil || len(left) > 0 {
		t.Errorf("%v are left (%v)", left, err)
	}
}

// TestSizeIsBounded holds the manual's figures, for tubes that are far busier than any server can be.
func TestSizeIsBounded(t *testing.T) {
	var inMemory, onDisk int
	for _, p := range Periods() {
		rows, millis := map[key]Figures{}, uint64(1000*p.Step())
		for k := range key(MaxTubes + 1) {
			const jobs, rate = 250e6, 2e6
			f := Figures{Depth: [4]uint64{jobs, jobs, jobs, jobs}, Millis: millis}
			for c := range counters {
				if f.Counts[c] = rate * millis / 1000; p != Hour {
					f.peaks[c] = 100 * rate
				}
			}
			rows[k] = f
		}
		size := len(p.encode([]frame{{math.MaxUint32, millis, true, encodeRows(rows)}}))
		fileSize := size * (p.maxFrames() + periods[p].slack)
		if size > maxFrameSize || fileSize > maxFileSize {
			t.Errorf("a frame of the %s takes %d bytes, so its file could not be read", p, size)
		}
		inMemory, onDisk = inMemory+size*p.maxFrames(), onDisk+fileSize
	}
	if t.Log(inMemory, onDisk); inMemory > 13<<20 || onDisk > 14<<20 {
		t.Errorf("the charts take %d bytes of memory, and %d of disk", inMemory, onDisk)
	}
}

func TestAFileDoesNotOutgrowItsPeriod(t *testing.T) {
	dir := t.TempDir()
	s, files := load(dir)
	for second := range int64(1000) { // as if the server were restarted each second
		if s.Add(sampleOf(midnight+second, 1, 1)); second%10 == 9 {
			files.Save(s)
		}
	}
	if frames, _ := Hour.decode(read(t, dir, Hour)); len(frames) > Hour.maxFrames()+periods[Hour].slack || len(frames) < 360 {
		t.Errorf("the file has %d frames", len(frames))
	}
}
