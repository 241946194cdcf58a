// Package host wraps the server's calls to the operating system: it reads the
// machine's name and the process's limits and CPU time, and changes the user.
package host

// A Machine is the host as uname describes it.
type Machine struct {
	Name, System, Platform string
}
