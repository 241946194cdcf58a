package daemon

import (
	"time"

	"beanpole/internal/storage/charts"
)

// chartsHeadroom is the free space that the charts leave to the jobs, beside two files of the log.
const chartsHeadroom = 32 << 20

// keepCharts gives the HTTP side a place for the charts' samples, if there is one.
func (p *process) keepCharts() {
	if p.lock == nil {
		return
	}
	files := charts.NewFiles(p.options.Dir, chartsHeadroom+2*p.options.SegmentSize, p.log)
	switch {
	case p.options.HistorySize == 0:
		if err := files.Remove(); err != nil {
			p.log.Warn().Err(err).Msg("cannot delete the charts' samples")
		}
	case p.sockets.site != nil:
		p.sockets.site.KeepCharts(files)
	default: // nothing is sampled, but an earlier run may have left samples
		go files.Trim(time.Now().Unix())
	}
}
