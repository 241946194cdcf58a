package rules

import (
	"iter"
	"strconv"
	"strings"
	"time"

	"beanpole/tube"
)

// Settings yields what a policy sets, under the config file's keys. It yields
// nothing for nil.
func Settings(p *tube.Policy) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		if p == nil {
			return
		}
		for _, s := range settingsOf(p) {
			if s.set && !yield(s.key, s.value) {
				return
			}
		}
	}
}

// PolicyKeys returns every key that Settings may yield.
func PolicyKeys() (keys []string) {
	for _, s := range settingsOf(new(tube.Policy)) {
		keys = append(keys, s.key)
	}
	return keys
}

type setting struct {
	key, value string
	set        bool
}

func settingsOf(p *tube.Policy) []setting {
	var backoff []string
	for _, delay := range p.Backoff {
		backoff = append(backoff, span(delay))
	}
	return []setting{
		{"match", p.Match, true},
		{"max_attempts", strconv.Itoa(int(p.MaxAttempts)), p.MaxAttempts > 0},
		{"dead_letter", p.DeadLetter, p.DeadLetter != ""},
		{"backoff", strings.Join(backoff, ", "), len(backoff) > 0},
		{"unique", "true", p.Unique},
		{"unique_by", strings.Join(append([]string{p.UniqueBy}, p.UniqueByAlso...), ", "), p.UniqueBy != ""},
		{"concurrency", strconv.Itoa(p.Concurrency), p.Concurrency > 0},
		{"rate", strconv.Itoa(p.Rate) + "/" + span(p.Period), p.Rate > 0},
		{"release_to_back", "true", p.ReleaseToBack},
		{"max_jobs", strconv.Itoa(p.MaxJobs), p.MaxJobs > 0},
		{"max_bytes", strconv.FormatInt(p.MaxBytes, 10), p.MaxBytes > 0},
		{"group_by", strings.Join(p.GroupBy, ", "), len(p.GroupBy) > 0},
		{"group_concurrency", strconv.Itoa(p.GroupConcurrency), p.GroupConcurrency > 0},
		{"group_rate", strconv.Itoa(p.GroupRate) + "/" + span(p.GroupPeriod), p.GroupRate > 0},
		{"group_max_jobs", strconv.Itoa(p.GroupMaxJobs), p.GroupMaxJobs > 0},
		{"ordered", "true", p.Ordered},
		{"expire_after", span(p.ExpireAfter), p.ExpireAfter > 0},
		{"expire_to", p.ExpireTo, p.ExpireTo != ""},
		{"keep_finished", span(p.KeepFinished), p.KeepFinished > 0},
	}
}

// span writes 1m, not 1m0s.
func span(t tube.Time) string {
	text := strings.Replace(time.Duration(t).String(), "m0s", "m", 1)
	return strings.Replace(text, "h0m", "h", 1)
}
