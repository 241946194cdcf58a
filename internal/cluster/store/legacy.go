package store

// Format 1 has no feature level in a snapshot's meta, and stands for level 1. A meta
// of that level has no other form, on disk or on its way to another node.
const format1 = 1

// Format 2 has all bodies in the snapshot.
const format2 = 2

func storedLevel(level int) int {
	if level > 1 {
		return level
	}
	return 0
}

func (m metaV2) level() int { return max(m.Level, 1) }

// format returns the format that holds the meta.
func (m metaV2) format() int {
	switch {
	case m.level() >= BodyFilesLevel:
		return latestFormat
	case m.level() > 1:
		return format2
	}
	return format1
}
