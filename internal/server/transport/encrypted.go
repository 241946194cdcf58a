package transport

import "crypto/tls"

// Encrypted reports whether a link has come through a TLS listener.
func Encrypted(link Link) (encrypted bool) {
	switch l := link.(type) {
	case *secureLink:
		return true
	case *stream:
		_, encrypted = l.socket.(*tls.Conn)
	}
	return encrypted
}
