//go:build unix && !linux

package supervisor

// Without /proc, every process counts as living, and no connection can be traced to one.

func onlyZombies(int) bool { return false }

func readSockets() func(group int) []socket { return func(int) []socket { return nil } }
