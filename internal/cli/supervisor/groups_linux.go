package supervisor

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"net/netip"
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
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) > 2 && fields[0] != "Z" {
			group, _ := strconv.Atoi(fields[2])
			members[group] = append(members[group], dir)
		}
	}
	return members
}

func onlyZombies(group int) bool { return len(groupMembers()[group]) == 0 }

// readSockets returns a function that lists the TCP sockets of a process group.
func readSockets() func(group int) []socket {
	const addressColumn, inodeColumn = 1, 9
	addresses, users := map[string]netip.AddrPort{}, map[netip.AddrPort]int{}
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		text, _ := os.ReadFile(table)
		for line := range strings.Lines(string(text)) {
			if fields := strings.Fields(line); len(fields) > inodeColumn && fields[inodeColumn] != "0" {
				address := parseKernelAddress(fields[addressColumn])
				addresses["socket:["+fields[inodeColumn]+"]"] = address
				users[address]++
			}
		}
	}
	members := groupMembers()
	return func(group int) (sockets []socket) {
		for _, dir := range members[group] {
			files, _ := filepath.Glob(dir + "/fd/*")
			for _, file := range files {
				target, _ := os.Readlink(file)
				if address, ok := addresses[target]; ok {
					sockets = append(sockets, socket{address, users[address] > 1})
				}
			}
		}
		return sockets
	}
}

// parseKernelAddress reads IP:PORT in hexadecimal, where the IP is words in the machine's byte order.
func parseKernelAddress(text string) netip.AddrPort {
	ipDigits, portDigits, _ := strings.Cut(text, ":")
	octets, _ := hex.DecodeString(ipDigits)
	for i := 0; i+4 <= len(octets); i += 4 {
		binary.NativeEndian.PutUint32(octets[i:], binary.BigEndian.Uint32(octets[i:]))
	}
	ip, _ := netip.AddrFromSlice(octets)
	port, _ := strconv.ParseUint(portDigits, 16, 16)
	return netip.AddrPortFrom(ip.Unmap(), uint16(port))
}
