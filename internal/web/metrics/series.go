package metrics

import (
	"maps"
	"runtime"

	"beanpole/internal/cluster/replica"
	"beanpole/internal/config/rules"
	"beanpole/internal/engine"
	"beanpole/internal/server"
	"beanpole/internal/storage/bodies"
	"beanpole/tube"
)

// Each metric is a line here, and a row in docs/metrics.md.

var states = [...]tube.State{tube.Ready, tube.Reserved, tube.Delayed, tube.Buried}

func (s *scrape) server(o *server.Overview) {
	stats := &o.Stats
	s.gauge("build_info", "The server's version.", 1, "version", o.Version)
	s.gauge("draining", "Whether puts are refused by drain mode.", truth(o.Draining || o.ClusterDraining))
	s.gauge("memory_bytes", "Memory held by jobs and buffers.", float64(o.Memory))
	if o.MaxMemory > 0 {
		s.gauge("memory_limit_bytes", "The memory beyond which puts are refused.", float64(o.MaxMemory))
	}
	for cause, count := range o.Refusals {
		s.counter("refusals_total", "Commands and connections turned away.", count, "cause", cause)
	}
	s.gauge("goroutines", "Goroutines in the process.", float64(runtime.NumGoroutine()))
	s.gauge("tubes", "Tubes that exist.", float64(stats.Tubes))
	for _, state := range states {
		s.gauge("jobs", "Jobs by state.", float64(stats.Jobs.ByState[state]), "state", state.String())
	}
	s.counter("puts_total", "Jobs put.", stats.Puts)
	s.counter("deletes_total", "Jobs deleted.", stats.Deletes)
	s.counter("flushed_total", "Jobs deleted by a flush, which also count as deleted.", stats.Flushed)
	s.counter("timeouts_total", "Reservations that ran out of time.", stats.Timeouts)
	s.counter("buries_total", "Jobs buried.", stats.Buries)
	s.counter("failed_total", "Attempts after which the worker has given the job up.", stats.Failed)
	s.counter("retried_total", "Attempts that the worker has reported as to be tried again.", stats.Retried)
	s.counter("duplicates_total", "Puts that found their job already waiting.", stats.Duplicates)
	s.counter("dead_letters_total", "Jobs moved out after their last attempt.", stats.DeadLetters)
	s.counter("overflows_total", "Puts refused by a tube's max_jobs, max_bytes or group_max_jobs.", stats.Overflows)
	s.counter("expired_total", "Jobs deleted or moved out because they waited too long.", stats.Expired)
	s.histogram("job_wait_seconds", "How long jobs were ready before they were reserved.", &o.Waits)
	s.histogram("job_work_seconds", "How long jobs were reserved.", &o.Works)

	s.gauge("connections", "Open connections.", float64(stats.Connections))
	s.gauge("producers", "Open connections that have put.", float64(stats.Producers))
	s.gauge("workers", "Open connections that have tried to reserve.", float64(stats.Workers))
	s.gauge("workers_waiting", "Workers that are waiting for a job.", float64(stats.Waiting))
	s.counter("connections_accepted_total", "Connections accepted.", stats.TotalConnections)
	for verb, count := range o.Commands {
		s.counter("commands_total", "Commands received.", count, "command", verb)
	}

	s.gauge("history_bytes", "Size of the history of jobs, on disk or without a log in memory.", float64(o.History.Bytes))
	s.gauge("history_limit_bytes", "The size that the history may have.", float64(o.History.Limit))
	s.gauge("history_reach_seconds", "How far back the history reaches.", seconds(o.History.Reach))
	s.counter("history_evictions_total", "Times that events have gone early, for want of room.", o.History.Evictions)
	s.counter("history_dropped_total", "Events that the history left out, since its disk was too slow or too full.", o.History.Dropped)
	s.counter("history_errors_total", "Failed reads and writes of the history, and damage found in it.", o.History.Errors)

	if log := o.Log; log != nil {
		s.gauge("log_bytes", "The size of the log.", float64(log.Bytes))
		s.gauge("log_live_bytes", "The part of the log that a restart needs.", float64(log.Live))
		s.counter("log_records_written_total", "Records written to the log.", log.Written)
		s.counter("log_records_migrated_total", "Records rewritten by compaction.", log.Migrated)
		s.summary("log_sync_seconds", "How long syncs of the log took.", log.Syncs, log.SyncTime.Seconds())
	}
	if o.Bodies != nil {
		s.bodies(o.Bodies)
		if o.Node != nil {
			s.counter("body_repairs_total", "Bodies that were fetched from another node, since they could not be read here.", o.Bodies.Repaired)
		}
	}
	if o.DiskFree != nil {
		s.gauge("disk_free_bytes", "The free space on the data directory's disk.", float64(*o.DiskFree))
	}
	if o.Node != nil {
		s.node(o.Node)
	}
	for i := range o.Schedules {
		s.schedule(&o.Schedules[i])
	}
}

func (s *scrape) bodies(cache *bodies.Stats) {
	// A body that was lost stays so on a server without a cache.
	s.gauge("damaged_jobs", "Jobs whose bodies cannot be read from the log.", float64(cache.Damaged))
	if cache.Limit == 0 {
		return
	}
	s.gauge("body_cache_bytes", "Memory held by the bodies of jobs.", float64(cache.Bytes))
	s.gauge("body_cache_limit_bytes", "The most memory that bodies may take.", float64(cache.Limit))
	s.gauge("body_cache_absent_jobs", "Jobs whose bodies are only in the log.", float64(cache.Absent))
	s.counter("body_cache_hits_total", "Reservations that found their body in memory.", cache.Hits)
	s.counter("body_cache_misses_total", "Reservations that had to wait for their body.", cache.Misses)
	s.counter("body_reads_total", "Bodies read from the log.", cache.Reads)
	s.counter("body_read_bytes_total", "The bytes of the bodies read from the log.", cache.ReadBytes)
	s.counter("body_read_failures_total", "Jobs whose bodies were found to be unreadable.", cache.FoundDamaged)
}

func (s *scrape) node(n *replica.Status) {
	s.gauge("cluster_node_info", "This node's name.", 1, "node", n.Name)
	for _, role := range [...]string{"leader", "follower", "candidate", "learner", "joining"} {
		s.gauge("cluster_role", "Whether this node has a role.", truth(n.Role == role), "role", role)
	}
	s.gauge("cluster_term", "The term of office, which each election raises.", float64(n.Term))
	s.gauge("cluster_lag_entries", "Committed entries that this node has yet to apply.", float64(n.Lag))
	s.gauge("cluster_has_leader", "Whether this node knows of a leader.", truth(n.Leader != 0))
	s.gauge("cluster_ready", "Whether this node can get its clients' commands run.", truth(n.Ready))
	s.gauge("cluster_rules_differ", "Whether this node's policies or schedules are not those in force.", truth(n.RulesDiffer))
}

func (s *scrape) schedule(one *engine.Schedule) {
	s.gauge("schedule_info", "A schedule's settings.", 1,
		"schedule", one.Name, "cron", one.Times.String(), "timezone", one.Times.Zone().String(), "tube", one.Tube)
	s.counter("schedule_puts_total", "Runs that put a job.", one.State.Puts, "schedule", one.Name)
	s.counter("schedule_skips_total", "Runs skipped since the last job was unfinished.", one.State.Skips, "schedule", one.Name)
	if !one.Next.IsZero() {
		s.gauge("schedule_next_timestamp_seconds", "When a schedule next runs.", float64(one.Next.Unix()), "schedule", one.Name)
	}
}

func (s *scrape) tube(t *server.Tube) {
	for _, state := range states {
		s.gauge("tube_jobs", "A tube's jobs by state.", float64(t.Jobs.ByState[state]), "tube", t.Name, "state", state.String())
	}
	s.gauge("tube_servable_jobs", "The ready jobs of a tube, or of a pool's members, that workers could reserve now.", float64(t.Servable), "tube", t.Name)
	s.gauge("tube_bytes", "The size of a tube's bodies, in all states.", float64(t.Bytes), "tube", t.Name)
	s.counter("tube_puts_total", "Jobs put in a tube.", t.Puts, "tube", t.Name)
	s.counter("tube_deletes_total", "Jobs deleted from a tube.", t.Deletes, "tube", t.Name)
	s.counter("tube_flushed_total", "Jobs flushed from a tube, which also count as deleted.", t.Flushed, "tube", t.Name)
	s.counter("tube_timeouts_total", "A tube's reservations that ran out of time.", t.Timeouts, "tube", t.Name)
	s.counter("tube_buries_total", "Jobs buried in a tube.", t.Buries, "tube", t.Name)
	s.counter("tube_failed_total", "A tube's attempts after which the worker has given the job up.", t.Failed, "tube", t.Name)
	s.counter("tube_retried_total", "A tube's attempts that the worker has reported as to be tried again.", t.Retried, "tube", t.Name)
	s.gauge("tube_next_job_wait_seconds", "How long a tube's next ready job has waited.", seconds(t.Waited), "tube", t.Name)
	s.gauge("tube_oldest_job_wait_seconds", "The longest that any of a tube's ready jobs has waited.", seconds(t.Oldest), "tube", t.Name)
	s.gauge("tube_watchers", "Connections that watch a tube.", float64(t.Watching), "tube", t.Name)

	gates := []tube.Gate{tube.Paused}
	if t.Policy != nil {
		gates = append(gates, tube.AtConcurrency, tube.AtRate, tube.InOrder, tube.AtGroupLimits, tube.Regrouping, tube.Expiring)
		s.policy(t)
	}
	for _, gate := range gates {
		s.gauge("tube_held_back", "Whether a tube's ready jobs are kept from workers.", truth(t.Gate == gate), "tube", t.Name, "reason", gate.String())
	}
}

func (s *scrape) policy(t *server.Tube) {
	s.counter("tube_duplicates_total", "Puts that found their job already waiting in a tube.", t.Duplicates, "tube", t.Name)
	s.counter("tube_dead_letters_total", "Jobs moved out of a tube after their last attempt.", t.DeadLetters, "tube", t.Name)
	s.counter("tube_overflows_total", "Puts refused by a tube's max_jobs, max_bytes or group_max_jobs.", t.Overflows, "tube", t.Name)
	s.counter("tube_expired_total", "Jobs that waited too long in a tube.", t.Expired, "tube", t.Name)
	s.gauge("tube_groups", "A tube's groups that have jobs.", float64(t.Groups), "tube", t.Name)
	s.gauge("tube_keyless_jobs", "A tube's jobs in which group_by finds no key.", float64(t.KeylessJobs), "tube", t.Name)
	s.counter("tube_keyless_puts_total", "Puts in which a tube's group_by found no key.", t.Keyless, "tube", t.Name)

	settings, labels := maps.Collect(rules.Settings(t.Policy)), []string{"tube", t.Name}
	for _, key := range rules.PolicyKeys() {
		labels = append(labels, key, settings[key])
	}
	s.gauge("tube_policy_info", "The policy that applies to a tube.", 1, labels...)
}
