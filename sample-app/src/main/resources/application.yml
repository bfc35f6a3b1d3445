# The connection is Spring Boot's own: spring.data.redis.*
spring:
  application:
    name: billing

lock:
  # How soon a dead holder is replaced. The default of 30s suits production; this is short enough to watch.
  ttl: 2s
