// Package host is what the server asks of the operating system about itself:
// the machine's name, its own limits and CPU time, and a change of user.
package host

// A Machine is the host as uname describes it.
type Machine struct {
	Name, System, Platform string
}
