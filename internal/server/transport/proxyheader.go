package transport

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"

	"github.com/pires/go-proxyproto"
)

const (
	maxTextHeader = 107 // version 1, by the specification
	// binaryStart is the part of version 2 that ends with the length of the rest.
	binaryStart   = 16
	maxBinaryRest = 4096
)

var errNoHeader = errors.New("it sent no PROXY header, which an address in --proxy-from must")

// readClient reads a PROXY header, and returns the client's address. That is zero if the
// proxy names no TCP client, as in a check of its own. The error is io.EOF if nothing came.
func readClient(r io.Reader) (netip.AddrPort, error) {
	data, err := cutHeader(r)
	if err != nil {
		return netip.AddrPort{}, err
	}
	header, err := proxyproto.Read(bufio.NewReader(bytes.NewReader(data)))
	if err != nil {
		return netip.AddrPort{}, fmt.Errorf("its PROXY header is not valid: %w", err)
	}
	source, ok := header.SourceAddr.(*net.TCPAddr)
	if !ok || header.Command.IsLocal() {
		return netip.AddrPort{}, nil
	}
	return netip.AddrPortFrom(source.AddrPort().Addr().Unmap(), source.AddrPort().Port()), nil
}

// cutHeader reads no byte beyond the header, so the socket needs no buffer afterwards. The
// library would read on, and would refuse a header of version 1 that comes in pieces.
func cutHeader(r io.Reader) (data []byte, err error) {
	read := func(n int) {
		data = append(data, make([]byte, n)...)
		_, err = io.ReadFull(r, data[len(data)-n:])
	}
	if read(1); err != nil {
		// A check may end with a reset as well.
		if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
			return nil, errNoHeader
		}
		return nil, io.EOF
	}
	switch data[0] {
	case proxyproto.SIGV1[0]:
		for err == nil && data[len(data)-1] != '\n' && len(data) < maxTextHeader {
			read(1)
		}
	case proxyproto.SIGV2[0]:
		if read(binaryStart - 1); err != nil {
			break
		}
		rest := int(binary.BigEndian.Uint16(data[binaryStart-2:]))
		if !bytes.HasPrefix(data, proxyproto.SIGV2) {
			return nil, errNoHeader
		} else if rest > maxBinaryRest {
			return nil, fmt.Errorf("its PROXY header is over the limit of %d bytes", binaryStart+maxBinaryRest)
		}
		read(rest)
	default:
		return nil, errNoHeader
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return nil, fmt.Errorf("its PROXY header is incomplete: %w", err)
	}
	return data, nil
}
