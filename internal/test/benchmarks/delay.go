package main

import (
	"bytes"
	"net"
	"time"
)

// startDelay passes the connections to one address on to another, and holds every byte
// back for a time in each direction. Bytes that follow each other wait side by side,
// as on a long cable.
func startDelay(from, to string, oneWay time.Duration) (net.Listener, error) {
	listener, err := net.Listen("tcp", from)
	if err != nil {
		return nil, err
	}
	go func() {
		for {
			in, err := listener.Accept()
			if err != nil {
				return
			}
			out, err := net.Dial("tcp", to)
			if err != nil {
				_ = in.Close()
				continue
			}
			go copyLate(out, in, oneWay)
			go copyLate(in, out, oneWay)
		}
	}()
	return listener, nil
}

func copyLate(dst, src net.Conn, delay time.Duration) {
	type chunk struct {
		data []byte
		due  time.Time
	}
	chunks := make(chan chunk, 1024)
	go func() {
		defer dst.Close()
		for c := range chunks {
			sleepUntil(c.due)
			_, _ = dst.Write(c.data) // the other direction's read fails too, and ends both
		}
	}()
	defer close(chunks)
	for buf := make([]byte, 64<<10); ; {
		n, err := src.Read(buf)
		if err != nil {
			return
		}
		chunks <- chunk{bytes.Clone(buf[:n]), time.Now().Add(delay)}
	}
}
