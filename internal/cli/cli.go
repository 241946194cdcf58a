// Package cli is the command line: the server itself, and a subcommand a file.
package cli

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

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
		repairCommand(),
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
		fmt.Fprintf(os.Stderr, "beanpole: %s\nRun '%s --help' for usage.\n", printable(err), cmd.CommandPath())
		return exitUsage
	case !errors.As(err, new(loggedError)):
		fmt.Fprintf(os.Stderr, "beanpole: %s\n", printable(err))
	}
	if errors.Is(err, disk.ErrLocked) {
		return exitLocked
	}
	return exitFailure
}

// printable escapes what a terminal would act on, since an error may repeat a
// user's text. Further lines are indented, so that none passes for a message.
func printable(err error) string {
	var text strings.Builder
	for _, r := range err.Error() {
		switch {
		case r == '\n':
			text.WriteString("\n  ")
		case r == '\t' || strconv.IsPrint(r):
			text.WriteRune(r)
		default:
			text.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return text.String()
}

// A usageError is a fault of the command line that only its command could find.
type usageError struct{ error }

// A loggedError has been shown to the user already.
type loggedError struct{ error }

func (e loggedError) Unwrap() error { return e.error }
