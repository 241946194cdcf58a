package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"beanpole/internal/storage/disk"
)

// writeOutput writes to the file in the arguments, or else to standard output.
func writeOutput(c *call, write func(io.Writer) error) error {
	if len(c.args) == 0 || c.args[0] == "-" {
		return write(os.Stdout)
	}
	path := c.args[0]
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		// A pipe, a device or a link to nothing is written to, and never replaced.
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		if err != nil {
			return err
		}
		return cmp.Or(write(f), f.Close())
	}
	ctx, stop := untilSignal(c.cmd.Context())
	defer stop()
	defer context.AfterFunc(ctx, c.Close)() // which fails the write
	if err := replaceFile(path, write); err != nil {
		return fmt.Errorf("%w\n%s was not written", cmp.Or(context.Cause(ctx), err), c.args[0])
	}
	return nil
}

// replaceFile leaves either all that was written, or no trace.
func replaceFile(path string, write func(io.Writer) error) error {
	f, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".partial")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if err := cmp.Or(write(&steadyFile{file: f}), f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := os.Rename(f.Name(), path); err != nil {
		return err
	}
	return disk.Dir(filepath.Dir(path)).Sync()
}

// A steadyFile syncs as it goes. One large sync at the end would hold up the syncs of a server on
// the same disk, and so its clients.
type steadyFile struct {
	file     *os.File
	unsynced int
}

func (f *steadyFile) Write(p []byte) (int, error) {
	const syncEvery = 2 << 20
	n, err := f.file.Write(p)
	if f.unsynced += n; err == nil && f.unsynced >= syncEvery {
		f.unsynced, err = 0, f.file.Sync()
	}
	return n, err
}
