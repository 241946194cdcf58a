package testbed

import (
	"iter"
	"regexp"
)

// A ScannedJob is an entry of scan-jobs.
type ScannedJob struct{ ID, Tube, State string }

var scannedJob = regexp.MustCompile(`(?s)- id: (\d+)\n  tube: (\S+)\n  state: (\w+)\n.*?place: (\d+)\n`)

// ScanJobs yields every job at least once. The client may send other commands meanwhile.
func (c *Client) ScanJobs() iter.Seq[ScannedJob] {
	return func(yield func(ScannedJob) bool) {
		for place := ""; ; {
			_, page := c.Do("scan-jobs 1000" + place)
			found := scannedJob.FindAllStringSubmatch(page, -1)
			if found == nil {
				return
			}
			for _, job := range found {
				if !yield(ScannedJob{ID: job[1], Tube: job[2], State: job[3]}) {
					return
				}
				place = " " + job[4]
			}
		}
	}
}
