package worker

import (
	"beanpole/internal/cli/client"
	"beanpole/tube"
)

// expectsJob follows a reserve that got nothing. It reports whether a tube has ready jobs
// that only the server's own work holds back, or did until a moment ago.
func (w *Worker) expectsJob(s *client.Session) (expects bool, err error) {
	err = s.DescribeTubes(w.Tubes, func(t client.Tube) {
		switch t.HeldBack {
		case tube.Open.String(), tube.Regrouping.String(), tube.Expiring.String():
			expects = expects || t.Ready > 0
		}
	})
	return expects, err
}
