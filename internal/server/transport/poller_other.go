//go:build !linux

package transport

import "github.com/rs/zerolog"

func newPoller(Handler, *streams, *mailbox, zerolog.Logger) (poller, error) { return newSleeper(), nil }
