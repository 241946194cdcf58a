// Manual writes beanpole's man page and shell completions into a directory. They
// come from the command line's own definitions, so they cannot fall behind it.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"beanpole/internal/cli"
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: manual DIR VERSION")
		os.Exit(2)
	}
	if err := write(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "manual:", err)
		os.Exit(1)
	}
}

func write(dir, version string) error {
	os.Clearenv() // some flags take their defaults from it
	root := cli.Root()
	completions := filepath.Join(dir, "completions")
	if err := os.MkdirAll(completions, 0o755); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(dir, "beanpole.1"), manPage(root, version), 0o644),
		root.GenBashCompletionFileV2(filepath.Join(completions, "beanpole.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_beanpole")),
		root.GenFishCompletionFile(filepath.Join(completions, "beanpole.fish"), true),
		root.GenPowerShellCompletionFileWithDesc(filepath.Join(completions, "beanpole.ps1")),
	)
}
