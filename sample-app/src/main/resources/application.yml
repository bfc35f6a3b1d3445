# The connection is Spring Boot's own: spring.data.redis.*
spring:
  application:
    name: billing
  task:
    scheduling:
      pool:
        # So that a billing run does not hold up the leader election.
        size: 2

lock:
  # How soon a dead holder is replaced. The default of 30s suits production; this is short enough to watch.
  ttl: 2s
