package client

import (
	"errors"
	"fmt"
	"io"
	"strconv"

	"beanpole/protocol"
)

// The reasons for which a server ends a backup.
var (
	ErrBackupBehind = errors.New("the server gave the backup up, since the queue changed faster than the backup was read")
	ErrBackupEnded  = errors.New("the server ended the backup for an upgrade; try again")
)

// Backup returns the bytes of a backup as they arrive. They must be read before the next command.
func (c *Conn) Backup() (io.Reader, error) {
	_, err := io.WriteString(c.w, protocol.Backup.String()+protocol.CRLF)
	return &backupReader{conn: c}, err
}

// A backupReader joins the parts of the reply, of which the last is empty.
type backupReader struct {
	conn *Conn
	left int // of the present part
	err  error
}

func (r *backupReader) Read(p []byte) (n int, err error) {
	if r.left == 0 && r.err == nil {
		r.left, r.err = r.beginPart()
	}
	if r.err != nil {
		return 0, r.err
	}
	n, err = r.conn.r.Read(p[:min(len(p), r.left)])
	if r.left -= n; r.left == 0 {
		_, err = r.conn.r.Discard(len(protocol.CRLF))
	}
	if err != nil {
		r.err = fmt.Errorf("the backup broke off: %w", err)
	}
	return n, r.err
}

func (r *backupReader) beginPart() (int, error) {
	digits, err := r.conn.reply(protocol.OK, protocol.Backup)
	switch {
	case errors.Is(err, Refusal(protocol.OutOfMemory)):
		return 0, ErrBackupBehind
	case errors.Is(err, Refusal(protocol.TimedOut)):
		return 0, ErrBackupEnded
	case err != nil:
		return 0, err
	}
	size, err := strconv.ParseUint(digits, 10, 31)
	if err != nil || size > 0 {
		return int(size), err
	}
	_, _ = r.conn.r.Discard(len(protocol.CRLF)) // the backup is whole without it
	return 0, io.EOF
}
