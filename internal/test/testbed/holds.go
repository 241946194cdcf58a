package testbed

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
)

// Holds reports whether any file under a directory has a text. Files may come and go meanwhile.
func Holds(dir, text string) (found bool) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		data, _ := os.ReadFile(path)
		found = found || bytes.Contains(data, []byte(text))
		return nil
	})
	return found
}
