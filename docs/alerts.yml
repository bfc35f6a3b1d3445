# Prometheus alerts for every @SingleInstance job. They need no setting per job. See reference/monitoring.md.
#
# exported_job is the job's name. job and namespace are Prometheus's labels for the application: if others tell your
# applications or environments apart, add them to each "by".
groups:
  - name: single-instance
    rules:
      # lock_job_due_seconds is the first tick since the job's last success. "> 0" leaves out NaN, as for a paused job.
      # The two hours must cover your longest run with its retries.
      - alert: JobIsOverdue
        expr: time() - max by (job, namespace, exported_job) (lock_job_due_seconds > 0) > 2 * 3600
        for: 5m
        annotations:
          summary: "{{ $labels.exported_job }} has been due for over two hours, and has not succeeded"

      # The gauge is NaN until an instance has read the job's record, and NaN fails every comparison.
      - alert: JobStateIsUnknown
        expr: |
          count by (job, namespace, exported_job) (lock_job_last_success_seconds)
          unless count by (job, namespace, exported_job) (lock_job_last_success_seconds >= 0)
        for: 10m
        annotations:
          summary: "No instance can read the record of {{ $labels.exported_job }}, so it cannot run"

      - alert: JobIsGone
        expr: |
          count by (job, namespace, exported_job) (last_over_time(lock_job_last_success_seconds[1d]))
          unless count by (job, namespace, exported_job) (lock_job_last_success_seconds)
        for: 10m
        annotations:
          summary: "No instance reports {{ $labels.exported_job }} any more"

      - alert: NoJobIsReported
        expr: absent(lock_job_last_success_seconds{exported_job!=""})
        for: 10m
        annotations:
          summary: "No job's meters arrive with the label exported_job"

      # What was counted in the last 15 minutes. increase() misses a count made before the first scrape, so the other two
      # terms add a series that is new, and one whose process has started again under the same labels.
      - record: instance:lock_job_runs:recent
        expr: |
          increase(lock_job_runs_total{outcome=~"failed|lost|abandoned"}[15m]) > 0
          or (max_over_time(lock_job_runs_total{outcome=~"failed|lost|abandoned"}[15m]) > 0
              unless last_over_time(lock_job_runs_total{outcome=~"failed|lost|abandoned"}[1h] offset 15m))
          or (lock_job_runs_total{outcome=~"failed|lost|abandoned"} > 0
              and on (job, instance) time() - process_start_time_seconds < 15 * 60)

      - record: instance:lock_job_missed:recent
        expr: |
          increase(lock_job_missed_total[15m]) > 0
          or (max_over_time(lock_job_missed_total[15m]) > 0
              unless last_over_time(lock_job_missed_total[1h] offset 15m))
          or (lock_job_missed_total > 0
              and on (job, instance) time() - process_start_time_seconds < 15 * 60)

      - alert: JobFailed
        expr: sum by (job, namespace, exported_job) (instance:lock_job_runs:recent{outcome="failed"})
        annotations:
          summary: "A run of {{ $labels.exported_job }} threw"

      - alert: JobLostItsLease
        expr: sum by (job, namespace, exported_job) (instance:lock_job_runs:recent{outcome=~"lost|abandoned"})
        annotations:
          summary: "A run of {{ $labels.exported_job }} lost its lease or was abandoned"

      - alert: JobLostItsData
        expr: sum by (job, namespace, exported_job) (increase(lock_job_data_lost_total[15m]) > 0)
        annotations:
          summary: "The lock store has lost the record of {{ $labels.exported_job }}, with its schedules and the work that it owed"

      - alert: JobMissedTicks
        expr: sum by (job, namespace, exported_job, cause) (instance:lock_job_missed:recent{cause!="paused"})
        annotations:
          summary: "{{ $labels.exported_job }} has missed ticks: {{ $labels.cause }}"
