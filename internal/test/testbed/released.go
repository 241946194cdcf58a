package testbed

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

var (
	firstRelease  = release("10cbcffdd5bad89fef77f791acd3e334b83e28dd")
	latestRelease = release("28ebc954c2d0dca9ef077d0ebfa44660d715d835")

	errNoHistory = errors.New("a released program is built from a commit that this checkout lacks; " +
		"in a shallow clone, run: git fetch --unshallow")
)

// Released returns the path of the latest release's program. The first call in a
// checkout builds it from the git history, and keeps it in .tools.
func Released(t testing.TB) string {
	t.Helper()
	return releasedProgram(t, latestRelease)
}

// FirstRelease is like Released for the first release, which has only format
// version 1 and feature level 1, and cannot upgrade in place.
func FirstRelease(t testing.TB) string {
	t.Helper()
	return releasedProgram(t, firstRelease)
}

func releasedProgram(t testing.TB, build func() (string, error)) string {
	t.Helper()
	path, err := build()
	if errors.Is(err, errNoHistory) && os.Getenv("BEANPOLE_TEST_ALL") == "" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// release returns a function that finds or builds the program of a commit, once.
func release(commit string) func() (string, error) {
	return sync.OnceValues(func() (string, error) {
		root, err := runIn(".", "go", "list", "-m", "-f", "{{.Dir}}")
		if err != nil {
			return "", err
		}
		program := filepath.Join(root, ".tools", "release-"+commit[:7], "beanpole")
		if _, err := os.Stat(program); err == nil {
			return program, nil
		}
		if _, err := runIn(root, "git", "cat-file", "-e", commit); err != nil {
			return "", fmt.Errorf("%w (%w)", errNoHistory, err)
		}
		return program, buildRelease(root, commit, program)
	})
}

// buildRelease renames the finished program into place, so that the tests of
// several packages may build it at once.
func buildRelease(root, commit, program string) error {
	if err := os.MkdirAll(filepath.Dir(program), 0o755); err != nil {
		return err
	}
	source, err := os.MkdirTemp(filepath.Dir(program), "source")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(source) }()
	for _, step := range [][]string{
		{"git", "-C", root, "archive", "-o", filepath.Join(source, "source.tar"), commit},
		{"tar", "-xf", "source.tar"},
		{"go", "build", "-pgo=off", "-buildvcs=false", "-o", "beanpole", "."},
	} {
		if _, err := runIn(source, step[0], step[1:]...); err != nil {
			return err
		}
	}
	return os.Rename(filepath.Join(source, "beanpole"), program)
}

// runIn runs a program in a directory, and returns its output.
func runIn(dir, program string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = append(cmd.Environ(), "CGO_ENABLED=0") // as a release is built
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", cmd, err, strings.TrimSpace(stderr.String()))
	}
	return strings.TrimSpace(string(output)), nil
}
