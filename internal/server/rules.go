package server

import (
	"context"
	"iter"
	"strconv"
	"strings"
	"time"

	"beanpole/internal/access"
	"beanpole/internal/schedule"
	"beanpole/protocol"
	"beanpole/tube"
)

// Rules are what a config file tells a server.
type Rules struct {
	Policies  []tube.Policy
	Schedules []schedule.Schedule
	Access    []access.Rule
}

// SetRules replaces the rules, which the caller must not change afterwards.
// Once it returns, the access rules bind every command that is still to be read.
func (s *Server) SetRules(rules Rules) error {
	return s.call(context.Background(), func() {
		if r := s.replica; r != nil {
			r.ownRules, r.retryAt, r.differSince, r.warned = encodeRules(rules), 0, 0, false
		} else {
			s.admitChange()
			s.scheduler.SetPolicies(rules.Policies)
			s.setSchedules(rules.Schedules, s.wallClock())
		}
		if len(s.access)+len(rules.Access) > 0 {
			s.access = rules.Access
			for _, c := range s.links {
				s.reviewPermit(c)
			}
		}
	})
}

// describeTube answers with the keys of stats-tube, and those it may not gain.
func (s *Server) describeTube(c *conn, cmd *protocol.Command) {
	name, ok := s.existingTube(c, cmd)
	if !ok {
		return
	}
	d := &s.document
	stats := s.addTubeStats(name)
	d.Number("waited", wholeSeconds(stats.Waited))
	d.Text("held-back", stats.Gate.String())
	d.Number("total-timeouts", stats.Timeouts)
	d.Number("total-buries", stats.Buries)
	d.Number("total-duplicates", stats.Duplicates)
	d.Number("total-dead-letters", stats.DeadLetters)
	d.Number("total-overflows", stats.Overflows)
	for key, value := range Settings(stats.Policy) {
		d.Text("policy-"+key, value)
	}
	s.replyDocument(c)
}

// Settings yields what a policy sets, under the config file's keys. It yields
// nothing for nil.
func Settings(p *tube.Policy) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		if p == nil {
			return
		}
		var backoff []string
		for _, delay := range p.Backoff {
			backoff = append(backoff, span(delay))
		}
		for _, setting := range []struct {
			key, value string
			set        bool
		}{
			{"match", p.Match, true},
			{"max_attempts", strconv.Itoa(int(p.MaxAttempts)), p.MaxAttempts > 0},
			{"dead_letter", p.DeadLetter, p.DeadLetter != ""},
			{"backoff", strings.Join(backoff, ", "), len(backoff) > 0},
			{"unique", "true", p.Unique},
			{"unique_by", p.UniqueBy, p.UniqueBy != ""},
			{"concurrency", strconv.Itoa(p.Concurrency), p.Concurrency > 0},
			{"rate", strconv.Itoa(p.Rate) + "/" + span(p.Period), p.Rate > 0},
			{"release_to_back", "true", p.ReleaseToBack},
			{"max_jobs", strconv.Itoa(p.MaxJobs), p.MaxJobs > 0},
		} {
			if setting.set && !yield(setting.key, setting.value) {
				return
			}
		}
	}
}

// span writes 1m, not 1m0s.
func span(t tube.Time) string {
	text := strings.Replace(time.Duration(t).String(), "m0s", "m", 1)
	return strings.Replace(text, "h0m", "h", 1)
}
