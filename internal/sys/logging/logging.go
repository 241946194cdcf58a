// Package logging sets up the server's own log on standard error.
package logging

import (
	"io"
	"os"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/term"
)

// stderr is shared by all loggers, so that their lines keep their order.
var stderr = &queue{out: os.Stderr}

// New returns a logger that writes JSON or text, and never waits for its reader, so Flush
// must precede the program's end. Verbosity 1 adds the debug level, and 2 the trace level.
func New(json bool, verbosity int) zerolog.Logger {
	var out io.Writer = stderr
	if !json {
		out = zerolog.ConsoleWriter{
			Out:        stderr,
			NoColor:    !term.IsTerminal(int(os.Stderr.Fd())),
			TimeFormat: time.DateTime,
		}
	}
	log := zerolog.New(out).Level(zerolog.InfoLevel - zerolog.Level(min(verbosity, 2))).With().Timestamp().Logger()
	stderr.setReport(func(dropped int) { ReportDropped(log, dropped) })
	return log
}

// Flush waits a limited time for all lines to be written, and returns how many are not.
func Flush(patience time.Duration) (unwritten int) { return stderr.flush(patience) }

// ReportDropped says how many lines have been lost.
func ReportDropped(log zerolog.Logger, lines int) {
	log.Warn().Int("lines", lines).Msg("dropped lines of this log, since standard error was not read in time")
}

// Limited returns a logger that writes at most the given number of lines in ten
// seconds. It is for messages that a client could otherwise flood the log with.
func Limited(log zerolog.Logger, lines uint32) zerolog.Logger {
	return log.Sample(&zerolog.BurstSampler{Burst: lines, Period: 10 * time.Second})
}
