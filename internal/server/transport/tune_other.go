//go:build !linux

package transport

import "net"

func tuneStream(socket *net.TCPConn) error { return socket.SetKeepAliveConfig(keepAlive) }
