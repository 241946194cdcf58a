package binlog

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"beanpole/tube"
)

const now = 1_800_000_000 * tube.Second

func encode(id uint64, state byte, name, body string, size int) []byte {
	job := make([]byte, jobLen)
	native.PutUint64(job, id)
	native.PutUint64(job[24:], uint64(60*tube.Second))
	native.PutUint32(job[32:], uint32(size))
	native.PutUint64(job[40:], uint64(now-tube.Second)+id)
	job[stateAt] = state
	return slices.Concat(native.AppendUint32(nil, uint32(len(name))), []byte(name), job, []byte(body))
}

func full(id uint64, state byte) []byte {
	return encode(id, state, "mail", fmt.Sprintf("body %d\r\n", id), 8)
}

func short(id uint64, state byte) []byte { return encode(id, state, "", "", 8) }

func zeroed(id uint64) []byte { return encode(id, ready, "mail", strings.Repeat("\x00", 8), 8) }

func file(records ...[]byte) []byte {
	return slices.Concat(native.AppendUint32(nil, version), slices.Concat(records...))
}

func with(data []byte, offset int, value byte) []byte {
	data = slices.Clone(data)
	data[offset] = value
	return data
}

var padding = make([]byte, 300)

// read numbers the files from 9, so that their order is not the alphabet's. Nil is a missing file.
func read(t *testing.T, files ...[]byte) *Log {
	t.Helper()
	dir := fstest.MapFS{"lock": {}, "binlog.07": {Data: []byte("no binlog")}}
	for i, data := range files {
		if data != nil {
			dir[fileName(uint64(9+i))] = &fstest.MapFile{Data: data}
		}
	}
	l, err := Read(t.Context(), dir, Files(slices.Sorted(maps.Keys(dir))))
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func summary(t *testing.T, l *Log) string {
	t.Helper()
	var parts []string
	for job, body := range l.Jobs(now) {
		if string(body) != fmt.Sprint("body ", job.ID) || job.Tube != "mail" {
			t.Errorf("job %d has the body %q in the tube %q", job.ID, body, job.Tube)
		}
		parts = append(parts, fmt.Sprint(job.ID, " ", job.State))
	}
	for _, gap := range l.Torn {
		parts = append(parts, fmt.Sprint("torn ", gap.File, "@", gap.Offset))
	}
	for _, gap := range l.Damage {
		parts = append(parts, fmt.Sprint("damage ", gap.File, "@", gap.Offset))
	}
	for _, id := range l.Lost() {
		parts = append(parts, fmt.Sprint("lost ", id))
	}
	return strings.Join(parts, ", ")
}

func TestRead(t *testing.T) {
	one, two, three := full(1, ready), full(2, ready), full(3, ready)
	const sizeAt, ttrAt = 8 + 32, 8 + 24
	const secondLost = "1 ready, 3 ready, damage binlog.9@100, lost 2"
	for name, test := range map[string]struct {
		files [][]byte
		want  string
	}{
		"the last record wins":   {[][]byte{file(one, two, three, short(1, buried)), file(short(1, delayed), short(2, deleted), short(3, reserved), padding)}, "1 delayed, 3 ready"},
		"compacted":              {[][]byte{file(short(1, delayed), short(2, buried), short(2, deleted), full(1, buried))}, "1 buried"},
		"unused files":           {[][]byte{file(one), {}, padding, file(padding)}, "1 ready"},
		"a zeroed copy":          {[][]byte{file(one), file(zeroed(1), padding), file(two)}, "1 ready, 2 ready, torn binlog.10@4"},
		"zeroed and copied on":   {[][]byte{file(zeroed(1), zeroed(2), three)}, "3 ready, torn binlog.9@4, torn binlog.9@100, lost 1, lost 2"},
		"no CRLF, and copied on": {[][]byte{file(with(one, 95, 0), with(with(two, 94, 0), 95, 0), short(1, buried))}, "1 buried, 2 ready"},
		"an unknown version":     {[][]byte{with(file(one), 0, 8)}, "1 ready, damage binlog.9@0"},
		"a missing file":         {[][]byte{file(one), nil, file(three)}, "1 ready, 3 ready, damage binlog.10@0, lost 2"},
		"a hole":                 {[][]byte{file(one, padding, three)}, secondLost},
		"a wrong name length":    {[][]byte{file(one, with(two, 1, 9), three)}, secondLost},
		"a wrong name":           {[][]byte{file(one, with(two, 5, ' '), three)}, secondLost},
		"a wrong ttr":            {[][]byte{file(one, with(two, ttrAt+1, 1), three)}, secondLost},
		"a wrong end of body":    {[][]byte{file(one, with(two, len(two)-1, 'x'), three)}, secondLost},
		"a size into the zeroes": {[][]byte{file(one, with(two, sizeAt, 200), three, padding)}, secondLost},
		"a size into a record":   {[][]byte{file(one, with(two, sizeAt, 8+3), three)}, secondLost},
		"a size past the end":    {[][]byte{file(one, with(two, sizeAt+2, 1), three)}, secondLost},
		"a wrong last record":    {[][]byte{file(one, with(two, 8+stateAt, 9), padding)}, "1 ready, damage binlog.9@100"},
		"another job's delete":   {[][]byte{file(one, two, with(short(2, deleted), 4, 1), three)}, "1 ready, 2 ready, 3 ready, damage binlog.9@196"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := summary(t, read(t, test.files...)); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestAWriteCutAtAnyByteIsNoDamage(t *testing.T) {
	for written, last := range map[string][]byte{"1 ready, 3 ready": full(1, ready), "1 buried, 2 ready, 3 ready": full(2, ready)} {
		for n := range last {
			for _, rest := range [][]byte{nil, padding} {
				// Compaction may just have copied a job that an earlier kill had torn.
				for _, copied := range [][]byte{nil, zeroed(4)} {
					l := read(t, file(full(1, buried), copied, last[:n], rest), file(full(3, ready)))
					want := "1 buried, 3 ready"
					if n >= len(last)-2 && rest != nil {
						want = written // only the CRLF is missing
					}
					if got := summary(t, l); len(l.Damage) > 0 || !strings.HasPrefix(got, want) {
						t.Errorf("cut at %d, after %d torn bytes and before %d zeroes: %s", n, len(copied), len(rest), got)
					}
				}
			}
		}
	}
}

// beanstalkd takes these for deletes, and with half an id for that of another job.
func TestARecordCutBeforeItsStateDeletesNothing(t *testing.T) {
	const createdAt = 40
	empty := encode(257, ready, "mail", "\r\n", 2)
	for _, torn := range [][]byte{encode(257, deleted, "", "", 2)[:wordLen+createdAt+4], empty[:len(empty)-2-jobLen+stateAt]} {
		for n := range len(torn) + 1 {
			l := read(t, file(full(1, ready), empty, torn[:n], padding), file(full(3, ready)))
			if l.Len() != 3 || len(l.Damage) > 0 {
				t.Errorf("cut at %d: %d jobs, and the damage %v", n, l.Len(), l.Damage)
			}
		}
	}
}

func TestCompactionDoesNotReorderBurials(t *testing.T) {
	// Job 4 was buried in a file that is gone, and job 3 was put in one.
	l := read(t, file(full(1, ready), full(2, ready), short(2, buried), short(3, buried), short(1, buried),
		full(3, buried), full(4, buried), full(2, buried)))
	var ids []uint64
	for _, job := range slices.SortedFunc(maps.Keys(maps.Collect(l.Jobs(now))), func(a, b *tube.Job) int { return int(a.At - b.At) }) {
		ids = append(ids, job.ID)
	}
	if want := []uint64{4, 2, 3, 1}; !slices.Equal(ids, want) {
		t.Errorf("buried in the order %v, want %v", ids, want)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(file(full(1, ready), short(1, buried), full(2, delayed), short(2, deleted), zeroed(3), padding))
	f.Add(file(full(1, ready), []byte("junk"), encode(2, ready, "mail", "", maxBodyLen)))
	f.Fuzz(func(t *testing.T, data []byte) {
		l, held := read(t, data), 0
		for job, body := range l.Jobs(now) {
			held += jobLen + cap(body)/2 // the allocator rounds up
			if job.ID > l.LastID || job.Tube == "" || job.TTR == 0 || job.At < 0 || !bytes.Contains(data, body) {
				t.Errorf("an impossible job: %+v", job)
			}
		}
		if held > len(data) {
			t.Errorf("%d bytes of jobs came from a file of %d", held, len(data))
		}
		for _, gap := range slices.Concat(l.Torn, l.Damage) {
			if gap.Length <= 0 || gap.Offset+gap.Length > int64(len(data)) {
				t.Errorf("a gap outside the file: %+v", gap)
			}
		}
	})
}
