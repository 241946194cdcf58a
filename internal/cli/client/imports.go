package client

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"beanpole/protocol"
)

// An Import is a job on its way from one server to another.
type Import struct {
	Job  // its TimeLeft is the delay that it gets
	Body []byte
}

// CheckImport returns ErrUnsupported if the server cannot Import. It must come first, since
// such a server would take the bodies for commands.
func (c *Conn) CheckImport() error {
	_, err := c.do(protocol.Inserted, protocol.ImportJob)
	if errors.Is(err, Refusal(protocol.BadFormat)) {
		return nil
	}
	return err
}

// Import adds up to MaxPipelined jobs to the used tube, and returns their new ids, once they
// are synced. An id is zero if the job was refused or had no answer, and the error says why.
func (c *Conn) Import(jobs []Import) (ids []uint64, err error) {
	var batch []byte
	for _, j := range jobs {
		batch = fmt.Appendf(batch, "%s %d %d %d %d %s %d\r\n%s\r\n",
			protocol.ImportJob, j.Priority, j.TimeLeft, j.TTR, len(j.Body), j.State, j.Reserves, j.Body)
	}
	batch = fmt.Appendf(batch, "%s\r\n", protocol.ListTubeUsed) // which ends the batch's line in the audit
	ids = make([]uint64, len(jobs))
	if _, err := c.w.Write(batch); err != nil {
		return ids, err
	}
	var refusal error
	for i := range jobs {
		digits, err := c.reply(protocol.Inserted, protocol.ImportJob)
		if err == nil {
			ids[i], err = strconv.ParseUint(digits, 10, 64)
		}
		if err != nil && !IsRefusal(err) {
			return ids, err
		} else if err != nil && refusal == nil {
			refusal = fmt.Errorf("job %d: %w", jobs[i].ID, err)
		}
	}
	if _, err := c.reply(protocol.Using, protocol.ListTubeUsed); err != nil {
		return ids, err
	}
	return ids, refusal
}

// IsRefusal reports whether an error is a reply, so that the connection can go on.
func IsRefusal(err error) bool { return errors.As(err, new(Refusal)) }

// DeleteAll deletes up to MaxPipelined jobs, and returns those that it has not found. After an
// error, any of the others may still exist.
func (c *Conn) DeleteAll(ids []uint64) (missing []uint64, err error) {
	err = c.forEach(protocol.Delete, ids, func(id uint64) error {
		_, err := c.reply(protocol.Deleted, protocol.Delete)
		if errors.Is(err, ErrNotFound) {
			missing = append(missing, id)
			return nil
		}
		return err
	})
	return missing, err
}

// StatsJobs returns what stats-job says of those that exist among up to MaxPipelined jobs.
func (c *Conn) StatsJobs(ids []uint64) (jobs []Job, err error) {
	err = c.forEach(protocol.StatsJob, ids, func(id uint64) error {
		s, err := c.stats(protocol.StatsJob)
		if errors.Is(err, ErrNotFound) {
			return nil
		}
		jobs = append(jobs, Job{
			ID: id, Tube: s.Text("tube"), State: s.Text("state"), Priority: uint32(s.Number("pri")),
			TTR: uint32(s.Number("ttr")), TimeLeft: s.Number("time-left"), Reserves: uint32(s.Number("reserves")),
		})
		return err
	})
	return jobs, err
}

// StatsTube returns what stats-tube says.
func (c *Conn) StatsTube(name string) (Stats, error) {
	line, err := commandLine(protocol.StatsTube, []string{name})
	if err == nil {
		_, err = io.WriteString(c.w, line+protocol.CRLF)
	}
	if err != nil {
		return nil, err
	}
	return c.stats(protocol.StatsTube)
}

// forEach sends a command for each id at once, and has each reply read. It returns the first
// refusal only at the end.
func (c *Conn) forEach(verb protocol.Verb, ids []uint64, read func(id uint64) error) (refusal error) {
	var lines []byte
	for _, id := range ids {
		lines = fmt.Appendf(lines, "%s %d\r\n", verb, id)
	}
	if _, err := c.w.Write(lines); err != nil {
		return err
	}
	for _, id := range ids {
		if err := read(id); err != nil && !IsRefusal(err) {
			return err
		} else if refusal == nil {
			refusal = err
		}
	}
	return refusal
}

// stats reads a reply of standard statistics. They are not read as YAML, in which a tube's
// name can pass for something else.
func (c *Conn) stats(verb protocol.Verb) (Stats, error) {
	digits, err := c.reply(protocol.OK, verb)
	if err != nil {
		return nil, err
	}
	size, err := strconv.ParseUint(digits, 10, 16)
	if err != nil {
		return nil, err
	}
	text := make([]byte, size+uint64(len(protocol.CRLF)))
	if _, err := io.ReadFull(c.r, text); err != nil {
		return nil, err
	}
	stats := Stats{}
	for line := range strings.Lines(string(text)) {
		if key, value, ok := strings.Cut(line, ": "); ok {
			stats[key] = strings.TrimSpace(value)
		}
	}
	return stats, nil
}
