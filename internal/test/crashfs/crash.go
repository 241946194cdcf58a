package crashfs

import (
	"maps"
	"math/rand/v2"
	"slices"
)

// Kill returns a copy of the directory as the next process would find it if this
// one died now: nothing is lost, and what was unsynced is still unsynced.
func (d *Dir) Kill() *Dir {
	d.mu.Lock()
	defer d.mu.Unlock()
	copies := map[*inode]*inode{nil: nil}
	clone := func(e entry) entry {
		if _, done := copies[e.file]; !done {
			copies[e.file] = &inode{data: slices.Clone(e.file.data), synced: slices.Clone(e.file.synced), changes: slices.Clone(e.file.changes)}
		}
		return entry{e.name, copies[e.file]}
	}
	after := &Dir{limit: d.limit}
	for name, f := range d.synced {
		after.synced = clone(entry{name, f}).apply(after.synced)
	}
	after.files = maps.Clone(after.synced)
	for _, e := range d.unsynced {
		after.link(clone(e))
	}
	return after
}

// PowerCut returns a copy of the directory as it might be if the power failed
// now. Each name, size and sector is, regardless of the others, as it was at
// some moment since it was last synced. The seed decides which.
func (d *Dir) PowerCut(seed uint64) *Dir {
	d.mu.Lock()
	defer d.mu.Unlock()
	random := rand.New(rand.NewPCG(seed, 0))
	// The share that is lost varies. Recovery stops at the first loss, so only a cut
	// that loses little tests what lies further on.
	loss := []float64{0.05, 0.3, 0.7, 1}[random.IntN(4)]
	lose := func() bool { return random.Float64() < loss }

	after := &Dir{limit: d.limit, files: maps.Clone(d.synced)}
	for _, e := range d.unsynced {
		if !lose() {
			after.files = e.apply(after.files)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(after.files)) {
		data := after.files[name].survivors(func(changes int) int {
			if changes > 0 && lose() {
				return random.IntN(changes)
			}
			return changes
		})
		after.files[name] = &inode{data: data, synced: slices.Clone(data)}
	}
	after.synced = maps.Clone(after.files)
	return after
}

// survivors returns the file's bytes after a power cut. Keep chooses how many
// of the changes reached the disk, once for the size and once for each sector.
func (n *inode) survivors(keep func(changes int) int) []byte {
	data := slices.Clone(n.synced)
	if kept := keep(len(n.changes)); kept > 0 {
		data = resized(data, n.changes[kept-1].size)
	}
	for from := int64(0); from < int64(len(data)); from += sectorLen {
		to := min(from+sectorLen, int64(len(data)))
		for _, c := range n.changes[:keep(len(n.changes))] {
			if start := max(from, c.offset); start < min(to, c.offset+int64(len(c.data))) {
				copy(data[start:to], c.data[start-c.offset:])
			}
			if c.size < to {
				clear(data[max(from, c.size):to])
			}
		}
	}
	return data
}

// FailWriteback makes the system's background write of a file fail. As on Linux
// at its worst, only the files that are open now hear of it, at their next sync.
func (d *Dir) FailWriteback(name string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.files[name].failures++
}

// OpenFiles returns how many files are open.
func (d *Dir) OpenFiles() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.openFiles
}

// Files returns a copy of every file's bytes.
func (d *Dir) Files() map[string][]byte {
	d.mu.Lock()
	defer d.mu.Unlock()
	files := map[string][]byte{}
	for name, f := range d.files {
		files[name] = slices.Clone(f.data)
	}
	return files
}

// With returns a directory that holds copies of the given files, synced.
func With(files map[string][]byte) *Dir {
	d := new(Dir)
	for name, data := range files {
		d.files = entry{name, &inode{data: slices.Clone(data), synced: slices.Clone(data)}}.apply(d.files)
	}
	d.synced = maps.Clone(d.files)
	return d
}
