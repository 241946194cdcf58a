package web

import (
	"io"
	"net/http"
	"time"

	"beanpole/internal/cli/client"
)

// takeBackup has no limit on its time, as long as the caller keeps reading.
func takeBackup(r *request) error {
	if err := r.hold(2 * piece); err != nil {
		return err
	}
	conn, err := r.dial()
	if err != nil {
		return err
	}
	session := client.NewSession(conn)
	defer session.Close()
	stream, err := session.Backup()
	if err != nil {
		return err
	}
	r.w.Header().Set("Content-Type", "application/octet-stream")
	sent, err := io.CopyBuffer(steadyWriter{r.w}, stream, make([]byte, piece))
	if err != nil && sent > 0 {
		panic(http.ErrAbortHandler) // the status has been sent, so only a broken transfer can tell
	}
	return err
}

// A steadyWriter gives each write its own deadline.
type steadyWriter struct{ w http.ResponseWriter }

func (s steadyWriter) Write(p []byte) (int, error) {
	_ = http.NewResponseController(s.w).SetWriteDeadline(time.Now().Add(requestTime)) // if this fails, so does the write
	return s.w.Write(p)
}
