package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"
)

func logFiles(dir string) []string {
	paths, _ := filepath.Glob(filepath.Join(dir, "*.wal")) // the pattern is valid
	return paths
}

// dropFromPageCache makes the system forget the files of a log, and no others.
func dropFromPageCache(ctx context.Context, dir string) error {
	for _, path := range logFiles(dir) {
		dd := exec.CommandContext(ctx, "dd", "of="+path, "oflag=nocache", "conv=nocreat,notrunc,fdatasync", "count=0")
		if output, err := dd.CombinedOutput(); err != nil {
			return fmt.Errorf("dd: %w: %s", err, output)
		}
	}
	return nil
}

// sequentialSpeed returns the bytes a second at which the disk gives the files of a log.
func sequentialSpeed(ctx context.Context, dir string) (float64, error) {
	if err := dropFromPageCache(ctx, dir); err != nil {
		return 0, err
	}
	start, total := time.Now(), int64(0)
	for _, path := range logFiles(dir) {
		file, err := os.Open(path)
		if err != nil {
			return 0, err
		}
		n, err := io.Copy(io.Discard, file)
		if err := errors.Join(err, file.Close()); err != nil {
			return 0, err
		}
		total += n
	}
	return float64(total) / time.Since(start).Seconds(), nil
}

// readFromDisk returns the bytes that the server has read and the page cache did not have.
func (s *server) readFromDisk() float64 {
	bytes, _ := strconv.ParseFloat(procField(fmt.Sprintf("/proc/%d/io", s.process.Pid), "read_bytes"), 64)
	return bytes
}
