//go:build unix

package host

import (
	"fmt"
	"os"
	"os/user"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// DrainSignals put the server in drain mode.
var DrainSignals = []os.Signal{unix.SIGUSR1}

// Describe returns the machine's names.
func Describe() Machine {
	var u unix.Utsname
	_ = unix.Uname(&u) // fails only for a bad pointer
	return Machine{
		Name:     unix.ByteSliceToString(u.Nodename[:]),
		System:   unix.ByteSliceToString(u.Version[:]),
		Platform: unix.ByteSliceToString(u.Machine[:]),
	}
}

// CPUTime returns what the process has used so far.
func CPUTime() (user, system time.Duration) {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &usage) // fails only for bad arguments
	return time.Duration(usage.Utime.Nano()), time.Duration(usage.Stime.Nano())
}

// MaxFiles returns how many file descriptors the process may have open.
func MaxFiles() int {
	var limit unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) // fails only for bad arguments
	return int(min(limit.Cur, 1<<30))
}

// Become makes the process a user's, in that user's primary group and no other.
func Become(name string) error {
	u, err := user.Lookup(name)
	if err != nil {
		return err
	}
	uid, err := strconv.Atoi(u.Uid)
	if err != nil {
		return err
	}
	gid, err := strconv.Atoi(u.Gid)
	if err != nil {
		return err
	}
	// Only root may set groups, and anyone else can only become themselves.
	if os.Geteuid() == 0 {
		if err := syscall.Setgroups([]int{gid}); err != nil {
			return fmt.Errorf("dropping supplementary groups: %w", err)
		}
	}
	if err := syscall.Setgid(gid); err != nil {
		return fmt.Errorf("setting the group: %w", err)
	}
	return syscall.Setuid(uid)
}
