package host

import "github.com/KimMachineGun/automemlimit/memlimit"

// Memory returns how many bytes the process may have: its cgroup's limit or the machine's
// memory, whichever is less. It is zero if neither is known.
func Memory() (bytes int64) {
	for _, source := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup} {
		if n, err := source(); err == nil && (bytes == 0 || n < uint64(bytes)) {
			bytes = int64(n)
		}
	}
	return bytes
}
