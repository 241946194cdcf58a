# Example alerts for Prometheus: name this file under rule_files, and fit the
# thresholds to your queues. The first rule expects a scrape job named beanpole.
groups:
  - name: beanpole
    rules:
      - alert: BeanpoleDown
        expr: up{job="beanpole"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer"

      - alert: BeanpoleRefusesPuts
        expr: increase(beanpole_refusals_total{cause=~"memory|disk|max_jobs|max_bytes"}[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has no room for jobs: {{ $labels.cause }}"

      - alert: BeanpoleRefusesClients
        expr: increase(beanpole_refusals_total{cause=~"connections|tubes|watches|job_size|access"}[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} turns clients away: {{ $labels.cause }}"

      - alert: BeanpoleMemoryNearlyFull
        expr: beanpole_memory_bytes / beanpole_memory_limit_bytes > 0.85
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} uses {{ $value | humanizePercentage }} of --max-memory"

      # It has under 1 GiB left, or will be full in four hours at the last hour's pace.
      - alert: BeanpoleDiskNearlyFull
        expr: |
          beanpole_disk_free_bytes < 2^30
            or beanpole_disk_free_bytes and predict_linear(beanpole_disk_free_bytes[1h], 4 * 3600) < 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The disk of {{ $labels.instance }} has {{ $value | humanize1024 }}B left"

      - alert: BeanpoleJobsDamaged
        expr: beanpole_damaged_jobs > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot read the bodies of {{ $value }} of its jobs; its log names them"

      - alert: BeanpoleSyncsSlowly
        expr: rate(beanpole_log_sync_seconds_sum[5m]) / rate(beanpole_log_sync_seconds_count[5m]) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} takes {{ $value | humanizeDuration }} to sync its log"

      - alert: BeanpoleLeftDraining
        expr: beanpole_draining == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is still draining"

      # The server goes on with what it read before, but it would not start again.
      - alert: BeanpoleReloadFailed
        expr: beanpole_last_reload_successful == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} could not reload a file; its log says which"

      - alert: BeanpoleCertificateExpires
        expr: beanpole_certificate_expiry_timestamp_seconds - time() < 14 * 86400
        labels: {severity: warning}
        annotations:
          summary: "The certificate {{ $labels.subject }} of {{ $labels.instance }} has {{ $value | humanizeDuration }} left"

  # Every node of a cluster has all the tubes, so each alerts. Alertmanager can group them.
  - name: beanpole-tubes
    rules:
      - alert: BeanpoleJobsWaitTooLong
        expr: |
          beanpole_tube_next_job_wait_seconds > 300
            and beanpole_tube_watchers > 0
            unless ignoring (reason) beanpole_tube_held_back{reason="paused"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The next job in {{ $labels.tube }} has waited {{ $value | humanizeDuration }}"

      # Leave out here the tubes that are not meant to have workers, such as those for dead letters.
      # Producers watch the default tube too, so there it may be the alert above that fires.
      - alert: BeanpoleTubeHasNoWorkers
        expr: |
          beanpole_tube_jobs{state="ready", tube!~"dead|failed"} > 0
            and ignoring (state) beanpole_tube_watchers == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.tube }} has ready jobs and no workers"

      # A tube's series may start with a failure in it, which increase() does not see. So a new
      # series counts too, unless the server's total shows that its failures are old. The last
      # part is for a tube that has no series, such as one that went with its last job.
      - alert: BeanpoleJobsFail
        expr: |
          (
            increase(beanpole_tube_buries_total[15m]) > 0
            or increase(beanpole_tube_dead_letters_total[15m]) > 0
            or increase(beanpole_tube_failed_total[15m]) > 0
            or (
              max_over_time(beanpole_tube_failed_total[15m]) > 0
                unless beanpole_tube_failed_total offset 15m
                unless ignoring (tube) (increase(beanpole_failed_total[15m]) == 0 and beanpole_failed_total offset 15m)
            )
            or (
              max_over_time(beanpole_tube_buries_total[15m]) > 0
                unless beanpole_tube_buries_total offset 15m
                unless ignoring (tube) (increase(beanpole_buries_total[15m]) == 0 and beanpole_buries_total offset 15m)
            )
            or (
              max_over_time(beanpole_tube_dead_letters_total[15m]) > 0
                unless beanpole_tube_dead_letters_total offset 15m
                unless ignoring (tube) (increase(beanpole_dead_letters_total[15m]) == 0 and beanpole_dead_letters_total offset 15m)
            )
          )
          or ignoring (tube) (
            increase(beanpole_buries_total[15m]) > 0
            or increase(beanpole_dead_letters_total[15m]) > 0
            or increase(beanpole_failed_total[15m]) > 0
          )
        labels: {severity: warning}
        annotations:
          summary: 'Jobs in {{ or $labels.tube "some tube" }} have failed, or were buried or dead-lettered'

      - alert: BeanpoleJobsRetryOften
        expr: rate(beanpole_tube_retried_total[15m]) > 0.25 * rate(beanpole_tube_deletes_total[15m])
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Many attempts in {{ $labels.tube }} end in a retry; beanpole failures says why"

      # Only one customer is refused, and the log names it. A tube's overflows have other causes
      # too, hence its policy. The last part is for a tube whose series is new or absent.
      - alert: BeanpoleGroupFull
        expr: |
          (
            increase(beanpole_tube_overflows_total[5m]) > 0
              and on (instance, tube) beanpole_tube_policy_info{group_max_jobs!=""}
              and on (instance) increase(beanpole_refusals_total{cause="group_max_jobs"}[5m]) > 0
          )
          or on (instance) increase(beanpole_refusals_total{cause="group_max_jobs"}[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: 'A group in {{ or $labels.tube "some tube" }} has its group_max_jobs, and its puts are refused'

      - alert: BeanpoleScheduleSkips
        expr: increase(beanpole_schedule_skips_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.schedule }} skipped a run, since its last job is unfinished"

  - name: beanpole-cluster
    rules:
      - alert: BeanpoleNodeNotReady
        expr: beanpole_cluster_ready == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is catching up or cut off from its cluster"

      - alert: BeanpoleNodeLags
        expr: beanpole_cluster_lag_entries > 10000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is {{ $value }} entries behind"

      - alert: BeanpoleElectsOften
        expr: changes(beanpole_cluster_term[30m]) > 5
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps seeing elections"

      - alert: BeanpoleRulesDiffer
        expr: beanpole_cluster_rules_differ == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The config file of {{ $labels.instance }} is not the one in force"
