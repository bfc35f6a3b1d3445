# Cases for "promtool test rules". AlertsTest puts docs/alerts.yml and the rule in docs/reference/monitoring.md beside this file.
# Samples are a minute apart, and time starts at 0. Each case lists every alert that fires.
rule_files: [alerts.yml, own-rule.yml]
evaluation_interval: 1m
tests:
  - name: overdue, whatever the schedule
    interval: 1m
    input_series:
      - {series: 'lock_job_last_success_seconds{job="app", instance="a", exported_job="billing-run"}', values: 1x130}
      - {series: 'lock_job_due_seconds{job="app", instance="a", exported_job="stuck"}', values: 60x130}
      - {series: 'lock_job_due_seconds{job="app", instance="b", exported_job="stuck"}', values: NaN+0x130}
      - {series: 'lock_job_due_seconds{job="other", instance="c", exported_job="stuck"}', values: 60+60x130}
      - {series: 'lock_job_due_seconds{job="app", instance="a", exported_job="monthly"}', values: 2600000x130}
      - {series: 'lock_job_due_seconds{job="app", instance="a", exported_job="paused"}', values: NaN+0x130}
      - {series: 'lock_job_due_seconds{job="app", instance="a", exported_job="minutely"}', values: 60+60x130}
      - {series: 'lock_job_due_seconds{job="app", instance="cut-off", exported_job="minutely"}', values: 60x130}
    promql_expr_test:
      - {expr: &firing 'ALERTS{alertstate="firing"} + 0', eval_time: 120m, exp_samples: []}
      - expr: *firing
        eval_time: 130m
        exp_samples:
          - {labels: '{alertname="JobIsOverdue", alertstate="firing", job="app", exported_job="stuck"}', value: 1}

  - name: NaN on every instance
    interval: 1m
    input_series:
      - {series: 'lock_job_last_success_seconds{job="app", instance="a", exported_job="billing-run"}', values: NaN+0x20}
      - {series: 'lock_job_last_success_seconds{job="app", instance="a", exported_job="new"}', values: NaN+0x20}
      - {series: 'lock_job_last_success_seconds{job="app", instance="b", exported_job="new"}', values: 0x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="JobStateIsUnknown", alertstate="firing", job="app", exported_job="billing-run"}', value: 1}
          - {labels: '{alertname="JobHasNotSucceeded", alertstate="firing", exported_job="billing-run"}', value: 1}

  - name: a job vanishes, and another only moves
    interval: 1m
    input_series:
      - {series: 'lock_job_last_success_seconds{job="app", instance="a", exported_job="billing-run"}', values: 1x5 stale}
      - {series: 'lock_job_last_success_seconds{job="app", instance="a", exported_job="moved"}', values: 1x5 stale}
      - {series: 'lock_job_last_success_seconds{job="app", instance="b", exported_job="moved"}', values: _x8 1x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="JobIsGone", alertstate="firing", job="app", exported_job="billing-run"}', value: 1}
          - {labels: '{alertname="JobHasNotSucceeded", alertstate="firing", exported_job="billing-run"}', value: 1}

  - name: nothing was ever scraped with the expected label
    interval: 1m
    input_series:
      - {series: 'lock_job_last_success_seconds{job="billing-run", instance="a"}', values: 1x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="NoJobIsReported", alertstate="firing"}', value: 1}
          - {labels: '{alertname="JobHasNotSucceeded", alertstate="firing", exported_job="billing-run"}', value: 1}

  - name: the last success grows too old
    interval: 1m
    input_series:
      - {series: 'lock_job_last_success_seconds{job="app", instance="a", exported_job="billing-run"}', values: -93000x20}
      - {series: 'lock_job_last_success_seconds{job="app", instance="b", exported_job="billing-run"}', values: NaN+0x20}
    promql_expr_test:
      - {expr: &own 'ALERTS{alertname="JobHasNotSucceeded", alertstate="firing"} + 0', eval_time: 9m, exp_samples: []}
      - expr: *own
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="JobHasNotSucceeded", alertstate="firing", exported_job="billing-run"}', value: 1}

  - name: counts at minute 40, on an old pod, a new one and a restarted one
    interval: 1m
    input_series:
      - {series: 'lock_job_last_success_seconds{job="app", instance="old", exported_job="billing-run"}', values: 1x70}
      - {series: 'process_start_time_seconds{job="app", instance="old"}', values: 0x70}
      - {series: 'process_start_time_seconds{job="app", instance="restarted"}', values: 0x39 2380x30}
      - {series: 'lock_job_runs_total{job="app", instance="old", exported_job="old", outcome="failed"}', values: 0x39 1x30}
      - {series: 'lock_job_runs_total{job="app", instance="new", exported_job="new", outcome="abandoned"}', values: _x40 1x30}
      - {series: 'lock_job_runs_total{job="app", instance="restarted", exported_job="restarted", outcome="lost"}', values: 1x70}
      - {series: 'lock_job_missed_total{job="app", instance="old", exported_job="old", cause="run_in_progress"}', values: 0x39 1x30}
      - {series: 'lock_job_missed_total{job="app", instance="new", exported_job="new", cause="nobody_up"}', values: _x40 3x30}
      - {series: 'lock_job_missed_total{job="app", instance="restarted", exported_job="restarted", cause="nobody_up"}', values: 1x70}
      - {series: 'lock_job_data_lost_total{job="app", instance="old", exported_job="old"}', values: 0x39 1x30}
      # None of these is news: a hand-over, a pause, a skip, a zero, and an old count with a failed scrape.
      - {series: 'lock_job_runs_total{job="app", instance="old", exported_job="quiet", outcome="handed_over"}', values: 0x39 1x30}
      - {series: 'lock_job_missed_total{job="app", instance="old", exported_job="quiet", cause="paused"}', values: 0x39 1x30}
      - {series: 'lock_job_runs_total{job="app", instance="old", exported_job="quiet", outcome="skipped_busy"}', values: 0+1x70}
      - {series: 'lock_job_runs_total{job="app", instance="new", exported_job="quiet", outcome="lost"}', values: _x40 0x30}
      - {series: 'lock_job_runs_total{job="app", instance="old", exported_job="quiet", outcome="lost"}', values: 1x29 stale 1x40}
    promql_expr_test:
      - {expr: *firing, eval_time: 39m, exp_samples: []}
      - expr: *firing
        eval_time: 45m
        exp_samples:
          - {labels: '{alertname="JobFailed", alertstate="firing", job="app", exported_job="old"}', value: 1}
          - {labels: '{alertname="JobLostItsData", alertstate="firing", job="app", exported_job="old"}', value: 1}
          - {labels: '{alertname="JobLostItsLease", alertstate="firing", job="app", exported_job="new"}', value: 1}
          - {labels: '{alertname="JobLostItsLease", alertstate="firing", job="app", exported_job="restarted"}', value: 1}
          - {labels: '{alertname="JobMissedTicks", alertstate="firing", job="app", exported_job="old", cause="run_in_progress"}', value: 1}
          - {labels: '{alertname="JobMissedTicks", alertstate="firing", job="app", exported_job="new", cause="nobody_up"}', value: 1}
          - {labels: '{alertname="JobMissedTicks", alertstate="firing", job="app", exported_job="restarted", cause="nobody_up"}', value: 1}
      - {expr: *firing, eval_time: 60m, exp_samples: []}
