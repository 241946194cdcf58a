# The alerts that join metrics, where a wrong label would keep them silent for ever.
rule_files: [../../../packaging/alerts.yml]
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
