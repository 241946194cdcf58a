package handover

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// VersionCommand is the subcommand that prints a program's Version. A program from
// before handovers fails at it, where it would take the server's flags and serve.
const VersionCommand = "takeover-version"

// Confirmation is what a program prints if it was Asked, and can take over.
const Confirmation = "ready to take over"

const (
	versionTimeout = 10 * time.Second
	confirmTimeout = time.Minute // the program may read a long log
)

var errNotRun = errors.New("cannot run the new program")

// OwnPath returns the path that this program was started by. Unlike the path of its
// file, that follows a symbolic link that is later pointed elsewhere.
func OwnPath() string {
	file, _ := os.Executable() // without it, an upgrade fails with a clear error
	typed, err := exec.LookPath(os.Args[0])
	if err == nil {
		typed, err = filepath.Abs(typed)
	}
	if info, statErr := os.Stat(file); err != nil || statErr != nil || !isAt(typed, info) {
		return file
	}
	return typed
}

func isAt(path string, file fs.FileInfo) bool {
	info, err := os.Stat(path)
	return err == nil && os.SameFile(info, file) && info.ModTime().Equal(file.ModTime())
}

// A Successor is a program that has confirmed that it can take over.
type Successor struct {
	path string
	file fs.FileInfo
}

// Check asks the program at a path whether it can take over from this one, with
// this process's arguments and rights.
func Check(ctx context.Context, path string) (*Successor, error) {
	file, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	answer, err := ask(ctx, versionTimeout, path, []string{VersionCommand})
	if errors.Is(err, errNotRun) {
		return nil, err
	}
	if _, notNumber := strconv.Atoi(answer); err != nil || notNumber != nil {
		return nil, errors.Join(fmt.Errorf("%s is not a version of beanpole that can take over", path), err)
	}
	if answer, err = ask(ctx, confirmTimeout, path, os.Args[1:]); err != nil || answer != Confirmation {
		return nil, errors.Join(fmt.Errorf("%s declines to take over", path), err)
	}
	return &Successor{path, file}, nil
}

func ask(ctx context.Context, timeout time.Duration, path string, args []string) (answer string, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env = append(os.Environ(), checkVariable+"="+strconv.Itoa(Version))
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, time.Second
	switch err = cmd.Run(); {
	case ctx.Err() != nil:
		return "", fmt.Errorf("it did not answer: %w", ctx.Err())
	case cmd.ProcessState == nil:
		return "", fmt.Errorf("%w: %w", errNotRun, err)
	case err != nil && stderr.Len() > 0:
		return "", fmt.Errorf("%.2000s", strings.TrimSpace(stderr.String()))
	}
	return strings.TrimSpace(stdout.String()), err
}

// Asked reports whether this process was started by Check. If so, it must not serve,
// and the error tells whether it could read the other program's state.
func Asked() (bool, error) {
	text, asked := os.LookupEnv(checkVariable)
	if !asked {
		return false, nil
	}
	version, _ := strconv.Atoi(text) // zero is no version
	return true, checkVersion(version)
}
