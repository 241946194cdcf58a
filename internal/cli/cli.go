// Package cli is the command line: the server itself, and the subcommands, each
// in its own file.
package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/beanstalkd/go-beanstalk"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"beanpole/internal/cli/client"
	"beanpole/internal/cluster"
	"beanpole/internal/config/options"
	"beanpole/internal/storage/disk"
	"beanpole/internal/sys/logging"
	"beanpole/protocol"
)

// Exit codes. 5 and 10 are beanstalkd's.
const (
	exitFailure     = 1
	exitUnreachable = 2
	exitNotFound    = 3
	exitUnsupported = 4
	exitUsage       = 5
	exitRemoved     = 6
	exitFindings    = 7
	exitLocked      = 10
)

// Root returns the server's command, with all the others under it.
func Root() *cobra.Command {
	root := serveCommand()
	addGroup(root, "Look",
		tubesCommand(), tubeCommand(), groupsCommand(), jobsCommand(), findCommand(), peekCommand(), historyCommand(), failuresCommand(),
		classesCommand(), statsCommand(), connectionsCommand(), schedulesCommand(), doctorCommand())
	addGroup(root, "Change",
		putCommand(), putAgainCommand(), deleteCommand(), kickCommand(), moveCommand(), returnCommand(), flushCommand(),
		releaseCommand(), disconnectCommand(), pauseCommand(), resumeCommand(), drainCommand())
	addGroup(root, "Work and back up", workCommand(), superviseCommand(),
		backupCommand(), restoreCommand(), dumpCommand(), loadCommand(), importCommand())
	addGroup(root, "Set up and maintain",
		// Each command has a line of its own.
		checkCommand(),
		reloadCommand(),
		upgradeCommand(),
		benchCommand(),
		repairCommand(),
		clusterCommand(),
	)
	root.AddCommand(watchdogCommand(), takeoverVersionCommand())
	plainUsage(root)
	root.SilenceErrors, root.SilenceUsage = true, true
	return root
}

// Main runs the arguments that follow the program's name.
func Main(args []string) (exitCode int) {
	root := Root()
	if cmd, _, err := root.Find(args); err == nil { // or else ExecuteC reports it
		args = options.SplitArguments(allFlags(cmd), args)
	}
	root.SetArgs(args)
	// Whatever fails before this hook is the fault of the command line.
	parsed := false
	root.PersistentPreRun = func(*cobra.Command, []string) { parsed = true }

	cmd, err := execute(root)
	switch {
	case err == nil:
		return 0
	case !parsed || errors.As(err, new(usageError)) || errors.As(err, new(client.ConditionError)):
		fmt.Fprintf(os.Stderr, "beanpole: %s\nRun '%s --help' for usage.\n", printable(err), cmd.CommandPath())
		return exitUsage
	case errors.Is(err, beanstalk.ErrInternal), errors.Is(err, client.ErrInternal):
		fmt.Fprintf(os.Stderr, "beanpole: %s\nThat is how access rules deny a command. The server's log has the reason.\n", printable(err))
	case errors.Is(err, beanstalk.ErrOOM), errors.Is(err, client.Refusal(protocol.OutOfMemory)):
		fmt.Fprintf(os.Stderr, "beanpole: %s\nThat is also the reply to a full disk, and to a put at max_jobs, max_bytes or group_max_jobs. The server's log has the reason.\n", printable(err))
	case errors.As(err, new(loggedError)):
	case !errors.Is(err, cluster.ErrUnreachable) && (errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET)):
		fmt.Fprintf(os.Stderr, "beanpole: %s\nThe server closed the connection. It may be stopping, expect TLS, or be a node without a majority.\n", printable(err))
	default:
		fmt.Fprintf(os.Stderr, "beanpole: %s\n", printable(err))
	}
	switch {
	case errors.Is(err, errUnreachable), errors.Is(err, cluster.ErrUnreachable):
		return exitUnreachable
	case errors.Is(err, client.ErrNotFound):
		return exitNotFound
	case errors.Is(err, client.ErrUnsupported):
		return exitUnsupported
	case errors.Is(err, cluster.ErrRemoved):
		return exitRemoved
	case errors.Is(err, errFindings):
		return exitFindings
	case errors.Is(err, disk.ErrLocked):
		return exitLocked
	}
	return exitFailure
}

// lastLines is how long the program's end waits for its log to be read.
const lastLines = 2 * time.Second

// execute runs a command, and lets its log get out even if it panics.
func execute(root *cobra.Command) (*cobra.Command, error) {
	defer logging.Flush(lastLines)
	return root.ExecuteC()
}

func allFlags(cmd *cobra.Command) *pflag.FlagSet {
	flags := pflag.NewFlagSet(cmd.Name(), pflag.ContinueOnError)
	flags.AddFlagSet(cmd.LocalFlags())
	flags.AddFlagSet(cmd.InheritedFlags())
	return flags
}

// printable escapes what a terminal would act on, since an error may repeat a
// user's text. Further lines are indented, so that none passes for a message.
func printable(err error) string {
	return strings.ReplaceAll(escape(err.Error(), "\n\t"), "\n", "\n  ")
}

// A usageError is a fault of the command line that only its command could find.
type usageError struct{ error }

// A loggedError has been shown to the user already.
type loggedError struct{ error }

func (e loggedError) Unwrap() error { return e.error }
