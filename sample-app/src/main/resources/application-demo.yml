# The recipes, with seconds in place of nights. See the class Demo.
invoicing.cron: "*/15 * * * * *"
interest.cron: "*/10 * * * * *"

lock:
  # So few that no instance takes all eight shards.
  workers: 2
  # A shutdown need not wait for the archive.
  shutdown-timeout: 3s
  jobs:
    invoicing:
      retry-delay: 8s

spring:
  sql.init.data-locations: classpath:demo.sql
  # A thread for each scheduled method, because the sales report and the archive keep theirs for long.
  task.scheduling.pool.size: 6
  # A shutdown need not wait for that report.
  lifecycle.timeout-per-shutdown-phase: 3s
