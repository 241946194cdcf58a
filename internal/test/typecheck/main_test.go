package main

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

func TestACallThatOnePlatformLacksFailsThere(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{
		"go.mod":  {Data: []byte("module example\n\ngo 1.26\n")},
		"poll.go": {Data: []byte("package poll\n\nimport \"syscall\"\n\nfunc open() { syscall.EpollCreate1(0) }\n")},
	}); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	t.Setenv("GOOS", "linux")
	if err := run(); err != nil {
		t.Errorf("on Linux: %v", err)
	}
	t.Setenv("GOOS", "windows")
	if err := run(); err == nil || !strings.Contains(err.Error(), "undefined: syscall.EpollCreate1") {
		t.Errorf("on Windows: %v", err)
	}
}
