//go:build !linux

package server

func newPoller(*Server) (poller, error) { return newSleeper(), nil }
