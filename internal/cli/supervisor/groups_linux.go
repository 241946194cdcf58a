package supervisor

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// A process may end at any moment, so whatever cannot be read from /proc is left out.

// groupMembers returns the directories in /proc of the living processes, by process group.
func groupMembers() map[int][]string {
	members := map[int][]string{}
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		stat, _ := os.ReadFile(dir + "/stat")
		// After the name, which may have any character, come the state, the parent and the group.
		fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		if len(fields) > 2 && fields[0] != "Z" {
			group, _ := strconv.Atoi(fields[2])
			members[group] = append(members[group], dir)
		}
	}
	return members
}

func onlyZombies(group int) bool { return len(groupMembers()[group]) == 0 }

// usersOf returns a test of whether a process group has a TCP socket on one of some local ports.
func usersOf(ports map[uint16]bool) func(group int) bool {
	const addressColumn, inodeColumn = 1, 9
	sockets := map[string]bool{}
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		text, _ := os.ReadFile(table)
		for line := range strings.Lines(string(text)) {
			if fields := strings.Fields(line); len(fields) > inodeColumn {
				_, digits, _ := strings.Cut(fields[addressColumn], ":")
				if port, err := strconv.ParseUint(digits, 16, 16); err == nil && ports[uint16(port)] {
					sockets["socket:["+fields[inodeColumn]+"]"] = true
				}
			}
		}
	}
	members := groupMembers()
	return func(group int) bool {
		for _, dir := range members[group] {
			files, _ := filepath.Glob(dir + "/fd/*")
			for _, file := range files {
				if target, _ := os.Readlink(file); sockets[target] {
					return true
				}
			}
		}
		return false
	}
}
