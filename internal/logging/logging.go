// Package logging sets up the server's own log on standard error.
package logging

import (
	"os"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/term"
)

// New returns a logger that writes JSON or text. Verbosity 1 adds the debug
// level, and 2 the trace level.
func New(json bool, verbosity int) zerolog.Logger {
	level := zerolog.InfoLevel - zerolog.Level(min(verbosity, 2))
	if json {
		return zerolog.New(os.Stderr).Level(level).With().Timestamp().Logger()
	}
	console := zerolog.ConsoleWriter{
		Out:        os.Stderr,
		NoColor:    !term.IsTerminal(int(os.Stderr.Fd())),
		TimeFormat: time.DateTime,
	}
	return zerolog.New(console).Level(level).With().Timestamp().Logger()
}

// Limited returns a logger that writes at most the given number of lines in ten
// seconds. It is for messages that a client could otherwise flood the log with.
func Limited(log zerolog.Logger, lines uint32) zerolog.Logger {
	return log.Sample(&zerolog.BurstSampler{Burst: lines, Period: 10 * time.Second})
}
