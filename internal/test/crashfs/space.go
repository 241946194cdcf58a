package crashfs

import "math"

// SetLimit sets the size of the disk; zero is no limit. It may be less than is
// used, as when another program has taken the rest.
func (d *Dir) SetLimit(size int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.limit = size
}

// Used returns the space that the files take, in whole blocks.
func (d *Dir) Used() int64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.used()
}

// Size returns the sum of the files' sizes.
func (d *Dir) Size() (size int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, f := range d.files {
		size += f.size()
	}
	return size
}

func (d *Dir) used() (size int64) {
	for _, f := range d.files {
		size += f.space()
	}
	return size
}

func (d *Dir) free() int64 {
	if d.limit == 0 {
		return math.MaxInt64 / 2
	}
	return max(0, d.limit-d.used()) / blockLen * blockLen
}

func (n *inode) space() int64 { return (n.size() + blockLen - 1) / blockLen * blockLen }
