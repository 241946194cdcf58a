package disk

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"testing"
)

func TestFindNoticesARemovedFile(t *testing.T) {
	dir := Dir(t.TempDir())
	if err := errors.Join(os.WriteFile(dir.path("f"), nil, fileMode), dir.Find("f"), dir.Remove("f")); err != nil {
		t.Fatal(err)
	}
	if err := dir.Find("f"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

// Linux has fallocate, so nothing else tries what the other systems use.
func TestFillAddsZeroesAndKeepsWhatIsThere(t *testing.T) {
	const size = 1<<20 + 100
	dir := Dir(t.TempDir())
	if err := os.WriteFile(dir.path("f"), []byte("kept"), fileMode); err != nil {
		t.Fatal(err)
	}
	f, err := dir.Open("f")
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	if err := f.(file).fill(4, size); err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(dir.path("f")); len(got) != size || string(bytes.TrimRight(got, "\x00")) != "kept" {
		t.Errorf("the file has %d bytes: %.10q", len(got), got)
	}
}
