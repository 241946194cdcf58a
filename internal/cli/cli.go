// Package cli is the command line: the server itself, and a subcommand a file.
package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"beanpole/internal/disk"
)

// Exit codes. The last two are beanstalkd's.
const (
	exitFailure = 1
	exitUsage   = 5
	exitLocked  = 10
)

// Root returns the server's command, with all the others under it.
func Root() *cobra.Command {
	root := serveCommand()
	root.AddCommand(
	// One a line.
	)
	root.SilenceErrors, root.SilenceUsage = true, true
	return root
}

// Main runs the arguments that follow the program's name.
func Main(args []string) (exitCode int) {
	root := Root()
	root.SetArgs(args)
	// Whatever fails before this hook is the fault of the command line.
	parsed := false
	root.PersistentPreRun = func(*cobra.Command, []string) { parsed = true }

	cmd, err := root.ExecuteC()
	switch {
	case err == nil:
		return 0
	case !parsed || errors.As(err, new(usageError)):
		fmt.Fprintf(os.Stderr, "beanpole: %v\nRun '%s --help' for usage.\n", err, cmd.CommandPath())
		return exitUsage
	case !errors.As(err, new(loggedError)):
		fmt.Fprintf(os.Stderr, "beanpole: %v\n", err)
	}
	if errors.Is(err, disk.ErrLocked) {
		return exitLocked
	}
	return exitFailure
}

// A usageError is a fault of the command line that only its command could find.
type usageError struct{ error }

// A loggedError has been shown to the user already.
type loggedError struct{ error }

func (e loggedError) Unwrap() error { return e.error }
