package dev.singleinstance;

/**
 * An application event: the lock store no longer has a job's record that this instance had seen, as when Redis has come
 * back empty. Its keys' schedules, its pause and the work that it owed are gone. Each instance that had seen the record
 * publishes one, so schedule the keys again with {@link JobScheduler#scheduleIfAbsent}.
 *
 * @param job the job's name
 */
public record JobDataLostEvent(String job) {}
