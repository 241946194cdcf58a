//go:build !linux

package transport

func newPoller(Handler, *streams, *mailbox, Config) (poller, error) { return newSleeper(), nil }
