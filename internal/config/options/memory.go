package options

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"beanpole/internal/config/units"
	"beanpole/internal/sys/host"
)

const defaultBodyCache = 256 << 20

// defaultMaxMemory returns the bound for a process that may have so many bytes, or zero
// if that is not known. The process takes up to 1.25 times its bound and 50 MiB, and an
// upgrade in place holds the jobs a second time. With two fifths, all of that fits.
func defaultMaxMemory(available int64) int64 {
	const program, least = 50 << 20, 8 << 20
	if available == 0 {
		return 0
	}
	return max(least, (available-program)/5*2)
}

func (o *Options) completeMemory(f *pflag.FlagSet, onCommandLine flagNames) error {
	if !f.Changed("max-memory") {
		if o.MaxMemory = defaultMaxMemory(host.Memory()); o.MaxMemory > 0 && int64(o.MaxJobSize) > o.MaxMemory {
			o.Warnings = append(o.Warnings, fmt.Sprintf("the largest jobs that -z allows do not fit: --max-memory is %d bytes on this host", o.MaxMemory))
		}
	}
	if o.HistoryMemory == 0 && !f.Changed("history-size") { // whoever has turned the history off wants none on disk either
		o.HistorySize = 0
	}
	switch {
	case o.Dir != "":
		if !f.Changed("body-cache") {
			o.BodyCache = defaultBodyCache
		}
	case o.BodyCache == 0 || !onCommandLine["body-cache"]:
		o.BodyCache = 0 // a variable may be set for all servers alike
	default:
		return errors.New("--body-cache needs a log, from which the other bodies are read: leave out --in-memory, or give -b")
	}
	return nil
}

func (o *Options) setMaxMemory(text string) error {
	var ok bool
	if o.MaxMemory, ok = units.ParseSize(text); !ok || o.MaxMemory != 0 && o.MaxMemory < 1e6 {
		return errors.New("want a size from 1MB up, such as 512MB or 2GiB, or 0 for no bound")
	}
	return nil
}

func (o *Options) setBodyCache(text string) error {
	var ok bool
	if o.BodyCache, ok = units.ParseSize(text); !ok || o.BodyCache != 0 && o.BodyCache < 64e3 {
		return errors.New("want a size from 64kB up, such as 256MiB, or 0 to keep all bodies in memory")
	}
	return nil
}

func (o *Options) setHistoryMemory(text string) error {
	var ok bool
	if o.HistoryMemory, ok = units.ParseSize(text); !ok || o.HistoryMemory != 0 && o.HistoryMemory < 64e3 || o.HistoryMemory > 1<<40 {
		return errors.New("want a size from 64kB to 1TiB, such as 256MiB, or 0")
	}
	return nil
}

func (o *Options) setHistorySize(text string) error {
	var ok bool
	if o.HistorySize, ok = units.ParseSize(text); !ok || o.HistorySize != 0 && o.HistorySize < 1e6 || o.HistorySize > 1<<40 {
		return errors.New("want a size from 1MB to 1TiB, such as 4GiB, or 0")
	}
	return nil
}
