// Beanpole is a work-queue server that speaks the beanstalk protocol.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"beanpole/internal/daemon"
	"beanpole/internal/disk"
	"beanpole/internal/logging"
	"beanpole/internal/options"
)

// Exit codes. The last two are beanstalkd's.
const (
	exitFailure = 1
	exitUsage   = 5
	exitLocked  = 10
)

func main() { os.Exit(serve(os.Args[1:])) }

func serve(args []string) (exitCode int) {
	o, err := options.Parse(args)
	switch {
	case err != nil:
		fmt.Fprintf(os.Stderr, "beanpole: %v\nRun 'beanpole --help' for usage.\n", err)
		return exitUsage
	case o.Help:
		fmt.Printf("Usage: beanpole [flags]\n\nFlags:\n%s", options.Flags().FlagUsages())
		return 0
	case o.Version:
		fmt.Println("beanpole", version())
		return 0
	}

	log := logging.New(o.JSONLog, o.Verbosity)
	for _, warning := range o.Warnings {
		log.Warn().Msg(warning)
	}
	if err = daemon.Run(o, version(), log); err == nil {
		return 0
	}
	log.Error().Err(err).Msg("exiting")
	if errors.Is(err, disk.ErrLocked) {
		return exitLocked
	}
	return exitFailure
}

// version is the one that the Go toolchain derived from the checkout.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" && info.Main.Version != "" {
		return info.Main.Version
	}
	return "devel"
}
