# The alerts that join metrics, where a wrong label would keep them silent for ever.
rule_files: [../../../../packaging/alerts.yml]
tests:
  - input_series:
      - {series: 'beanpole_tube_next_job_wait_seconds{tube="slow"}', values: 600x20}
      - {series: 'beanpole_tube_next_job_wait_seconds{tube="paused"}', values: 600x20}
      - {series: 'beanpole_tube_next_job_wait_seconds{tube="alone"}', values: 600x20}
      - {series: 'beanpole_tube_held_back{tube="slow",reason="paused"}', values: 0x20}
      - {series: 'beanpole_tube_held_back{tube="paused",reason="paused"}', values: 1x20}
      - {series: 'beanpole_tube_watchers{tube="slow"}', values: 2x20}
      - {series: 'beanpole_tube_watchers{tube="paused"}', values: 2x20}
      - {series: 'beanpole_tube_watchers{tube="alone"}', values: 0x20}
      - {series: 'beanpole_tube_jobs{tube="slow",state="ready"}', values: 5x20}
      - {series: 'beanpole_tube_jobs{tube="alone",state="ready"}', values: 5x20}
      - {series: 'beanpole_tube_buries_total{tube="slow"}', values: 0x20}
      - {series: 'beanpole_tube_dead_letters_total{tube="slow"}', values: 0+1x20}
      - {series: beanpole_memory_bytes, values: 90x20}
      - {series: beanpole_memory_limit_bytes, values: 100x20}
    interval: 1m
    promql_expr_test:
      - expr: count by (alertname, tube) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="BeanpoleJobsWaitTooLong",tube="slow"}', value: 1}
          - {labels: '{alertname="BeanpoleTubeHasNoWorkers",tube="alone"}', value: 1}
          - {labels: '{alertname="BeanpoleJobsFail",tube="slow"}', value: 1}
          - {labels: '{alertname="BeanpoleMemoryNearlyFull"}', value: 1}

  # Each instance is one case, in which something changes in the 20th minute.
  - input_series:
      - {series: 'beanpole_tube_buries_total{instance="first burial",tube="new"}', values: _x20 1x30}
      - {series: 'beanpole_tube_buries_total{instance="first burial",tube="healthy"}', values: _x20 0x30}
      - {series: 'beanpole_buries_total{instance="first burial"}', values: 0x19 1x30}
      - {series: 'beanpole_tube_dead_letters_total{instance="first dead letter",tube="new"}', values: _x20 1 stale}
      - {series: 'beanpole_dead_letters_total{instance="first dead letter"}', values: 0x19 1x30}
      - {series: 'beanpole_tube_buries_total{instance="first scrape",tube="new"}', values: _x20 1x30}
      - {series: 'beanpole_buries_total{instance="first scrape"}', values: _x20 1x30}
      - {series: 'beanpole_dead_letters_total{instance="never scraped"}', values: 0x19 1x30}
      - {series: 'beanpole_tube_failed_total{instance="first failure",tube="new"}', values: _x20 1x30}
      - {series: 'beanpole_failed_total{instance="first failure"}', values: 0x19 1x30}
      - {series: 'beanpole_tube_failed_total{instance="another failure",tube="new"}', values: 4x19 5x30}
      - {series: 'beanpole_tube_failed_total{instance="old failures",tube="busy again"}', values: _x20 3x30}
      - {series: 'beanpole_failed_total{instance="old failures"}', values: 3x50}
      - {series: 'beanpole_tube_buries_total{instance="old failures",tube="busy again"}', values: _x20 3x30}
      - {series: 'beanpole_buries_total{instance="old failures"}', values: 3x50}
    interval: 1m
    alert_rule_test:
      - {alertname: BeanpoleJobsFail, eval_time: 19m}
      - alertname: BeanpoleJobsFail
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, instance: first burial, tube: new}
            exp_annotations: &new {summary: "Jobs in new have failed, or were buried or dead-lettered"}
          - exp_labels: {severity: warning, instance: first dead letter, tube: new}
            exp_annotations: *new
          - exp_labels: {severity: warning, instance: first scrape, tube: new}
            exp_annotations: *new
          - exp_labels: {severity: warning, instance: first failure, tube: new}
            exp_annotations: *new
          - exp_labels: {severity: warning, instance: another failure, tube: new}
            exp_annotations: *new
          - exp_labels: {severity: warning, instance: never scraped}
            exp_annotations: {summary: "Jobs in some tube have failed, or were buried or dead-lettered"}
      - {alertname: BeanpoleJobsFail, eval_time: 36m}

  - input_series:
      - {series: 'beanpole_tube_retried_total{tube="flaky"}', values: 0+5x50}
      - {series: 'beanpole_tube_retried_total{tube="sound"}', values: 0+1x50}
      - {series: 'beanpole_tube_deletes_total{tube="flaky"}', values: 0+10x50}
      - {series: 'beanpole_tube_deletes_total{tube="sound"}', values: 0+10x50}
    interval: 1m
    promql_expr_test:
      - expr: count by (alertname, tube) (ALERTS{alertstate="firing"})
        eval_time: 45m
        exp_samples:
          - {labels: '{alertname="BeanpoleJobsRetryOften",tube="flaky"}', value: 1}

  # The test's clock starts at zero.
  - input_series:
      - {series: 'beanpole_certificate_expiry_timestamp_seconds{instance="soon"}', values: 1000000x20}
      - {series: 'beanpole_certificate_expiry_timestamp_seconds{instance="expired"}', values: 60x20}
      - {series: 'beanpole_certificate_expiry_timestamp_seconds{instance="fine"}', values: 2000000x20}
      - {series: 'beanpole_last_reload_successful{instance="broken"}', values: 1x5 0x15}
      - {series: 'beanpole_last_reload_successful{instance="mended"}', values: 0x10 1x10}
    interval: 1m
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="BeanpoleCertificateExpires",instance="soon"}', value: 1}
          - {labels: '{alertname="BeanpoleCertificateExpires",instance="expired"}', value: 1}
          - {labels: '{alertname="BeanpoleReloadFailed",instance="broken"}', value: 1}

  # The disk that fills loses a GiB a minute.
  - input_series:
      - {series: 'beanpole_disk_free_bytes{instance="small"}', values: 1000000x20}
      - {series: 'beanpole_disk_free_bytes{instance="filling"}', values: 107374182400-1073741824x20}
      - {series: 'beanpole_disk_free_bytes{instance="steady"}', values: 107374182400-1000000x20}
      - {series: 'beanpole_damaged_jobs{instance="damaged"}', values: 0x10 1x10}
      - {series: 'beanpole_damaged_jobs{instance="mended"}', values: 1x10 0x10}
    interval: 1m
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="BeanpoleDiskNearlyFull",instance="small"}', value: 1}
          - {labels: '{alertname="BeanpoleDiskNearlyFull",instance="filling"}', value: 1}
          - {labels: '{alertname="BeanpoleJobsDamaged",instance="damaged"}', value: 1}

  - input_series:
      - {series: 'beanpole_refusals_total{instance="a",cause="group_max_jobs"}', values: 0+1x10 10x10}
      - {series: 'beanpole_tube_overflows_total{instance="a",tube="hooks"}', values: 0+1x10 10x10}
      - {series: 'beanpole_tube_policy_info{instance="a",tube="hooks",group_max_jobs="50"}', values: 1x20}
      - {series: 'beanpole_tube_overflows_total{instance="a",tube="plain"}', values: 0+1x20}
      - {series: 'beanpole_tube_policy_info{instance="a",tube="plain",max_jobs="50"}', values: 1x20}
      - {series: 'beanpole_refusals_total{instance="unlisted",cause="group_max_jobs"}', values: 0+1x10 10x10}
      - {series: 'beanpole_refusals_total{instance="whole",cause="group_max_jobs"}', values: 0x20}
      - {series: 'beanpole_tube_overflows_total{instance="whole",tube="hooks"}', values: 0+1x20}
      - {series: 'beanpole_tube_policy_info{instance="whole",tube="hooks",group_max_jobs="50",max_jobs="99"}', values: 1x20}
    interval: 1m
    promql_expr_test:
      - expr: count by (alertname, instance, tube) (ALERTS{alertstate="firing"})
        eval_time: 8m
        exp_samples:
          - {labels: '{alertname="BeanpoleGroupFull",instance="a",tube="hooks"}', value: 1}
          - {labels: '{alertname="BeanpoleGroupFull",instance="unlisted"}', value: 1}
      - expr: ALERTS
        eval_time: 18m
        exp_samples: []
