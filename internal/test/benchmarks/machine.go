package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
)

// describe prints the hardware, the programs and the settings.
func (l *lab) describe(ctx context.Context) error {
	memory, err := procMiB("/proc/meminfo", "MemTotal")
	if err != nil {
		return err
	}
	var facts []string
	for _, command := range [][]string{
		{"uname", "-srm"}, {"df", "--output=fstype", l.dir}, {l.beanpole, "-v"}, {l.beanstalkd, "-v"},
	} {
		output, err := exec.CommandContext(ctx, command[0], command[1:]...).Output()
		if err != nil {
			return fmt.Errorf("%s: %w", strings.Join(command, " "), err)
		}
		text := strings.TrimSpace(string(output))
		facts = append(facts, text[strings.LastIndex(text, "\n")+1:])
	}
	fmt.Fprintf(l.out, "%s, %d cores, %.0f GiB; %s; logs on %s.\n%s (%s) and %s.\nRounds: %d, of %s where timed; scale %g.\n",
		cmp.Or(procField("/proc/cpuinfo", "model name"), "Unnamed CPU"), runtime.NumCPU(), memory/1024,
		facts[0], facts[1], facts[2], runtime.Version(), facts[3], l.rounds, l.duration, l.scale)
	return nil
}

// procField returns a value from a file of "key: value" lines, or nothing.
func procField(path, key string) string {
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		if name, value, _ := strings.Cut(line, ":"); strings.TrimSpace(name) == key {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func procMiB(path, key string) (float64, error) {
	kiB, err := strconv.ParseFloat(strings.TrimSuffix(procField(path, key), " kB"), 64)
	if err != nil {
		return 0, fmt.Errorf("cannot read %s from %s", key, path)
	}
	return kiB / 1024, nil
}

// needMemory refuses a backlog that could drive the machine out of memory.
func needMemory(jobs, size int) error {
	const overhead, margin = 250, 1.25
	needed := margin * float64(jobs) * float64(size+overhead) / (1 << 20)
	available, err := procMiB("/proc/meminfo", "MemAvailable")
	if err == nil && available < needed {
		return fmt.Errorf("%d jobs need about %.0f MiB, and %.0f are available; lower --scale", jobs, needed, available)
	}
	return err
}
