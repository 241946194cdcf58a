//go:build unix && !linux

package supervisor

// Without /proc, every process counts as living, and no connection can be traced to one.

func onlyZombies(int) bool { return false }

func usersOf(map[uint16]bool) func(group int) bool { return func(int) bool { return false } }
