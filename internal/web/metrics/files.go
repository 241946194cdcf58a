package metrics

import (
	"time"

	"beanpole/internal/sys/certs"
)

// Files is what has come of reading the files that SIGHUP has the process read again.
type Files struct {
	Reloaded bool      // the last try has read them all
	LastGood time.Time // when one last did
	// Certificates are those in use, by whom the port is for: "clients" or "nodes".
	Certificates map[string][]certs.Expiry
}

// SetFiles replaces what scrapes say of the files.
func (e *Exporter) SetFiles(files Files) { e.files.Store(&files) }

func (s *scrape) files(f *Files) {
	s.gauge("last_reload_successful", "Whether the start or the last SIGHUP has read all files.", truth(f.Reloaded))
	s.gauge("last_reload_success_timestamp_seconds", "When all files were last read.", float64(f.LastGood.Unix()))
	for port, expiries := range f.Certificates {
		for _, c := range expiries {
			s.gauge("certificate_expiry_timestamp_seconds", "When a certificate that is in use expires.", float64(c.At.Unix()),
				"port", port, "role", c.Role, "subject", c.Subject, "serial", c.Serial)
		}
	}
}
